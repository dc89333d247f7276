package dev.longview.runtime.maintenance;

import static java.util.Objects.requireNonNull;

import dev.longview.common.retry.Polling;
import dev.longview.storage.kafka.EndOffsetPoller;
import dev.longview.storage.kafka.KafkaClients;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;

/**
 * Determines up to which offset the embedded broker's logs hold no deleted data.
 *
 * <p>In a compacted topic, that is the lower of two offsets. One is the log cleaner's checkpoint,
 * since every record before it has removed the values that it supersedes. The other is the first
 * remaining record without a value, since a tombstone still has the deleted key. In any other
 * topic, it is the first remaining record with content.
 */
final class LogResidue {
  private static final Duration FILE_DELETION_TIMEOUT = Duration.ofSeconds(5);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(50);
  private static final int MAX_READ_ATTEMPTS = 3;

  private final KafkaClients kafkaClients;
  private final LogFiles logFiles;

  LogResidue(KafkaClients kafkaClients, Path logDirectory) {
    this.kafkaClients = kafkaClients;
    logFiles = new LogFiles(logDirectory);
  }

  /**
   * Returns the offset, from {@code startOffset} up to {@code endOffset}, before which the segments
   * of {@code partition} hold no deleted data. That must already be known of {@code startOffset}.
   * Segments that the broker has replaced remain on disk until {@link #awaitFileDeletion} succeeds.
   */
  long findFirstResidue(
      TopicPartition partition, boolean compacted, long startOffset, long endOffset) {
    long limitOffset =
        compacted ? Math.min(endOffset, logFiles.readCleanerCheckpoint(partition)) : endOffset;
    if (startOffset >= limitOffset) {
      return startOffset;
    }
    for (int attempt = 0; attempt < MAX_READ_ATTEMPTS; attempt++) {
      long logStartOffset =
          requireNonNull(kafkaClients.fetchStartOffsets(List.of(partition)).get(partition));
      List<Long> baseOffsets = logFiles.listBaseOffsets(partition);
      if (!compacted
          && baseOffsets.stream().findFirst().orElse(0L) < Math.min(logStartOffset, limitOffset)) {
        // Records before the log start offset can't be read, but are still in a segment.
        return startOffset;
      }
      try {
        long firstResidue =
            readFirstResidue(
                partition, compacted, Math.max(startOffset, logStartOffset), limitOffset);
        // A fetch moves from one segment to the next without a lock, so it can skip the segments
        // that the log cleaner merges meanwhile.
        if (logFiles.hasSegments(partition, baseOffsets)) {
          return compacted || firstResidue == limitOffset ? firstResidue : startOffset;
        }
      } catch (OffsetOutOfRangeException deletedMeanwhile) {
        return startOffset;
      }
    }
    return startOffset;
  }

  /**
   * Waits briefly until the broker has deleted the segments and partitions that it has replaced.
   */
  boolean awaitFileDeletion(Collection<TopicPartition> partitions) {
    Set<TopicPartition> remaining = new HashSet<>(partitions);
    return Polling.waitUntil(
        () -> {
          remaining.removeIf(partition -> !logFiles.hasReplacedSegments(partition));
          return remaining.isEmpty() && !logFiles.hasDeletedPartitions();
        },
        FILE_DELETION_TIMEOUT,
        POLL_INTERVAL);
  }

  private long readFirstResidue(
      TopicPartition partition, boolean compacted, long startOffset, long endOffset) {
    try (KafkaConsumer<byte[], byte[]> consumer =
        kafkaClients.createConsumer(
            Map.of(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_uncommitted"))) {
      consumer.assign(List.of(partition));
      consumer.seek(partition, startOffset);
      AtomicLong firstResidue = new AtomicLong(endOffset);
      EndOffsetPoller.pollToEndOffsets(
          consumer,
          Map.of(partition, endOffset),
          () -> consumer.poll(POLL_INTERVAL),
          records -> {
            for (ConsumerRecord<byte[], byte[]> record : records) {
              if (compacted ? record.value() == null : !SegmentRoller.isRollRecord(record)) {
                firstResidue.accumulateAndGet(record.offset(), Math::min);
                consumer.seek(partition, endOffset);
                return;
              }
            }
          });
      return firstResidue.get();
    }
  }
}
