package dev.longview.cli.command;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.service.erasure.SubjectExportRequest;
import dev.longview.service.output.Format;
import dev.longview.service.output.Output;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "export-subject",
    description = "Write everything held about one person, as JSON or a zip of CSV files.",
    footer = {
      "",
      "Example: longview export-subject ada@example.com --reference DSR-17 --out ada.zip"
    })
final class ExportSubjectCommand extends AbstractCommand {
  @Parameters(
      paramLabel = "KEY",
      description =
          "A SubscriberKey, an email address, a mobile number, or a value of a table's subject.")
  private String key = "";

  @Option(
      names = "--reference",
      paramLabel = "TEXT",
      description = "The case or ticket, for the audit log.")
  private @Nullable String reference;

  @Option(names = "--reveal", description = "Decrypt secure columns. The audit log records it.")
  private boolean reveal;

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      converter = OutputOptions.FormatConverter.class,
      description =
          "json, or csv for a zip of CSV files. Default: json, or csv for --out FILE.zip.")
  private @Nullable Format format;

  @Option(names = "--out", paramLabel = "FILE", description = "Write the result to this file.")
  private @Nullable Path file;

  @Option(
      names = "--exact",
      description = "In CSV, leave text that looks like a formula as it is, for programs to read.")
  private boolean exact;

  @Override
  public Integer call() {
    Output output = OutputOptions.openOutput(this, resolveFormat(), file, exact);
    SubjectExportRequest request =
        new SubjectExportRequest(key, getTerminal().user(), reference, reveal);
    return present(getLongview().getErasureService().exportSubject(request, output), _ -> {});
  }

  private Format resolveFormat() {
    String fileName = file == null ? "" : file.toString().toLowerCase(Locale.ROOT);
    boolean isZipFile = fileName.endsWith(".zip");
    Format resolved = Objects.requireNonNullElse(format, isZipFile ? Format.CSV : Format.JSON);
    boolean isValid =
        switch (resolved) {
          case JSON -> !isZipFile && !fileName.endsWith(".csv") && !fileName.endsWith(".parquet");
          case CSV -> isZipFile || (file == null && !getTerminal().interactive());
          case TABLE, PARQUET -> false;
        };
    if (!isValid) {
      throw new InvalidInputException(
          "The export has several tables. Write it as JSON, or as CSV files with --out FILE.zip.");
    }
    return resolved;
  }
}
