package dev.longview.server.scheduler;

import dev.longview.runtime.HistoryRuntime;
import dev.longview.service.ingest.identity.LiveReconciler;
import java.time.Duration;

/** Resolves the ids and merges the columns of the events that producers send. */
public final class IdentityTask implements ScheduledTask {
  /** A run scans the read model, so it may take at most about a tenth of the time. */
  private static final int PAUSE_FACTOR = 9;

  /** A run can be long because it waited for the writer lock. */
  private static final Duration MAX_PAUSE = Duration.ofMinutes(1);

  private final LiveReconciler reconciler;
  private long nextRunNanos = System.nanoTime();

  public IdentityTask(HistoryRuntime runtime) {
    reconciler = new LiveReconciler(runtime);
  }

  @Override
  public String getName() {
    return "identity";
  }

  @Override
  public boolean runOnce() {
    long startNanos = System.nanoTime();
    if (startNanos - nextRunNanos >= 0) {
      reconciler.reconcileNewRows();
      long endNanos = System.nanoTime();
      nextRunNanos =
          endNanos + Math.min(PAUSE_FACTOR * (endNanos - startNanos), MAX_PAUSE.toNanos());
    }
    return false;
  }
}
