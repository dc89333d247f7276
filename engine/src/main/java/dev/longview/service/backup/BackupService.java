package dev.longview.service.backup;

import dev.longview.common.Notice;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.runtime.HistoryPresence.Requirement;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.OutputGuard;
import dev.longview.runtime.config.BackupSettings;
import dev.longview.runtime.encryption.KeyringManager;
import dev.longview.service.OperationResult;
import dev.longview.service.Operations;
import dev.longview.service.Progress;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;

/** Creates and restores backups. */
public final class BackupService {
  private final HistoryRuntime runtime;

  public BackupService(HistoryRuntime runtime) {
    this.runtime = runtime;
  }

  /**
   * Verifies the history, and writes its current version to {@code directory}. Loads may run
   * concurrently. A damaged history is backed up from the read model, with a warning.
   *
   * @throws InvalidInputException if {@code directory} is not empty, or is in a data directory
   */
  public OperationResult<BackupResult> createBackup(Path directory, Progress progress) {
    return runBackup(runner -> runner.createBackup(directory, progress));
  }

  /**
   * As {@link #createBackup}, into a new subdirectory of {@code backup.directory}. It then deletes
   * the oldest backups beyond {@code backup.keep}, and those whose erased rows are due for
   * deletion, unless the history is damaged or has lost rows.
   *
   * @throws InvalidInputException if {@code backup.directory} is not set
   */
  public OperationResult<BackupResult> createRotatedBackup(Progress progress) {
    return runBackup(runner -> runner.createRotatedBackup(getBackupSettings(), progress));
  }

  /**
   * Loads the backup in {@code directory} into an empty history, or resumes an interrupted restore
   * of the same backup. It applies the erasures that have been recorded in the backup since it was
   * made. The notices list what the user must do next.
   *
   * @throws InvalidInputException if the backup is damaged, or the history is not empty
   */
  public OperationResult<RestoreResult> restoreBackup(Path directory, Progress progress) {
    return restoreBackup(directory, List.of(), progress);
  }

  /**
   * As {@link #restoreBackup(Path, Progress)}, and also applies the erasures of other backups.
   *
   * @param erasureSources the directories of backups of the same history, usually newer ones
   * @throws InvalidInputException also if one of them is damaged, or is of another history
   */
  public OperationResult<RestoreResult> restoreBackup(
      Path directory, List<Path> erasureSources, Progress progress) {
    return Operations.run(
        runtime,
        Requirement.NONE,
        result -> Restore.run(runtime, directory, erasureSources, progress, result::addNotice));
  }

  private OperationResult<BackupResult> runBackup(Function<BackupRunner, BackupResult> work) {
    return Operations.run(
        runtime,
        Requirement.USED,
        result -> {
          OutputGuard guard = OutputGuard.of(runtime);
          BackupResult backup = work.apply(new BackupRunner(runtime, guard, result::addNotice));
          List<String> secureTables = backup.manifest().secureTables();
          if (!secureTables.isEmpty()) {
            result.addNotice(
                Notice.note(
                    "The secure columns of %s stay encrypted. Their keys are not in the backup: keep a copy of %s apart from it."
                        .formatted(
                            String.join(", ", secureTables),
                            new KeyringManager(runtime).resolveKeyringFile())));
          }
          return backup;
        });
  }

  private BackupSettings getBackupSettings() {
    return runtime
        .getRuntimeSettings()
        .service()
        .backup()
        .orElseThrow(() ->
            new InvalidInputException(
                "The setting backup.directory is missing. Add it to the configuration, or run `longview backup DIR`."));
  }
}
