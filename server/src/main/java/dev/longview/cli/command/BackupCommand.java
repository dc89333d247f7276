package dev.longview.cli.command;

import dev.longview.server.presenter.MaintenancePresenter;
import dev.longview.service.OperationResult;
import dev.longview.service.Progress;
import dev.longview.service.backup.BackupResult;
import dev.longview.service.backup.BackupService;
import dev.longview.service.backup.Manifest;
import dev.longview.service.output.Output;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "backup",
    description = "Copy the current version to a directory, as Parquet, with its metadata.",
    footer = {
      "",
      "Without DIR, it writes into backup.directory of the configuration, and then deletes the",
      "oldest backups there beyond backup.keep. `longview run` does that every backup.every.",
      "",
      "Example: longview --data /var/lib/longview/data --config /etc/longview/longview.yaml backup"
    })
final class BackupCommand extends AbstractCommand {
  @Parameters(
      paramLabel = "DIR",
      arity = "0..1",
      description = "A new or empty directory. Default: a new one in backup.directory.")
  private @Nullable Path directory;

  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    return present(
        withProgress(this::createBackup),
        backup -> {
          Manifest manifest = backup.manifest();
          if (output.isHumanReadable()) {
            getTerminal()
                .out()
                .printf(
                    "Backed up version %d, %,d rows, to %s.%n",
                    manifest.version(),
                    manifest.computeTotalRowCount(),
                    directory == null ? backup.path() : directory);
          } else {
            MaintenancePresenter.writeBackup(backup, output);
          }
        });
  }

  private OperationResult<BackupResult> createBackup(Progress progress) {
    BackupService service = getLongview().getBackupService();
    if (directory == null) {
      return service.createRotatedBackup(progress);
    }
    // This guard also protects the configuration file, whose path the service does not have.
    Path target = getRootCommand().createOutputGuard().checkPath(getTerminal().resolve(directory));
    return service.createBackup(target, progress);
  }
}
