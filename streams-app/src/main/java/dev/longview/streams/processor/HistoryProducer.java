package dev.longview.streams.processor;

import dev.longview.internal.CommitHook;
import dev.longview.storage.kafka.OffsetMirroringProducer;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.avro.io.Encoder;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.streams.KafkaClientSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A stream thread's producer. It sends the records of each {@link RecordGroup}, limits the number
 * of unacknowledged records, and refuses to commit the offsets of input that a processor still
 * buffers.
 */
public final class HistoryProducer extends OffsetMirroringProducer {
  /**
   * The producer retains a few hundred bytes of heap for each record until the broker acknowledges
   * it. {@code buffer.memory} counts only compressed bytes, so it admits millions of records while
   * a broker stalls. This limit keeps them under an eighth of the heap.
   */
  static final long MAX_UNACKNOWLEDGED_RECORDS =
      Math.min(1_000_000, Runtime.getRuntime().maxMemory() / 4096);

  private final AtomicLong unacknowledgedCount = new AtomicLong();

  private HistoryProducer(Map<String, Object> settings, @Nullable Encoder offsetEncoder) {
    super(settings, offsetEncoder);
  }

  /** Creates the supplier of all the clients with which Kafka Streams must run the topology. */
  public static KafkaClientSupplier createClientSupplier(@Nullable Encoder offsetEncoder) {
    return new KafkaClientSupplier() {
      @Override
      public Producer<byte[], byte[]> getProducer(Map<String, Object> settings) {
        return new HistoryProducer(settings, offsetEncoder);
      }

      @Override
      public Consumer<byte[], byte[]> getConsumer(Map<String, Object> settings) {
        return new GroupingConsumer(settings);
      }

      @Override
      public Consumer<byte[], byte[]> getRestoreConsumer(Map<String, Object> settings) {
        return new KafkaConsumer<>(
            settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
      }

      @Override
      public Consumer<byte[], byte[]> getGlobalConsumer(Map<String, Object> settings) {
        return getRestoreConsumer(settings);
      }

      @Override
      public Admin getAdmin(Map<String, Object> settings) {
        return Admin.create(settings);
      }
    };
  }

  /**
   * Sends {@code record}, or the content of its group if it is an envelope. {@code callback} then
   * receives every failure in the group, and the acknowledgement of its last record. A failure
   * makes the transaction abort, so the rest of the group is not sent: each send could block until
   * its timeout.
   */
  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // onFailure reports the failures.
  public Future<RecordMetadata> send(
      ProducerRecord<byte[], byte[]> record, @Nullable Callback callback) {
    if (!(RecordGroup.find(record.headers()) instanceof RecordGroup.Output(var records))) {
      return super.send(record, trackRecords(1, callback));
    }
    Callback onCompletion = trackRecords(records.size(), callback);
    CompletableFuture<RecordMetadata> failedSend = new CompletableFuture<>();
    Callback onFailure =
        (metadata, failure) -> {
          if (failure != null) {
            if (callback != null) {
              callback.onCompletion(metadata, failure);
            }
            failedSend.completeExceptionally(failure);
          }
        };
    ProducerRecord<byte[], byte[]> lastRecord = records.removeLast();
    for (ProducerRecord<byte[], byte[]> member : records) {
      super.send(member, onFailure);
      if (failedSend.isDone()) {
        return failedSend;
      }
    }
    // Streams retains the envelope until the acknowledgement.
    records.clear();
    return super.send(lastRecord, onCompletion);
  }

  /**
   * Counts {@code recordCount} records of one partition as unacknowledged, after a flush if the
   * count is at its limit. Returns the callback for the last of them, which also calls {@code
   * callback}.
   */
  private Callback trackRecords(int recordCount, @Nullable Callback callback) {
    if (unacknowledgedCount.get() >= MAX_UNACKNOWLEDGED_RECORDS) {
      flush();
    }
    unacknowledgedCount.addAndGet(recordCount);
    return (metadata, failure) -> {
      unacknowledgedCount.addAndGet(-recordCount);
      if (callback != null) {
        callback.onCompletion(metadata, failure);
      }
    };
  }

  @Override
  public void sendOffsetsToTransaction(
      Map<TopicPartition, OffsetAndMetadata> offsets, ConsumerGroupMetadata group) {
    CommitHook.checkFlushed(offsets.keySet());
    super.sendOffsetsToTransaction(offsets, group);
  }
}
