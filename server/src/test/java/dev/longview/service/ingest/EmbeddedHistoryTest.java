package dev.longview.service.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.service.Progress;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.metadata.Counts;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.Events;
import dev.longview.testing.Events.Event;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Future;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests the complete pipeline on the embedded broker, with four partitions. */
class EmbeddedHistoryTest {
  @TempDir static Path directory;
  private static TestHistory history;
  private static final List<Event> delivered = new ArrayList<>();

  @BeforeAll
  static void openHistory() {
    history = new TestHistory(directory, "");
  }

  @AfterAll
  static void closeHistory() {
    history.close();
  }

  @Test
  void matchesModelForAnyOrderBatchingAndDuplicationAcrossRestart() {
    Random random = new Random(20270102);
    List<List<Event>> deliveries =
        Events.splitIntoDeliveries(Events.generateRandom(random, 20_000), random, 8);
    for (int index = 0; index < deliveries.size(); index++) {
      if (index % 2 == 0) {
        produceEvents(deliveries.get(index), random);
      } else {
        loadEvents(deliveries.get(index));
      }
      if (index == 4) {
        history.restart("");
      }
    }

    await()
        .atMost(Duration.ofMinutes(3))
        .untilAsserted(() -> Events.assertHistory(delivered, history::queryRows));
  }

  @Test
  void writesNoHistoryRecordOnReplayedLoad() {
    List<Event> events = Events.generateRandom(new Random(1), 5000);
    WriteOperation first = loadEvents(events);
    Map<TopicPartition, Long> endOffsets = history.getHistoryEndOffsets();

    WriteOperation replay = loadEvents(events);

    assertThat(history.getHistoryEndOffsets()).isEqualTo(endOffsets);
    assertThat(first.sumCounts().countRowsRead()).isEqualTo(5000);
    assertThat(first.sumCounts().inserted()).isPositive();
    assertThat(replay.sumCounts()).isEqualTo(new Counts(0, 0, 5000, 0, 0, 0, 0));
    assertThat(replay.version()).isEqualTo(first.version() + 1);
  }

  @Test
  void recordsRefusedLoadWithoutSendingRows() {
    loadEvents(List.of());
    Map<TopicPartition, Long> endOffsets = history.getHistoryEndOffsets();

    assertThatThrownBy(() ->
            new Loader(history.getRuntime(), Progress.NONE)
                .run(
                    "load",
                    writer -> {
                      writer.accept(Events.createOpen(1, 1, 1).toRow());
                      throw new InvalidInputException("The last line is cut off.");
                    }))
        .hasMessage("The last line is cut off.");

    List<WriteOperation> loads =
        WriteOperation.listAll(history.getRuntime().getReadModel().getMetadataStore());
    assertThat(loads.getLast().outcome()).isEqualTo(WriteOperation.Outcome.REFUSED);
    loadEvents(List.of());
    assertThat(history.getHistoryEndOffsets()).isEqualTo(endOffsets);
  }

  @Test
  void fsyncsRowsBeforeLoadSucceeds() throws IOException {
    loadEvents(List.of());
    Path recordingFile = directory.resolve("syncs.jfr");
    try (Recording recording = new Recording()) {
      recording.enable("jdk.FileForce").withoutThreshold().withoutStackTrace();
      recording.enable("jdk.FileWrite").withoutThreshold().withoutStackTrace();
      recording.start();
      loadEvents(Events.generateRandom(new Random(2), 300));
      recording.stop();
      recording.dump(recordingFile);
    }

    Map<String, String> lastOperations = new HashMap<>();
    RecordingFile.readAllEvents(recordingFile).stream()
        .filter(event -> String.valueOf(event.getString("path")).matches(".*history\\..*\\.log"))
        .sorted(Comparator.comparing(event -> event.getEndTime()))
        .forEach(
            event -> lastOperations.put(event.getString("path"), event.getEventType().getName()));
    assertThat(lastOperations.values()).hasSizeGreaterThan(4).containsOnly("jdk.FileForce");
  }

  @Test
  void restrictsDataDirectoryToOwner() throws IOException {
    history.getRuntime().getKafkaRuntime();
    assertThat(Files.getPosixFilePermissions(directory.resolve("longview-data")))
        .isEqualTo(PosixFilePermissions.fromString("rwx------"));
  }

  private static WriteOperation loadEvents(List<Event> events) {
    delivered.addAll(events);
    return history.load(events.stream().map(Event::toRow).toList());
  }

  /**
   * Produces {@code events} with random keys, random partitions and a record timestamp of 1 ms
   * after the epoch.
   */
  private static void produceEvents(List<Event> events, Random random) {
    delivered.addAll(events);
    KafkaClients kafkaClients = history.getRuntime().getKafkaRuntime().getKafkaClients();
    List<Future<?>> writes = new ArrayList<>();
    try (KafkaProducer<byte[], byte[]> producer = kafkaClients.createProducer()) {
      for (Event event : events) {
        byte[] key = {(byte) random.nextInt()};
        String topic = kafkaClients.getTopics().getInputTopic(event.table());
        writes.add(
            producer.send(
                new ProducerRecord<>(
                    topic, random.nextInt(4), 1L, key, event.toJson().getBytes(UTF_8))));
      }
    }
    writes.forEach(KafkaClients::await);
  }
}
