package dev.longview.cli.command;

import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "export",
    description = "Write a table into a directory as Parquet, split by its partition_by column.",
    footer = {"", "Example: longview export claims claims-april --version 12"})
final class ExportCommand extends AbstractCommand {
  @Parameters(index = "0", paramLabel = "TABLE", description = "The table.")
  private String table;

  @Parameters(index = "1", paramLabel = "DIR", description = "A new or empty directory.")
  private Path directory;

  @Mixin private VersionOptions versionOptions;

  @Override
  public Integer call() {
    // Unlike the service, the command line knows the configuration files, and protects them too.
    Path outputDirectory =
        getRootCommand().createOutputGuard().checkPath(getTerminal().resolve(directory));
    return present(
        getLongview()
            .getVersionService()
            .exportTableToDirectory(table, versionOptions.toSelector(), outputDirectory),
        this::printSummary);
  }

  private void printSummary(long rowCount) {
    getTerminal()
        .err()
        .printf("Wrote %,d row%s to %s.%n", rowCount, rowCount == 1 ? "" : "s", directory);
  }
}
