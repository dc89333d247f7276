package dev.longview.streams.processor;

import dev.longview.internal.KafkaInternals;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/**
 * Consecutive records of one partition that pass through Kafka Streams as a single envelope record,
 * so that its queues, metrics and callbacks cost once for each group. The group is a header of the
 * envelope, and exists only in memory: {@link GroupingConsumer} creates the input envelopes, and
 * {@link HistoryProducer} sends the content of the output envelopes.
 */
public sealed interface RecordGroup extends Header {
  String HEADER_KEY = "longview.group";

  /** Records that the stream thread has consumed. */
  record Input(List<ConsumerRecord<byte[], byte[]>> records) implements RecordGroup {}

  /** Records to produce. The list is mutable, and not empty until it has been sent. */
  record Output(List<ProducerRecord<byte[], byte[]>> records) implements RecordGroup {}

  /**
   * Returns the group in {@code headers}, or null if they are not an envelope's. A deserialized
   * header is never a group, whatever its key.
   */
  static @Nullable RecordGroup find(Headers headers) {
    return headers.lastHeader(HEADER_KEY) instanceof RecordGroup group ? group : null;
  }

  /** Creates the headers of this group's envelope. */
  default Headers toHeaders() {
    return KafkaInternals.createHeaders().add(this);
  }

  @Override
  default String key() {
    return HEADER_KEY;
  }

  @Override
  default byte @Nullable [] value() {
    return null;
  }
}
