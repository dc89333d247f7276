package dev.longview.service.repair;

import dev.longview.common.errors.LongviewException;
import dev.longview.storage.kafka.KafkaClients;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** A producer whose {@link #close} throws unless Kafka has stored every record. */
final class CheckedProducer implements AutoCloseable {
  private final KafkaProducer<byte[], byte[]> producer;
  private final AtomicReference<@Nullable Exception> failure = new AtomicReference<>();

  CheckedProducer(KafkaClients kafkaClients) {
    producer = kafkaClients.createProducer();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The callback records any failure.
  void send(ProducerRecord<byte[], byte[]> record) {
    checkNoFailure();
    producer.send(record, (_, exception) -> failure.compareAndSet(null, exception));
  }

  private void checkNoFailure() {
    Exception cause = failure.get();
    if (cause != null) {
      throw new LongviewException(
          "Kafka refused a write: " + cause.getMessage() + "\nRun `longview repair` again.", cause);
    }
  }

  @Override
  public void close() {
    producer.close();
    checkNoFailure();
  }
}
