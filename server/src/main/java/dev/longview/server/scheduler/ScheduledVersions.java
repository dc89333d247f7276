package dev.longview.server.scheduler;

import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.service.Progress;
import dev.longview.service.ingest.Loader;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.Version;
import java.time.Instant;

/**
 * Commits a version with the rows received since the current version, once that version is older
 * than the configured version interval.
 */
public final class ScheduledVersions implements ScheduledTask {
  private final HistoryRuntime runtime;
  private Instant nextRunAt = Instant.MIN;

  public ScheduledVersions(HistoryRuntime runtime) {
    this.runtime = runtime;
  }

  @Override
  public String getName() {
    return "version";
  }

  @Override
  public boolean runOnce() {
    if (runtime.getClock().instant().isBefore(nextRunAt)) {
      return false;
    }
    KafkaRuntime kafkaRuntime = runtime.getKafkaRuntime();
    try (var _ = kafkaRuntime.getWriterLock().acquire()) {
      nextRunAt =
          Version.findCurrent(kafkaRuntime.getMetadataStore())
              .map(Version::createdAt)
              .orElseGet(() ->
                  HistoryManifest.of(kafkaRuntime.getMetadataStore()).orElseThrow().createdAt())
              .plus(runtime.getRuntimeSettings().service().versionInterval());
      if (!runtime.getClock().instant().isBefore(nextRunAt)) {
        new Loader(runtime, Progress.NONE).run("schedule", loadWriter -> {});
      }
    }
    return false;
  }
}
