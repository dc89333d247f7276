package dev.longview.runtime;

import dev.longview.storage.kafka.KafkaClients;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;

/**
 * Decides when to stop waiting for the responses to one control message. The topology is making
 * progress while it commits records that precede the message, restores state, or, for a purge,
 * writes the changelog of a partition that has not responded.
 */
final class ProgressWatchdog {
  private static final int CHECKS_PER_TIMEOUT = 30;

  private final KafkaClients kafkaClients;
  private final List<TopicPartition> keyedPartitions;
  private final boolean isPurge;
  private final Duration checkInterval;
  private Map<TopicPartition, Long> backlogEndOffsets = Map.of();
  private Map<TopicPartition, Long> lastOffsets = Map.of();
  private long lastCheckNanos = System.nanoTime();

  /**
   * Counted in checks, not elapsed time, to exclude time in which this process was blocked or
   * paused.
   */
  private int checksWithoutProgress;

  ProgressWatchdog(
      KafkaClients kafkaClients, int partitionCount, boolean isPurge, Duration timeout) {
    this.kafkaClients = kafkaClients;
    this.isPurge = isPurge;
    checkInterval = timeout.dividedBy(CHECKS_PER_TIMEOUT);
    keyedPartitions =
        IntStream.range(0, partitionCount)
            .mapToObj(partition ->
                new TopicPartition(kafkaClients.getTopics().getKeyedTopic(), partition))
            .toList();
  }

  void recordProgress() {
    checksWithoutProgress = 0;
  }

  boolean isCheckDue() {
    return System.nanoTime() - lastCheckNanos >= checkInterval.toNanos();
  }

  /** Reads the offsets from Kafka, and returns whether the timeout has passed without progress. */
  boolean checkTimedOut(List<Integer> unansweredPartitions) {
    if (backlogEndOffsets.isEmpty()) {
      backlogEndOffsets = kafkaClients.fetchEndOffsets(keyedPartitions);
    }
    Map<TopicPartition, Long> committed = kafkaClients.getCommittedOffsets();
    Map<TopicPartition, Long> offsets = new HashMap<>();
    // Partitions share threads, so each one's backlog delays the others. Later records don't count.
    backlogEndOffsets.forEach((partition, end) ->
        offsets.put(partition, Math.min(end, committed.getOrDefault(partition, 0L))));
    if (isPurge) {
      offsets.putAll(
          kafkaClients.fetchEndOffsets(
              unansweredPartitions.stream()
                  .map(partition ->
                      new TopicPartition(kafkaClients.getTopics().getChangelogTopic(), partition))
                  .toList()));
    }
    checksWithoutProgress = offsets.equals(lastOffsets) ? checksWithoutProgress + 1 : 0;
    lastOffsets = offsets;
    lastCheckNanos = System.nanoTime();
    return checksWithoutProgress >= CHECKS_PER_TIMEOUT;
  }
}
