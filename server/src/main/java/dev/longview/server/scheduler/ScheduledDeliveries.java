package dev.longview.server.scheduler;

import dev.longview.common.errors.LongviewException;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.config.DestinationSettings;
import dev.longview.service.destination.Deliverer;
import dev.longview.service.destination.DeliveryOptions;
import dev.longview.service.destination.DestinationStatus;
import dev.longview.storage.metadata.DeliveryState;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.RetainedVersions;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Delivers each new version to one destination. Without a new version it still delivers hourly, so
 * that the destination can do its maintenance.
 */
public final class ScheduledDeliveries implements ScheduledTask {
  private static final Logger LOG = LoggerFactory.getLogger(ScheduledDeliveries.class);
  private static final Duration MAINTENANCE_INTERVAL = Duration.ofHours(1);

  private final HistoryRuntime runtime;
  private final String destinationName;
  private final Deliverer deliverer;
  private long attemptedVersion = RetainedVersions.EMPTY;
  private Set<String> attemptedHeldTables = Set.of();
  private Instant attemptedAt = Instant.EPOCH;

  public ScheduledDeliveries(HistoryRuntime runtime, DestinationSettings settings) {
    this.runtime = runtime;
    destinationName = settings.name();
    deliverer = new Deliverer(runtime, settings);
  }

  @Override
  public String getName() {
    return "deliver." + destinationName;
  }

  @Override
  public boolean runOnce() {
    Instant now = runtime.getClock().instant();
    KafkaMetadataStore metadataStore = runtime.getKafkaRuntime().getMetadataStore();
    metadataStore.refresh();
    long currentVersion = runtime.getRetainedVersions(metadataStore).getCurrentNumber();
    // A refresh commits its version before it records its success.
    Set<String> heldTables = deliverer.listHoldReasons(metadataStore).keySet();
    boolean isDue =
        currentVersion != attemptedVersion
            || !heldTables.equals(attemptedHeldTables)
            || Duration.between(attemptedAt, now).abs().compareTo(MAINTENANCE_INTERVAL) >= 0;
    if (currentVersion == RetainedVersions.EMPTY || !isDue) {
      return false;
    }
    DeliveryState.Failure failure =
        deliverer
            .deliver(DeliveryOptions.DEFAULT, notice -> LOG.info("{}", notice.formatMessage()))
            .failure();
    if (failure != null) {
      if (failure.kind() == DeliveryState.Failure.Kind.FAILED) {
        throw new LongviewException(failure.message());
      }
      LOG.warn("{}", DestinationStatus.formatFailure(destinationName, failure).formatMessage());
    }
    attemptedVersion = currentVersion;
    attemptedHeldTables = heldTables;
    attemptedAt = now;
    return false;
  }
}
