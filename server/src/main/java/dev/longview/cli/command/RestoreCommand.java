package dev.longview.cli.command;

import dev.longview.service.output.Output;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "restore",
    description = "Load a backup into an empty history, embedded or on a cluster.",
    footer = {
      "",
      "People who were erased after the backup stay erased, if `erase` could reach DIR.",
      "",
      "Example: longview --data new-data restore /mnt/backups/longview-2027-01-02"
    })
final class RestoreCommand extends AbstractCommand {

  @Parameters(paramLabel = "DIR", description = "A directory that `longview backup` wrote.")
  private Path directory;

  @Option(
      names = "--erasures-from",
      paramLabel = "NEWER",
      description = "Also apply the erasures of this newer backup of the same history. Repeatable.")
  private List<Path> erasureSources = new ArrayList<>();

  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    Path source = getTerminal().resolve(directory);
    List<Path> otherBackups = erasureSources.stream().map(getTerminal()::resolve).toList();
    return present(
        withProgress(progress ->
            getLongview().getBackupService().restoreBackup(source, otherBackups, progress)),
        result -> {
          if (output.isHumanReadable()) {
            getTerminal()
                .out()
                .printf(
                    "Restored %,d rows, as version %d.%n",
                    result.computeTotalRowCount(), result.version());
          } else {
            output.writeObject(result);
          }
        });
  }
}
