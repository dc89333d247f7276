package dev.longview.cli.command;

import dev.longview.cli.output.Terminal;
import dev.longview.service.output.Format;
import dev.longview.service.output.Output;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** The options of every command that has a result. Use it as a {@code @Mixin}. */
final class OutputOptions {
  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      converter = FormatConverter.class,
      description = "table, csv, json or parquet. Default: table, or by the name of --out.")
  private @Nullable Format format;

  @Option(names = "--out", paramLabel = "FILE", description = "Write the result to this file.")
  private @Nullable Path file;

  @Option(
      names = "--exact",
      description = "In CSV, leave text that looks like a formula as it is, for programs to read.")
  private boolean exact;

  /**
   * Validates the options and returns the output. Call it before the command's work, so that
   * invalid options have no side effects.
   */
  Output openOutput(AbstractCommand command) {
    return openOutput(command, format, file, exact);
  }

  /** Opens the output of a command that declares these options itself. */
  static Output openOutput(
      AbstractCommand command, @Nullable Format format, @Nullable Path file, boolean exact) {
    Terminal terminal = command.getTerminal();
    ZoneId zone = command.getRuntime().getSettings().zone();
    Output.FormulaEscaping formulaEscaping =
        exact ? Output.FormulaEscaping.EXACT : Output.FormulaEscaping.ESCAPED;
    if (file != null) {
      command.getRootCommand().createOutputGuard().checkPath(terminal.resolve(file));
      Format effectiveFormat = Objects.requireNonNullElse(format, Format.of(file));
      return Output.to(terminal.resolve(file), effectiveFormat, zone, formulaEscaping);
    }
    Format effectiveFormat = Objects.requireNonNullElse(format, Format.TABLE);
    return Output.to(
        terminal.out(), effectiveFormat, zone, formulaEscaping, terminal.interactive() || !exact);
  }

  static final class FormatConverter implements CommandLine.ITypeConverter<Format> {
    @Override
    public Format convert(String name) {
      return Arrays.stream(Format.values())
          .filter(format -> format.name().equalsIgnoreCase(name))
          .findFirst()
          .orElseThrow(
              () -> new CommandLine.TypeConversionException("use table, csv, json or parquet"));
    }
  }
}
