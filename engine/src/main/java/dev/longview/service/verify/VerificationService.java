package dev.longview.service.verify;

import dev.longview.common.Notice;
import dev.longview.runtime.HistoryPresence.Requirement;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.service.OperationResult;
import dev.longview.service.Operations;
import dev.longview.service.Progress;
import dev.longview.storage.record.DamagedHistoryException;
import java.util.Optional;

/** Compares the copies of a history. */
public final class VerificationService {
  private final HistoryRuntime runtime;

  public VerificationService(HistoryRuntime runtime) {
    this.runtime = runtime;
  }

  /**
   * Compares the history topics, the state store and the read model. Loads and live events may
   * continue concurrently.
   *
   * <p>If the copies differ, the status is {@code VERIFICATION_FAILED} and a notice gives the
   * remedy. If Kafka has lost a record, the damage is also recorded, which blocks all writes until
   * a repair.
   *
   * @throws DamagedHistoryException if Kafka's files or offsets show damage before any comparison
   */
  public OperationResult<VerificationReport> verifyHistory(Progress progress) {
    return Operations.run(
        runtime,
        Requirement.USED,
        result -> {
          VerificationReport report = Verifier.verify(runtime, progress);
          if (report.differences() == 0) {
            result.addNotice(
                Notice.note(
                    "The history topics, the state and the read model agree on all %,d rows."
                        .formatted(report.computeTotalRowCount())));
            return report;
          }
          result.setStatus(OperationResult.Status.VERIFICATION_FAILED);
          Optional<DamagedHistoryException> damage = report.findDamage();
          result.addNotice(
              damage.isPresent()
                  ? runtime.getDamageGuard().recordDamage(damage.get()).toNotice()
                  : createDifferencesNotice(report));
          return report;
        });
  }

  private static Notice createDifferencesNotice(VerificationReport report) {
    boolean hasHistoryDuplicates =
        report.examples().stream()
            .anyMatch(difference -> difference.problem() == Difference.Problem.DOUBLED_IN_HISTORY);
    return Notice.problem(
        "Differences found: %,d.".formatted(report.differences()),
        hasHistoryDuplicates
            ? "The history topics themselves are wrong, which a rebuild can't fix. Run `longview restore` with an earlier backup, into an empty history."
            : "Run `longview rebuild` to recreate the state and the read model from the history topics.");
  }
}
