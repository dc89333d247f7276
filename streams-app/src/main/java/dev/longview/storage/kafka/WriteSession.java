package dev.longview.storage.kafka;

import static java.util.Objects.requireNonNull;

import dev.longview.common.errors.LongviewException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * The sends of one operation. After one has failed, every later call on this session throws, and no
 * other session is affected. Only one thread may use it.
 *
 * <p>With a fenced writer, records are buffered and committed in short transactions. One
 * transaction for a whole load would block the topology, live events included, until it ended.
 */
public final class WriteSession {
  private static final int MAX_BUFFERED_BYTES = 8 << 20;
  private static final int RECORD_OVERHEAD_BYTES = 200;

  private final @Nullable TransactionalWriter fencedWriter;
  private final AtomicReference<@Nullable Exception> sendFailure = new AtomicReference<>();
  private final List<ProducerRecord<byte[], byte[]>> buffer = new ArrayList<>();
  private long bufferedBytes;

  /**
   * With a null {@code fencedWriter}, records are sent through the {@code sharedProducer} argument
   * of each call.
   */
  public WriteSession(@Nullable TransactionalWriter fencedWriter) {
    this.fencedWriter = fencedWriter;
  }

  /** The writer that the next holder of the writer lock fences. Empty in embedded mode. */
  public Optional<TransactionalWriter> getFencedWriter() {
    return Optional.ofNullable(fencedWriter);
  }

  /** Queues {@code record}. It is durable only after {@link #flush}. */
  @SuppressWarnings("FutureReturnValueIgnored") // The callback records any failure.
  public void send(ProducerRecord<byte[], byte[]> record, Producer<byte[], byte[]> sharedProducer) {
    throwIfFailed();
    if (fencedWriter == null) {
      sharedProducer.send(record, (_, failure) -> sendFailure.compareAndSet(null, failure));
      return;
    }
    buffer.add(record);
    bufferedBytes += RECORD_OVERHEAD_BYTES + (record.value() == null ? 0 : record.value().length);
    if (bufferedBytes >= MAX_BUFFERED_BYTES) {
      flush(sharedProducer);
    }
  }

  /** Returns once every record sent so far is durable, and throws otherwise. */
  public void flush(Producer<byte[], byte[]> sharedProducer) {
    if (fencedWriter == null) {
      sharedProducer.flush();
    } else if (!buffer.isEmpty()) {
      try {
        fencedWriter.write(buffer);
      } catch (LongviewException e) {
        sendFailure.set(e);
      }
      buffer.clear();
      bufferedBytes = 0;
    }
    throwIfFailed();
  }

  private void throwIfFailed() {
    Exception failure = sendFailure.get();
    if (failure != null) {
      throw failure instanceof LongviewException
          ? new LongviewException(requireNonNull(failure.getMessage()), failure)
          : new LongviewException(
              KafkaClients.formatFailure("A write to Kafka failed", failure), failure);
    }
  }
}
