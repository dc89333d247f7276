package dev.longview.streams.recovery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.errors.LongviewException;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.metadata.ChangelogIdentity;
import java.time.InstantSource;
import java.util.List;

/**
 * Simulates a rebuild that is interrupted in the worst case: every partition has rows, but the last
 * partition is incomplete.
 */
final class InterruptedRebuild {
  private InterruptedRebuild() {}

  /** Runs and interrupts a rebuild. The topology of {@code runtime} must not be running. */
  static void simulate(HistoryRuntime runtime) {
    KafkaRuntime kafkaRuntime = runtime.getKafkaRuntime();
    KafkaClients kafkaClients = kafkaRuntime.getKafkaClients();
    // A rebuild reads the clock before it writes each partition's {@code RebuildMarker}.
    InstantSource failingClock =
        () -> {
          List<String> changelogTopics = List.of(kafkaClients.getTopics().getChangelogTopic());
          if (!kafkaClients
              .fetchEndOffsets(kafkaClients.listPartitions(changelogTopics))
              .containsValue(0L)) {
            throw new LongviewException("Interrupted");
          }
          return runtime.getClock().instant();
        };
    Changelog changelog =
        new Changelog(
            kafkaClients,
            kafkaRuntime.getMetadataStore(),
            kafkaRuntime.getRegistry(),
            runtime.getSettings(),
            runtime.getDataDirectory().getScratchDirectory(),
            failingClock);
    kafkaRuntime.getIndexer().requestRebuild();
    changelog.invalidate(ChangelogIdentity.of(kafkaRuntime.getMetadataStore()).orElseThrow());

    assertThatThrownBy(changelog::ensureValid).hasMessage("Interrupted");
    assertThat(changelog.findValidIdentity()).isEmpty();
  }
}
