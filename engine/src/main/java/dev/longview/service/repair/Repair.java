package dev.longview.service.repair;

import dev.longview.common.Notice;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import dev.longview.common.json.Json;
import dev.longview.embedded.logfile.LogDirectory;
import dev.longview.readmodel.ReadModel;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.DataDirectory;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.service.Progress;
import dev.longview.service.verify.Verifier;
import dev.longview.storage.metadata.AuditEntry;
import dev.longview.storage.record.DamagedHistoryException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * Detects damage, writes the surviving records to Kafka, and verifies the result. The replaced
 * copies are deleted only after that, and only if nothing was lost. An interrupted repair resumes
 * when it is run again.
 */
final class Repair {
  private final HistoryRuntime runtime;
  private final DataDirectory dataDirectory;
  private final Progress progress;

  private Repair(HistoryRuntime runtime, Progress progress) {
    this.runtime = runtime;
    this.progress = progress;
    dataDirectory = runtime.getDataDirectory();
  }

  static RepairResult run(
      HistoryRuntime runtime, String user, Progress progress, Consumer<Notice> noticeListener) {
    try {
      return new Repair(runtime, progress).run(user, noticeListener);
    } catch (IOException e) {
      throw new LongviewException(
          "The repair can't write in %s (%s). Check its owner and its disk, then run it again."
              .formatted(runtime.getDataDirectory().getRoot(), e),
          e);
    }
  }

  static LongviewException createMissingMetadataException(String missingEntry) {
    return new LongviewException(
        """
        The metadata store has lost %s, and no read model has it, so this history can't be repaired. \
        Nothing was changed. Run `longview restore` with a backup, into a new data directory.\
        """
            .formatted(missingEntry));
  }

  private RepairResult run(String user, Consumer<Notice> noticeListener) throws IOException {
    Path resultFile = dataDirectory.getRoot().resolve("repair-result.json");
    boolean resumed = Files.exists(resultFile);
    if (resumed) {
      runtime.stopForRepair();
    } else {
      DamagedHistoryException damage = findDamage();
      if (damage == null) {
        return RepairResult.NO_DAMAGE;
      }
      checkModeMatchesDataDirectory();
      runtime.getDamageGuard().recordDamage(damage);
      runtime.stopForRepair();
      progress.update("Merging the surviving copies", 0, 0);
      commitResult(writeSurvivingRecords(damage.getProblem()), resultFile);
    }

    RepairResult result = Json.read(Files.readString(resultFile), RepairResult.class);
    Path replacedCopies = replaceCopies();
    runtime
        .getDamageGuard()
        .runIgnoringRecordedDamage(() -> {
          // An earlier attempt may have started the topology, which changes the counts.
          checkResult(resumed ? List.of() : result.tables());
          String detail =
              "%,d rows restored, %,d lost".formatted(result.restoredRows(), result.lostRows());
          AuditEntry.of(runtime.getClock().instant(), user, "repair", detail)
              .writeTo(runtime.getKafkaRuntimeWithoutApplyingSettings().getMetadataStore());
          // A crash between these two steps only causes a second repair.
          dataDirectory.setMarkerFile(resultFile.getFileName().toString(), false);
          runtime.getDamageGuard().clearRecordedDamage();
        });
    if (result.hasLosses() || resumed) {
      noticeListener.accept(
          Notice.note(
              "The damaged files are in %s. They contain personal data, so Longview deletes them in a few days."
                  .formatted(dataDirectory.getReplacedCopiesDirectory())));
    } else {
      DataDirectory.deleteTree(replacedCopies);
    }
    return result;
  }

  /** A repair with the wrong configuration would copy the history to another Kafka cluster. */
  private void checkModeMatchesDataDirectory() {
    boolean wasEmbedded =
        dataDirectory.findLastPort("kafka").isPresent()
            || new LogDirectory(dataDirectory.getKafkaDirectory()).isInUse();
    if (wasEmbedded != runtime.getSettings().kafka().isEmbedded()) {
      throw new InvalidInputException(
          "%s belongs to %s, and the configuration says otherwise. Give --config the history's own file."
              .formatted(
                  dataDirectory.getRoot(),
                  wasEmbedded ? "an embedded history" : "a history on a cluster"));
    }
  }

  /**
   * Atomically writes {@code result} to {@code resultFile}. After that, an interrupted repair
   * resumes instead of restarting.
   */
  private void commitResult(RepairResult result, Path resultFile) throws IOException {
    Path temporaryFile = dataDirectory.getScratchDirectory().resolve(resultFile.getFileName());
    Files.writeString(
        temporaryFile, Json.write(result), StandardOpenOption.CREATE, StandardOpenOption.SYNC);
    Utils.atomicMoveWithFallback(temporaryFile, resultFile);
  }

  private @Nullable DamagedHistoryException findDamage() {
    try {
      return Verifier.verify(runtime, progress).findDamage().orElse(null);
    } catch (DamagedHistoryException e) {
      return e;
    }
  }

  private RepairResult writeSurvivingRecords(String damage) throws IOException {
    try (ReadModel openedModel =
        ReadModel.openForRecovery(
                dataDirectory.getReadModelDirectory(), runtime.getSettings().zone())
            .orElse(null)) {
      Optional<ReadModel> model = Optional.ofNullable(openedModel);
      return runtime.getSettings().kafka().isEmbedded()
          ? new EmbeddedRepair(runtime).writeNewLogs(model, damage)
          : ClusterRepair.appendMissingRecords(runtime, model, damage);
    }
  }

  /**
   * Moves the old copies to a new directory, and returns that directory. Each step is idempotent.
   */
  private Path replaceCopies() throws IOException {
    Path replacedDirectory =
        Files.createTempDirectory(
            Files.createDirectories(dataDirectory.getReplacedCopiesDirectory()), null);
    Path newLogs = EmbeddedRepair.getNewLogDirectory(dataDirectory);
    dataDirectory.setCleanShutdown(false);
    dataDirectory.deleteState();
    moveIfPresent(dataDirectory.getReadModelDirectory(), replacedDirectory);
    if (Files.exists(newLogs)) {
      moveIfPresent(dataDirectory.getKafkaDirectory(), replacedDirectory);
      Utils.atomicMoveWithFallback(newLogs, dataDirectory.getKafkaDirectory());
    }
    return replacedDirectory;
  }

  private static void moveIfPresent(Path source, Path targetDirectory) throws IOException {
    if (Files.exists(source)) {
      Utils.atomicMoveWithFallback(source, targetDirectory.resolve(source.getFileName()));
    }
  }

  private void checkResult(List<RepairResult.Table> expectedTables) {
    progress.update("Rebuilding the read model", 0, 0);
    // The topology hasn't started, so neither live events nor a purge have changed the counts.
    try (Snapshot model = runtime.getReadModel().openSnapshot()) {
      for (RepairResult.Table table : expectedTables) {
        long rowCount =
            model.queryLong(
                "SELECT count(*) FROM "
                    + Revisions.getCurrentTableName(model.getTable(table.table())));
        if (rowCount != table.rows()) {
          throw createCheckFailure(
              "%s has %,d rows, and %,d were expected"
                  .formatted(table.table(), rowCount, table.rows()));
        }
      }
    }
    long differenceCount = Verifier.verify(runtime, progress).differences();
    if (differenceCount > 0) {
      throw createCheckFailure(
          "`longview verify` finds %,d differences".formatted(differenceCount));
    }
  }

  private LongviewException createCheckFailure(String problem) {
    return new LongviewException(
        "The repair failed its check: %s. Copy %s, which holds the files that it replaced, then restore a backup."
            .formatted(problem, dataDirectory.getReplacedCopiesDirectory()));
  }
}
