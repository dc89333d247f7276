package dev.longview.streams.processor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.embedded.broker.EmbeddedBroker;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.Topics;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HistoryProducerTest {
  @Test
  void limitsUnacknowledgedRecordsAndReportsFailuresOfGroups(@TempDir Path directory) {
    try (EmbeddedBroker broker = EmbeddedBroker.start(directory);
        KafkaClients kafkaClients = new KafkaClients(broker.getClientSettings(), new Topics(""))) {
      KafkaClients.await(
          kafkaClients
              .getAdmin()
              .createTopics(
                  List.of(
                      new NewTopic("records", 1, (short) 1)
                          .configs(Map.of("max.message.bytes", "33554432"))))
              .all());
      // Only a flush sends the batch, because it neither fills nor expires.
      Map<String, Object> settings = new HashMap<>(broker.getClientSettings());
      settings.putAll(
          Map.of("transactional.id", "test", "batch.size", 24 << 20, "linger.ms", 60_000));
      ProducerRecord<byte[], byte[]> record = new ProducerRecord<>("records", 0, null, null);

      try (Producer<byte[], byte[]> producer =
          HistoryProducer.createClientSupplier(null).getProducer(settings)) {
        producer.initTransactions();
        producer.beginTransaction();
        Future<?> first = producer.send(record);
        for (long count = 1; count < HistoryProducer.MAX_UNACKNOWLEDGED_RECORDS; count++) {
          var _ = producer.send(record);
        }
        assertThat(first).isNotDone();

        Future<?> aboveLimit = producer.send(record);

        assertThat(first).isDone();
        assertThat(aboveLimit).isNotDone();
        producer.commitTransaction();

        assertReportsFailureInsideGroup(producer);
      }
    }
  }

  /** The second record of the group exceeds {@code max.request.size}. */
  private static void assertReportsFailureInsideGroup(Producer<byte[], byte[]> producer) {
    List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
    for (int valueBytes : List.of(1, 2 << 20, 1)) {
      records.add(new ProducerRecord<>("records", 0, null, new byte[valueBytes]));
    }
    ProducerRecord<byte[], byte[]> envelope =
        new ProducerRecord<>(
            "records", 0, (byte[]) null, null, new RecordGroup.Output(records).toHeaders());
    CompletableFuture<Exception> firstOutcome = new CompletableFuture<>();
    producer.beginTransaction();

    assertThat(producer.send(envelope, (_, failure) -> firstOutcome.complete(failure))).isDone();

    assertThat(firstOutcome)
        .isCompletedWithValueMatching(RecordTooLargeException.class::isInstance);
    assertThatThrownBy(producer::commitTransaction).isInstanceOf(KafkaException.class);
    producer.abortTransaction();
  }
}
