package dev.longview.server.scheduler;

import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.maintenance.StorageMaintenance;
import dev.longview.service.Progress;
import dev.longview.service.derived.Reevaluation;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;

/**
 * Runs {@link StorageMaintenance} periodically, so that deleted rows are removed from this
 * instance's disk even when no load triggers it.
 */
public final class LocalMaintenanceTask implements ScheduledTask {
  private static final Duration MAX_INTERVAL = Duration.ofHours(1);

  private final HistoryRuntime runtime;
  private Instant nextRunAt = Instant.MIN;

  public LocalMaintenanceTask(HistoryRuntime runtime) {
    this.runtime = runtime;
  }

  @Override
  public String getName() {
    return "upkeep";
  }

  @Override
  public boolean isLocal() {
    return true;
  }

  @Override
  public boolean runOnce() {
    Instant now = runtime.getClock().instant();
    // If nextRunAt is more than MAX_INTERVAL ahead, the clock has been set back since it was
    // computed.
    if (!now.isBefore(nextRunAt) || nextRunAt.isAfter(now.plus(MAX_INTERVAL))) {
      new StorageMaintenance(runtime, () -> {}).runIfDue();
      new Reevaluation(runtime, Progress.NONE).applyRetention(false);
      nextRunAt =
          now.plus(
              Collections.min(
                  List.of(
                      MAX_INTERVAL, runtime.getSettings().storageRetention().getCompactionStep())));
    }
    return false;
  }
}
