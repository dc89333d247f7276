package dev.longview.storage.kafka;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * A transactional producer that writes a record for each consumer offset that a transaction
 * changes.
 *
 * <p>Streams commits unchanged offsets after every punctuation. A transaction that has neither a
 * record nor a changed offset is therefore left empty, and the producer completes it without a
 * request. A transaction's records must be sent before its offsets.
 */
public class OffsetMirroringProducer extends UniqueIdProducer {
  /** Creates the record that stores one offset. */
  public interface Encoder {
    ProducerRecord<byte[], byte[]> encodeOffset(TopicPartition partition, long offset);
  }

  /** Keeps the transactional id from expiring, which would make Streams restore its state. */
  private static final Duration MAX_IDLE_DURATION = Duration.ofHours(1);

  private final @Nullable Encoder encoder;
  private final Map<TopicPartition, OffsetAndMetadata> committedOffsets = new HashMap<>();
  private final Map<TopicPartition, OffsetAndMetadata> pendingOffsets = new HashMap<>();
  private boolean hasSentRecords;
  private long lastOffsetRequestNanos;

  /** With a null {@code encoder}, it writes no such records. */
  protected OffsetMirroringProducer(Map<String, Object> settings, @Nullable Encoder encoder) {
    super(settings);
    this.encoder = encoder;
  }

  @Override
  public void beginTransaction() {
    super.beginTransaction();
    pendingOffsets.clear();
    hasSentRecords = false;
  }

  @Override
  public Future<RecordMetadata> send(
      ProducerRecord<byte[], byte[]> record, @Nullable Callback callback) {
    hasSentRecords = true;
    return super.send(record, callback);
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // The commit fails if any send has failed.
  public void sendOffsetsToTransaction(
      Map<TopicPartition, OffsetAndMetadata> offsets, ConsumerGroupMetadata group) {
    // A transaction with records needs even unchanged offsets, since their request fences a zombie.
    if (!hasSentRecords
        && committedOffsets.entrySet().containsAll(offsets.entrySet())
        && System.nanoTime() - lastOffsetRequestNanos < MAX_IDLE_DURATION.toNanos()) {
      return;
    }
    super.sendOffsetsToTransaction(offsets, group);
    lastOffsetRequestNanos = System.nanoTime();
    pendingOffsets.putAll(offsets);
    if (encoder == null) {
      return;
    }
    for (Map.Entry<TopicPartition, OffsetAndMetadata> entry : offsets.entrySet()) {
      long offset = entry.getValue().offset();
      OffsetAndMetadata committed = committedOffsets.get(entry.getKey());
      if (committed == null || committed.offset() != offset) {
        send(encoder.encodeOffset(entry.getKey(), offset));
      }
    }
  }

  @Override
  public void commitTransaction() {
    super.commitTransaction();
    committedOffsets.putAll(pendingOffsets);
  }
}
