package dev.longview.storage.kafka;

import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.StreamSupport;
import org.apache.kafka.common.TopicPartition;

/** Measures how far a consumer is behind on some topics. */
public final class ConsumerLag {
  private static final int MAX_EXACT_COUNT_LAG = 20;
  private static final Duration POLL_TIMEOUT = Duration.ofSeconds(2);

  private final KafkaClients kafkaClients;
  private final Map<TopicPartition, Long> nextOffsets;

  /** A partition that {@code committedOffsets} lacks is read from its start. */
  public ConsumerLag(
      KafkaClients kafkaClients, List<String> topics, Map<TopicPartition, Long> committedOffsets) {
    this.kafkaClients = kafkaClients;
    nextOffsets =
        new HashMap<>(kafkaClients.fetchStartOffsets(kafkaClients.listPartitions(topics)));
    nextOffsets.replaceAll(
        (partition, start) -> Math.max(start, committedOffsets.getOrDefault(partition, start)));
  }

  /**
   * Returns the number of unread records per topic. Transaction markers also occupy offsets, so an
   * offset difference may never reach zero; up to {@code MAX_EXACT_COUNT_LAG} offsets, the records
   * are read and counted.
   */
  public Map<String, Long> countRecordsByTopic() {
    Map<String, Long> lag = new HashMap<>();
    Map<TopicPartition, Long> exactCountStartOffsets = new HashMap<>();
    kafkaClients
        .fetchEndOffsets(nextOffsets.keySet())
        .forEach((partition, end) -> {
          long offsetLag = end - nextOffsets.getOrDefault(partition, end);
          boolean needsExactCount = offsetLag > 0 && offsetLag <= MAX_EXACT_COUNT_LAG;
          if (needsExactCount) {
            exactCountStartOffsets.put(partition, end - offsetLag);
          }
          lag.merge(partition.topic(), needsExactCount ? 0 : Math.max(0, offsetLag), Long::sum);
        });
    if (!exactCountStartOffsets.isEmpty()) {
      try (TopicReader reader = TopicReader.from(kafkaClients, exactCountStartOffsets)) {
        reader.readToEnd(record -> lag.merge(record.topic(), 1L, Long::sum));
      }
    }
    return lag;
  }

  /** Returns the earliest timestamp in the first fetch of unread records. */
  public Optional<Instant> findOldestUnreadTime() {
    try (TopicReader reader = TopicReader.from(kafkaClients, nextOffsets)) {
      return StreamSupport.stream(reader.poll(POLL_TIMEOUT).spliterator(), false)
          .map(record -> Instant.ofEpochMilli(record.timestamp()))
          .min(Comparator.naturalOrder());
    }
  }
}
