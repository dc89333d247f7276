package dev.longview.storage.kafka;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/**
 * Reads committed records of the given partitions, by default from the beginning, up to their end
 * offsets at the time of each call.
 */
public final class TopicReader implements AutoCloseable {
  private static final Duration POLL_TIMEOUT = Duration.ofMillis(20);

  private final KafkaClients kafkaClients;
  private final List<TopicPartition> partitions;
  private final KafkaConsumer<byte[], byte[]> consumer;

  public TopicReader(KafkaClients kafkaClients, List<TopicPartition> partitions) {
    this.kafkaClients = kafkaClients;
    this.partitions = partitions;
    consumer = kafkaClients.createConsumer();
    consumer.assign(partitions);
    consumer.seekToBeginning(partitions);
  }

  /** Creates a reader that starts at the current end offsets. */
  public static TopicReader fromEnd(KafkaClients kafkaClients, List<TopicPartition> partitions) {
    return from(kafkaClients, kafkaClients.fetchEndOffsets(partitions));
  }

  public static TopicReader from(KafkaClients kafkaClients, Map<TopicPartition, Long> offsets) {
    TopicReader reader = new TopicReader(kafkaClients, List.copyOf(offsets.keySet()));
    offsets.forEach(reader.consumer::seek);
    return reader;
  }

  public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
    return consumer.poll(timeout);
  }

  /**
   * Passes every record written since the last call to {@code action}, and returns their number.
   */
  public long readToEnd(Consumer<ConsumerRecord<byte[], byte[]>> action) {
    return EndOffsetPoller.pollToEndOffsets(
        consumer,
        kafkaClients.fetchEndOffsets(partitions),
        () -> poll(POLL_TIMEOUT),
        records -> records.forEach(action));
  }

  @Override
  public void close() {
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }
}
