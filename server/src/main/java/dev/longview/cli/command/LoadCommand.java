package dev.longview.cli.command;

import dev.longview.cli.output.FileInspectionPrinter;
import dev.longview.cli.output.LoadSummary;
import dev.longview.service.ingest.file.FileLoadService;
import dev.longview.service.ingest.file.FileRequest;
import dev.longview.service.ingest.file.FileSelection;
import dev.longview.service.ingest.file.LoadInput;
import dev.longview.service.ingest.file.LoadRequest;
import dev.longview.service.output.Output;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "load",
    description = "Load files, workbooks, directories, zip and gzip into the history.",
    sortOptions = false,
    footer = {"", "Example: longview load exports --pattern 'Tracking_*.zip' --zone UTC"})
final class LoadCommand extends AbstractCommand {
  private static final Path STANDARD_INPUT = Path.of("-");

  @Parameters(paramLabel = "PATH", description = "A file, a directory, or - for standard input.")
  private List<Path> paths = new ArrayList<>();

  @Option(
      names = "--source",
      paramLabel = "NAME",
      description =
          "Take the root and settings of a configured source; paths are under its root."
              + " sftp takes the files of sources.sftp. A source may also be a data extension.")
  private @Nullable String sourceName;

  @Option(
      names = "--data-extension",
      paramLabel = "KEY",
      description = "Read the data extension with this external key, through sources.soap.")
  private @Nullable String dataExtensionKey;

  @Option(
      names = "--name",
      paramLabel = "NAME",
      description =
          "The file name to use for standard input, from which its table may be inferred.")
  private String inputName = LoadInput.DEFAULT_NAME;

  @Option(
      names = "--pattern",
      paramLabel = "GLOB",
      description = "Take only the files that match, such as 'Opens_*.csv'.")
  private @Nullable String pattern;

  @Option(
      names = "--range",
      paramLabel = "new|all",
      description = "new, the default, skips content already loaded with the same settings.")
  private FileRequest.Range range = FileRequest.Range.NEW;

  @Mixin private ReadingOptions readingOptions;

  @Option(
      names = "--from",
      paramLabel = "DAY",
      description =
          "With --to: the files hold every event from this day or time on, including days with none.")
  private @Nullable String from;

  @Option(
      names = "--to",
      paramLabel = "DAY",
      description = "The last such day, as 2026-12-31, or the end, as 2027-01-01T01:00:00.")
  private @Nullable String to;

  @Option(
      names = "--allow-near-matches",
      description =
          "Load events even if they differ from stored ones only by whole hours or BatchID.")
  private boolean allowNearMatches;

  @Option(
      names = "--snapshot",
      description = "The files hold the complete table: delete the rows that they lack.")
  private boolean snapshot;

  @Option(
      names = "--confirm",
      description = "Apply --snapshot even if it deletes unusually many rows.")
  private boolean confirmed;

  @Option(
      names = "--dry-run",
      description =
          "Show how the files are parsed and what retention would discard, and load nothing.")
  private boolean dryRun;

  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    FileLoadService service = getLongview().getFileLoadService();
    LoadRequest request = buildRequest();
    if (dryRun) {
      return present(
          withProgress(progress -> service.dryRun(request, progress)),
          report -> new FileInspectionPrinter(output, getTerminal()).printDryRun(report));
    }
    return present(
        withProgress(progress -> service.load(request, progress)),
        result -> new LoadSummary(output, getTerminal()).printFileLoad(result));
  }

  private LoadRequest buildRequest() {
    List<LoadInput> inputs =
        Stream.concat(
                paths.stream().map(this::toInput),
                Stream.ofNullable(dataExtensionKey).map(LoadInput.DataExtension::ofKey))
            .toList();
    return LoadRequest.of(
            new FileSelection(inputs, sourceName, pattern, getTerminal().workingDirectory()))
        .withOptions(readingOptions.toOptions())
        .withRange(range)
        .withDays(from, to)
        .withAllowNearMatches(allowNearMatches)
        .withSnapshot(snapshot)
        .withConfirmed(confirmed);
  }

  private LoadInput toInput(Path path) {
    return path.equals(STANDARD_INPUT)
        ? new LoadInput.NamedStream(inputName, getTerminal().in())
        : new LoadInput.LocalPath(path);
  }
}
