package dev.longview.service.repair;

import dev.longview.common.Notice;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryPresence.Requirement;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.OperationResult;
import dev.longview.service.Operations;
import dev.longview.service.Progress;
import dev.longview.service.verify.Verifier;
import dev.longview.storage.metadata.DataLoss;
import dev.longview.storage.record.DamagedHistoryException;
import java.util.Map;
import java.util.TreeMap;

/** Repairs Kafka's copy of a history, and rebuilds the copies that are derived from it. */
public final class RepairService {
  private final HistoryRuntime runtime;

  public RepairService(HistoryRuntime runtime) {
    this.runtime = runtime;
  }

  /**
   * Restores damaged or missing history records from the surviving copies, or resumes an
   * interrupted repair. It restarts Kafka and the read model, so no other operation or service may
   * use the data directory concurrently.
   *
   * <p>If a record is unrecoverable, the status is {@code HISTORY_INCOMPLETE} and its day becomes a
   * gap. The primary keys of lost rows are personal data, so they are in the value but in no
   * notice.
   *
   * @param user recorded in the audit log
   */
  public OperationResult<RepairResult> repairHistory(String user, Progress progress) {
    return Operations.run(
        runtime,
        Requirement.NONE,
        result -> {
          RepairResult repair = Repair.run(runtime, user, progress, result::addNotice);
          for (DataLoss gap : repair.gaps()) {
            result.addNotice(
                Notice.problem(
                    "Gap in %s: %s to %s.".formatted(gap.table(), gap.from(), gap.to()),
                    "Load or pull those days again."));
          }
          repair
              .otherLosses()
              .forEach(loss -> result.addNotice(new Notice(Notice.Level.WARNING, loss, null)));
          if (repair.hasLosses()) {
            result.setStatus(OperationResult.Status.HISTORY_INCOMPLETE);
          }
          return repair;
        });
  }

  /**
   * Discards the state store and the read model, and rebuilds them from the history topics. Other
   * writers wait until it has finished.
   *
   * @throws DamagedHistoryException if either has a record that Kafka has lost; nothing is
   *     discarded
   */
  public OperationResult<RebuildResult> rebuildDerivedCopies(Progress progress) {
    return Operations.run(
        runtime,
        Requirement.USED,
        _ -> {
          int initialResetCount =
              runtime.findRunningKafka().map(kafka -> kafka.getIndexer().getResetCount()).orElse(0);
          Verifier.checkKafkaIsComplete(runtime, progress);
          KafkaRuntime kafkaRuntime = runtime.getKafkaRuntime();
          try (var _ = kafkaRuntime.getWriterLock().acquire()) {
            // A missing, stale or corrupt read model has already been rebuilt for the verification.
            if (kafkaRuntime.getIndexer().getResetCount() == initialResetCount) {
              kafkaRuntime.getIndexer().requestRebuild();
            }
            kafkaRuntime.rebuildState();
            kafkaRuntime.getIndexer().catchUp();
          }
          return new RebuildResult(runtime.getReadModel().read(RepairService::countRowsByTable));
        });
  }

  private static Map<String, Long> countRowsByTable(Snapshot snapshot) {
    Map<String, Long> rowCounts = new TreeMap<>();
    for (TableDefinition table : snapshot.listTables()) {
      rowCounts.put(
          table.name(),
          snapshot.queryLong("SELECT count(*) FROM " + Revisions.getCurrentTableName(table)));
    }
    return rowCounts;
  }
}
