package dev.longview.streams.processor;

import dev.longview.internal.BoundedConsumer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;

/**
 * A stream thread's consumer, which returns one envelope for each {@link RecordGroup}.
 *
 * <p>An envelope has the offset of its first record. Streams commits the offset of the first
 * unprocessed envelope, or the consumer's position if there is none, so it never commits an offset
 * beyond an unprocessed record.
 */
final class GroupingConsumer extends BoundedConsumer {
  /**
   * A group ends at this size, because Streams neither punctuates nor commits within one. A full
   * batch of the keyed topic is larger, so it ends its group.
   */
  static final int TARGET_GROUP_BYTES = 64 << 10;

  /** The approximate heap size of a record without its key and value. */
  private static final int RECORD_OVERHEAD_BYTES = 150;

  GroupingConsumer(Map<String, Object> settings) {
    super(settings, _ -> true);
  }

  @Override
  public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
    ConsumerRecords<byte[], byte[]> records = super.poll(timeout);
    Map<TopicPartition, List<ConsumerRecord<byte[], byte[]>>> envelopes = new HashMap<>();
    for (TopicPartition partition : records.partitions()) {
      envelopes.put(partition, createEnvelopes(records.records(partition)));
    }
    return new ConsumerRecords<>(envelopes, records.nextOffsets());
  }

  /** Splits {@code records}, which are consecutive records of one partition, into groups. */
  static List<ConsumerRecord<byte[], byte[]>> createEnvelopes(
      List<ConsumerRecord<byte[], byte[]>> records) {
    List<ConsumerRecord<byte[], byte[]>> envelopes = new ArrayList<>();
    for (int from = 0, to = 0; from < records.size(); from = to) {
      int groupBytes = 0;
      while (to < records.size() && groupBytes < TARGET_GROUP_BYTES) {
        ConsumerRecord<byte[], byte[]> record = records.get(to++);
        groupBytes +=
            RECORD_OVERHEAD_BYTES + record.serializedKeySize() + record.serializedValueSize();
      }
      envelopes.add(createEnvelope(records.subList(from, to), groupBytes));
    }
    return envelopes;
  }

  private static ConsumerRecord<byte[], byte[]> createEnvelope(
      List<ConsumerRecord<byte[], byte[]>> group, int groupBytes) {
    ConsumerRecord<byte[], byte[]> first = group.getFirst();
    return new ConsumerRecord<>(
        first.topic(),
        first.partition(),
        first.offset(),
        first.timestamp(),
        first.timestampType(),
        /* serializedKeySize= */ 0,
        /* serializedValueSize= */ groupBytes,
        /* key= */ null,
        /* value= */ null,
        new RecordGroup.Input(List.copyOf(group)).toHeaders(),
        first.leaderEpoch());
  }
}
