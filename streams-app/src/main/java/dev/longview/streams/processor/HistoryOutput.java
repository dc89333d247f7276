package dev.longview.streams.processor;

import dev.longview.storage.record.Provenance;
import dev.longview.streams.dedup.HistoryWriter;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;

/**
 * Forwards records to one partition of a history topic, through the topology's sink, in {@linkplain
 * RecordGroup groups}. An envelope has no key, so a compacted topic would reject it if a producer
 * other than {@link HistoryProducer} sent it.
 */
final class HistoryOutput implements HistoryWriter {
  /** Small enough that a group is still in the CPU cache when it is sent. */
  private static final int TARGET_GROUP_BYTES = 32 << 10;

  private final ProcessorContext<RecordDestination, byte[]> context;
  private final TopicPartition partition;
  private List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
  private int groupBytes;

  /** Records can share these, because {@link ProducerRecord} copies its headers. */
  private final Map<Provenance.Change, Headers> headersByChange =
      new EnumMap<>(Provenance.Change.class);

  HistoryOutput(
      ProcessorContext<RecordDestination, byte[]> context,
      TopicPartition partition,
      long version,
      long loadId) {
    this.context = context;
    this.partition = partition;
    for (Provenance.Change change : Provenance.Change.values()) {
      headersByChange.put(change, new Provenance(change, version, loadId).toHeaders());
    }
  }

  @Override
  public void write(Provenance.Change change, byte[] key, byte @Nullable [] value, long loadTime) {
    records.add(
        new ProducerRecord<>(
            partition.topic(),
            partition.partition(),
            loadTime,
            key,
            value,
            headersByChange.get(change)));
    groupBytes += key.length + (value == null ? 0 : value.length);
    if (groupBytes >= TARGET_GROUP_BYTES) {
      flush();
    }
  }

  @Override
  public void flush() {
    if (records.isEmpty()) {
      return;
    }
    RecordDestination destination =
        new RecordDestination(
            partition.topic(), RecordDestination.toPartitionSet(partition.partition()), null);
    Headers headers = new RecordGroup.Output(records).toHeaders();
    context.forward(
        new Record<>(destination, null, records.getLast().timestamp(), headers), NodeNames.HISTORY);
    records = new ArrayList<>();
    groupBytes = 0;
  }
}
