package dev.longview.runtime.maintenance;

import static java.util.Objects.requireNonNull;

import dev.longview.common.errors.LongviewException;
import dev.longview.common.retry.Polling;
import dev.longview.storage.kafka.KafkaClients;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;

/**
 * Polls the embedded broker's files until its log cleaner has compacted the segments that are older
 * than {@code max.compaction.lag.ms}.
 */
final class LogCompactionMonitor {
  private static final Duration COMPACTION_TIMEOUT = Duration.ofHours(1);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(200);
  private static final Duration LOG_CHECK_DELAY = Duration.ofSeconds(20);

  private final LogFiles logFiles;
  private final KafkaClients kafkaClients;
  private final Runnable checkLogs;

  /**
   * @param checkLogs runs once after {@code LOG_CHECK_DELAY}, since the cleaner abandons a corrupt
   *     partition
   */
  LogCompactionMonitor(Path logDirectory, KafkaClients kafkaClients, Runnable checkLogs) {
    this.checkLogs = checkLogs;
    logFiles = new LogFiles(logDirectory);
    this.kafkaClients = kafkaClients;
  }

  void awaitOverdueCompaction(List<String> topics) {
    Map<TopicPartition, Instant> overdueThresholds = new HashMap<>();
    for (String topic : topics) {
      Instant threshold = Instant.now().minus(fetchMaxCompactionLag(topic));
      kafkaClients
          .listPartitions(List.of(topic))
          .forEach(partition -> overdueThresholds.put(partition, threshold));
    }
    if (waitForCompaction(overdueThresholds, LOG_CHECK_DELAY)) {
      return;
    }
    checkLogs.run();
    if (!waitForCompaction(overdueThresholds, COMPACTION_TIMEOUT)) {
      throw new LongviewException(
          "Kafka hasn't compacted "
              + overdueThresholds.keySet()
              + " in an hour. Is its disk full?");
    }
  }

  /**
   * Removes each partition from {@code overdueThresholds} once it is compacted, and returns whether
   * all are.
   */
  private boolean waitForCompaction(
      Map<TopicPartition, Instant> overdueThresholds, Duration timeout) {
    return Polling.waitUntil(
        () -> {
          overdueThresholds
              .entrySet()
              .removeIf(entry -> !logFiles.hasDirtySegmentBefore(entry.getKey(), entry.getValue()));
          return overdueThresholds.isEmpty();
        },
        timeout,
        POLL_INTERVAL);
  }

  private Duration fetchMaxCompactionLag(String topic) {
    ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    Config config =
        requireNonNull(
            KafkaClients.await(kafkaClients.getAdmin().describeConfigs(List.of(resource)).all())
                .get(resource));
    return Duration.ofMillis(
        Long.parseLong(config.get(TopicConfig.MAX_COMPACTION_LAG_MS_CONFIG).value()));
  }
}
