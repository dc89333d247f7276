package dev.longview.streams.processor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.interop.TestEnvironment;
import dev.longview.runtime.InputTopics;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.testing.Events;
import dev.longview.testing.SmallHeapService;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Starts the service on input topics that already contain records which decompress to more than its
 * heap can hold.
 */
@Tag("slow")
class OversizedInputTest {
  private static final int HEAP_MEGABYTES = 256;

  /** About the largest size that Snappy compresses into a batch of 8 MiB. */
  private static final int OVERSIZED_BYTES = 150_000_000;

  private static final byte[] EMPTY_KEY = new byte[0];
  private static final byte[] PADDING = new byte[500_000];

  private int eventCount;

  @Test
  void deadLettersOversizedRecordsAndStoresOthersOnce(@TempDir Path directory) throws IOException {
    try (TestHistory history = new TestHistory(directory, "")) {
      KafkaRuntime kafkaRuntime = history.getRuntime().getKafkaRuntime();
      KafkaClients kafkaClients = kafkaRuntime.getKafkaClients();
      String topic = kafkaClients.getTopics().getInputTopic("opens");
      byte[] oversized = new byte[OVERSIZED_BYTES];
      for (String codec : List.of("gzip", "snappy", "lz4", "zstd")) {
        sendBetweenEvents(
            kafkaClients, codec, List.of(new ProducerRecord<>(topic, 0, null, oversized)));
      }
      assertThat(new InputTopics(kafkaClients, kafkaRuntime.getMetadataStore()).computeLag())
          .containsEntry(topic, 12L);

      List<Header> oversizedHeader = List.of(new RecordHeader("h", oversized));
      List<Header> manyHeaders = Collections.nCopies(3_000_000, new RecordHeader("", null));
      sendBetweenEvents(
          kafkaClients, "zstd", List.of(new ProducerRecord<>(topic, 0, oversized, createEvent(0))));
      for (List<Header> headers : List.of(oversizedHeader, manyHeaders)) {
        sendBetweenEvents(
            kafkaClients,
            "zstd",
            List.of(new ProducerRecord<>(topic, 0, EMPTY_KEY, createEvent(0), headers)));
      }

      List<ProducerRecord<byte[], byte[]>> padded = new ArrayList<>();
      for (int index = 0; index < 600; index++) {
        padded.add(
            new ProducerRecord<>(
                topic,
                0,
                EMPTY_KEY,
                createEvent(++eventCount),
                List.of(new RecordHeader("padding", PADDING))));
      }
      sendBetweenEvents(kafkaClients, "zstd", padded);
    }

    try (SmallHeapService service = new SmallHeapService(directory, HEAP_MEGABYTES)) {
      String expected = "n,subscribers\n%d,%d\n".formatted(eventCount, eventCount);
      String sql = "SELECT count(*) AS n, count(DISTINCT SubscriberID) AS subscribers FROM opens";
      TestEnvironment.await()
          .failFast(service::assertAlive)
          .untilAsserted(() -> assertThat(service.runQuery(sql)).isEqualTo(expected));

      List<String> deadLetters = service.get("api/rejects?format=csv").lines().skip(1).toList();
      assertThat(deadLetters).hasSize(7);
      assertThat(deadLetters).filteredOn(line -> line.contains("the limit is 8 MiB")).hasSize(6);
      assertThat(deadLetters).filteredOn(line -> line.contains("has 3000000 headers")).hasSize(1);
      assertThat(service.get("metrics"))
          .doesNotContainPattern("outcome=\"duplicate\",table=\"opens\"} [1-9]");
    }
  }

  @Test
  void keepsIndexingAfterManyLargeInvalidRecords(@TempDir Path directory) throws IOException {
    try (TestHistory history = new TestHistory(directory, "")) {
      KafkaClients kafkaClients = history.getRuntime().getKafkaRuntime().getKafkaClients();
      ProducerRecord<byte[], byte[]> invalid =
          new ProducerRecord<>(
              kafkaClients.getTopics().getInputTopic("opens"),
              0,
              null,
              "\1".repeat(1_000_000).getBytes(UTF_8));
      sendBetweenEvents(kafkaClients, "zstd", Collections.nCopies(300, invalid));
    }

    try (SmallHeapService service = new SmallHeapService(directory, 2 * HEAP_MEGABYTES)) {
      TestEnvironment.await()
          .failFast(service::assertAlive)
          .until(() -> service.runQuery("SELECT count(*) AS n FROM opens").equals("n\n2\n"));

      TestEnvironment.await()
          .failFast(service::assertAlive)
          .until(() -> service.get("api/rejects?format=csv").lines().count() == 301);
    }
  }

  /** Sends {@code records} with a valid event before and after them, all in one batch. */
  private void sendBetweenEvents(
      KafkaClients kafkaClients, String codec, List<ProducerRecord<byte[], byte[]>> records) {
    Map<String, Object> producerConfig =
        Map.of(
            "compression.type", codec,
            "batch.size", 330_000_000,
            "max.request.size", 400_000_000,
            "buffer.memory", 400_000_000,
            "linger.ms", 60_000);
    String topic = records.getFirst().topic();
    try (KafkaProducer<byte[], byte[]> producer = kafkaClients.createProducer(producerConfig)) {
      List<Future<?>> results = new ArrayList<>();
      results.add(producer.send(new ProducerRecord<>(topic, 0, null, createEvent(++eventCount))));
      records.forEach(record -> results.add(producer.send(record)));
      results.add(producer.send(new ProducerRecord<>(topic, 0, null, createEvent(++eventCount))));
      producer.flush();
      results.forEach(KafkaClients::await);
    }
  }

  private static byte[] createEvent(int subscriber) {
    return Events.createOpen(1, subscriber + 1, 0).toJson().getBytes(UTF_8);
  }
}
