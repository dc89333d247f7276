package dev.longview.server.scheduler;

import dev.longview.runtime.HistoryRuntime;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import java.time.Duration;
import java.time.Instant;

/**
 * A task that is due one {@code period} after its last success. That time is in the metadata store,
 * so neither a restart nor a change of leader repeats or delays the task.
 */
public final class PeriodicTask implements ScheduledTask {

  private final HistoryRuntime runtime;
  private final String name;
  private final Duration period;
  private final Runnable action;
  private Instant nextRunAt = Instant.MIN;

  public PeriodicTask(HistoryRuntime runtime, String name, Duration period, Runnable action) {
    this.runtime = runtime;
    this.name = name;
    this.period = period;
    this.action = action;
  }

  @Override
  public String getName() {
    return name;
  }

  @Override
  public boolean runOnce() {
    Instant now = runtime.getClock().instant();
    if (now.isBefore(nextRunAt) && !isNextRunTooFarAhead(now)) {
      return false;
    }
    KafkaMetadataStore metadataStore = runtime.getKafkaRuntime().getMetadataStore();
    metadataStore.refresh();
    nextRunAt =
        metadataStore
            .get(MetadataTypes.LAST_TASK_SUCCESS, name)
            .map(lastSuccess -> lastSuccess.plus(period))
            .orElse(now);
    if (!now.isBefore(nextRunAt) || isNextRunTooFarAhead(now)) {
      action.run();
      metadataStore.put(MetadataTypes.LAST_TASK_SUCCESS, name, now);
      nextRunAt = now.plus(period);
    }
    return false;
  }

  /**
   * Detects a last-success time recorded while the clock was ahead, which must not postpone the
   * task until that time.
   */
  private boolean isNextRunTooFarAhead(Instant now) {
    return nextRunAt.isAfter(now.plus(period.multipliedBy(2)));
  }
}
