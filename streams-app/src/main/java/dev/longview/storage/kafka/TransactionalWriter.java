package dev.longview.storage.kafka;

import dev.longview.common.errors.LongviewException;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InvalidPidMappingException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.jspecify.annotations.Nullable;

/**
 * Writes lists of records atomically. A transaction is open only during {@link #write}, so it
 * blocks {@code read_committed} consumers no longer than that. Not thread-safe.
 */
public final class TransactionalWriter implements AutoCloseable {
  private final String transactionalId;
  private final KafkaProducer<byte[], byte[]> producer;

  /** Set once the producer is unusable. Initializing it again would fence its successor. */
  private @Nullable RuntimeException fatalFailure;

  /** Fences every earlier writer with {@code transactionalId}, and aborts its open transaction. */
  public TransactionalWriter(KafkaClients kafkaClients, String transactionalId) {
    this.transactionalId = transactionalId;
    producer = kafkaClients.createTransactionalProducer(transactionalId);
    try {
      producer.initTransactions();
    } catch (KafkaException e) {
      close();
      throw toLongviewException(e);
    }
  }

  /** Commits all of {@code records} or none. After a commit timeout, either may have happened. */
  @SuppressWarnings("FutureReturnValueIgnored") // The commit fails if any send has failed.
  public void write(List<ProducerRecord<byte[], byte[]>> records) {
    if (fatalFailure != null) {
      throw toLongviewException(fatalFailure);
    }
    try {
      producer.beginTransaction();
      for (ProducerRecord<byte[], byte[]> record : records) {
        producer.send(record);
      }
      producer.commitTransaction();
    } catch (KafkaException | IllegalStateException e) {
      abortAfter(e);
      throw toLongviewException(fatalFailure == null ? e : fatalFailure);
    }
  }

  private void abortAfter(RuntimeException failure) {
    if (isFenced(failure)) {
      fatalFailure = failure;
      return;
    }
    try {
      producer.abortTransaction();
    } catch (KafkaException | IllegalStateException e) {
      fatalFailure = isFenced(e) ? e : failure;
    }
  }

  private LongviewException toLongviewException(RuntimeException failure) {
    if (isFenced(failure)) {
      return new LongviewException(
          ("This process was paused or disconnected from Kafka for too long, and has lost the"
                  + " writer lock or its transaction (transactional.id %s). Kafka rejects its"
                  + " further writes. Run the command again to finish it.")
              .formatted(transactionalId),
          failure);
    }
    Throwable cause = failure;
    while (cause.getCause() != null) {
      cause = cause.getCause();
    }
    return new LongviewException(
        KafkaClients.formatFailure("A write to Kafka failed", cause), failure);
  }

  private static boolean isFenced(@Nullable Throwable failure) {
    return failure != null
        && (failure instanceof ProducerFencedException
            || failure instanceof InvalidProducerEpochException
            || failure instanceof InvalidPidMappingException
            || isFenced(failure.getCause()));
  }

  @Override
  public void close() {
    producer.close(Duration.ofSeconds(5));
  }
}
