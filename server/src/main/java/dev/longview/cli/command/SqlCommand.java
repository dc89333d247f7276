package dev.longview.cli.command;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.service.output.Output;
import dev.longview.service.query.QueryText;
import dev.longview.service.query.SqlRequest;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Stack;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.IParameterPreprocessor;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import picocli.CommandLine.UnmatchedArgumentException;

@Command(
    name = "sql",
    preprocessor = SqlCommand.LeadingCommentSupport.class,
    description = "Run one read-only SQL query, in DuckDB's dialect.",
    footer = {
      "",
      "SHOW TABLES lists what it can read, and DESCRIBE a table's columns.",
      "",
      "Example: longview sql \"SELECT JobID, count(*) AS opens FROM opens GROUP BY JobID\""
    })
final class SqlCommand extends AbstractCommand {
  private static final String STANDARD_INPUT = "-";

  /**
   * Makes an argument that starts with {@code --} a positional one, unless it is a known option.
   */
  static final class LeadingCommentSupport implements IParameterPreprocessor {
    @Override
    public boolean preprocess(
        Stack<String> arguments, CommandSpec spec, ArgSpec argument, Map<String, Object> info) {
      spec.parser().unmatchedOptionsArePositionalParams(true);
      return false;
    }
  }

  @Spec private CommandSpec spec;

  @Parameters(
      paramLabel = "[QUERY]",
      hideParamSyntax = true,
      description = "The query, or - to read it from standard input.")
  private List<String> arguments = new ArrayList<>();

  @Option(names = "--file", paramLabel = "FILE", description = "Read the query from this file.")
  private @Nullable Path file;

  @Option(
      names = "--reveal",
      description = "Show secure columns. The audit records the user and the rows shown.")
  private boolean reveal;

  @Option(
      names = "--require-coverage",
      paramLabel = "PERIOD",
      description =
          "Exit with 3 unless the tables that it reads cover this period, as \"12 months\".")
  private @Nullable String requiredCoverage;

  @Mixin private VersionOptions versionOptions;
  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    SqlRequest request =
        new SqlRequest(
                readQuery(),
                versionOptions.toSelector(),
                reveal ? getTerminal().user() : null,
                null)
            .withRequiredCoverage(requiredCoverage);
    Output output = outputOptions.openOutput(this);
    return present(getLongview().getQueryService().runSql(request, output), _ -> {});
  }

  private String readQuery() {
    // A query that starts with a line comment has a second line.
    List<String> unknownOptions =
        arguments.stream().filter(argument -> argument.matches("-.+")).toList();
    if (!unknownOptions.isEmpty()) {
      throw new UnmatchedArgumentException(
          spec.commandLine(), "Unknown option: '" + unknownOptions.getFirst() + "'");
    }
    if (arguments.size() != (file == null ? 1 : 0)) {
      throw new ParameterException(
          spec.commandLine(),
          "Give one query: as one quoted argument, with --file FILE, or on standard input with -.");
    }
    if (file == null && !arguments.getFirst().equals(STANDARD_INPUT)) {
      return arguments.getFirst();
    }
    try {
      if (file == null || file.toString().equals(STANDARD_INPUT)) {
        return QueryText.read("standard input", getTerminal().in());
      }
      try (InputStream content = Files.newInputStream(getTerminal().resolve(file))) {
        return QueryText.read(file.toString(), content);
      }
    } catch (IOException e) {
      throw new InvalidInputException(
          "Can't read the query from %s. Check that it is a readable file."
              .formatted(file == null ? "standard input" : file),
          e);
    }
  }
}
