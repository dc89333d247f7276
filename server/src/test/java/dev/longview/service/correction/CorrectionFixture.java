package dev.longview.service.correction;

import static dev.longview.service.version.Commands.runForCsvLines;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.common.json.Json;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.service.Progress;
import dev.longview.service.version.Commands;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.storage.record.Provenance;
import dev.longview.streams.control.ControlMessage;
import dev.longview.testing.SharedHistoryFixture;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Base class of tests that load, modify and list rows of tables with the columns {@code id} and
 * {@code city}.
 */
abstract class CorrectionFixture extends SharedHistoryFixture {
  private long barrierId;

  CorrectionFixture(String... tables) {
    super(
        Stream.of(tables)
            .map("  %s: {columns: {id: long, city: string}, identity: [id]}\n"::formatted)
            .collect(Collectors.joining("", "zone: UTC\nversions: {keep: 100}\ntables:\n", "")));
  }

  WriteOperation loadRows(String table, String... csvLines) {
    return history.load(
        Stream.of(csvLines)
            .map(line -> line.split(",", -1))
            .map(cells -> Commands.createRow(history, table, Long.valueOf(cells[0]), cells[1]))
            .toList());
  }

  List<String> listRows(String table) {
    return runForCsvLines(history, "sql", "FROM " + table + " WHERE id > 0 ORDER BY ALL");
  }

  CorrectionService getService() {
    return history.getLongview().getCorrectionService();
  }

  List<UndoEffect> undoLoad(WriteOperation load) {
    return getService().undo(load.id(), Progress.NONE).value();
  }

  /** Produces a live event, and returns once the topology has processed it. */
  void sendLiveEvent(String table, long id, String city) {
    KafkaRuntime kafkaRuntime = history.getRuntime().getKafkaRuntime();
    KafkaClients kafkaClients = kafkaRuntime.getKafkaClients();
    String topic = kafkaClients.getTopics().getInputTopic(table);
    try (KafkaProducer<byte[], byte[]> producer = kafkaClients.createProducer()) {
      // A second event on the same partition acts as a barrier, because a duplicate event changes
      // no row that could be polled for.
      for (Map<String, Object> event :
          List.<Map<String, Object>>of(
              Map.of("id", id, "city", city), Map.of("id", --barrierId, "city", "barrier"))) {
        KafkaClients.await(
            producer.send(new ProducerRecord<>(topic, 0, null, Json.write(event).getBytes(UTF_8))));
      }
    }
    long deadlineNanos = System.nanoTime() + Duration.ofMinutes(2).toNanos();
    while (history.queryRows(table).stream()
        .noneMatch(row -> Long.valueOf(barrierId).equals(row.get("id")))) {
      assertThat(deadlineNanos - System.nanoTime()).as("time left for the live event").isPositive();
      LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
    }
    kafkaRuntime
        .getTopologyClient()
        .sendControlMessage(ControlMessage.createSync(Provenance.NO_LOAD));
  }

  /**
   * Returns a listener that runs {@code action} the {@code occurrence}-th time that a write
   * operation reports {@code step}.
   */
  static Progress runAtStep(String step, int occurrence, Runnable action) {
    AtomicInteger occurrenceCount = new AtomicInteger();
    return (name, done, total) -> {
      if (name.equals(step) && occurrenceCount.incrementAndGet() == occurrence) {
        action.run();
      }
    };
  }
}
