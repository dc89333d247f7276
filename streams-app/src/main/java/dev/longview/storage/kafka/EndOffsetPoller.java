package dev.longview.storage.kafka;

import dev.longview.common.errors.LongviewException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/** Polls a consumer up to given end offsets. */
public final class EndOffsetPoller {
  private static final Duration NO_PROGRESS_TIMEOUT = Duration.ofMinutes(3);

  private EndOffsetPoller() {}

  /**
   * Passes each non-empty result of {@code poll} to {@code action}, until the position of {@code
   * consumer} has reached every one of {@code endOffsets}. The last result may include later
   * records.
   *
   * @return the number of records read
   * @throws LongviewException if no record arrives for {@code NO_PROGRESS_TIMEOUT}
   */
  public static long pollToEndOffsets(
      KafkaConsumer<byte[], byte[]> consumer,
      Map<TopicPartition, Long> endOffsets,
      Supplier<ConsumerRecords<byte[], byte[]>> poll,
      Consumer<ConsumerRecords<byte[], byte[]>> action) {
    Map<TopicPartition, Long> remaining = new HashMap<>(endOffsets);
    long recordCount = 0;
    long lastProgressNanos = System.nanoTime();
    while (true) {
      remaining.entrySet().removeIf(end -> consumer.position(end.getKey()) >= end.getValue());
      if (remaining.isEmpty()) {
        return recordCount;
      }
      ConsumerRecords<byte[], byte[]> records = poll.get();
      if (!records.isEmpty()) {
        recordCount += records.count();
        action.accept(records);
        lastProgressNanos = System.nanoTime();
      } else if (System.nanoTime() - lastProgressNanos > NO_PROGRESS_TIMEOUT.toNanos()) {
        throw new LongviewException(
            "Kafka has delivered nothing from %s for %d minutes. Check the brokers."
                .formatted(remaining.keySet(), NO_PROGRESS_TIMEOUT.toMinutes()));
      }
    }
  }
}
