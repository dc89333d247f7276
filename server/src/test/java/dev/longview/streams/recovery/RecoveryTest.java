package dev.longview.streams.recovery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.schema.table.Row;
import dev.longview.storage.batch.Operation;
import dev.longview.storage.batch.PackedRow;
import dev.longview.storage.batch.RowPacker;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.metadata.ChangelogIdentity;
import dev.longview.storage.metadata.Counts;
import dev.longview.storage.record.Provenance;
import dev.longview.testing.Events;
import dev.longview.testing.Events.Event;
import dev.longview.testing.SharedHistoryFixture;
import dev.longview.testing.TestHistory.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Headers;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Corrupts a real embedded history, and tests what {@code verify} reports and what is recovered
 * automatically.
 */
@Tag("slow")
class RecoveryTest extends SharedHistoryFixture {
  private static final List<Event> EVENTS = Events.generateRandom(new Random(10), 6000);

  RecoveryTest() {
    super("");
  }

  @BeforeAll
  void loadEvents() {
    history.load(listRows());
  }

  @Test
  void completesInterruptedRebuildOnNextCommand() {
    history.restart("");
    InterruptedRebuild.simulate(history.getRuntime());
    history.restart("");

    assertReplayChangesNothing();
  }

  @Test
  void rebuildsChangelogDeletedWhileTopologyIsRunning() {
    KafkaRuntime kafkaRuntime = history.getRuntime().getKafkaRuntime();
    kafkaRuntime.getTopologyClient();
    Optional<ChangelogIdentity> previousIdentity =
        ChangelogIdentity.of(kafkaRuntime.getMetadataStore());

    KafkaClients.await(
        kafkaRuntime
            .getKafkaClients()
            .getAdmin()
            .deleteTopics(List.of(kafkaRuntime.getKafkaClients().getTopics().getChangelogTopic()))
            .all());

    await()
        .atMost(Duration.ofMinutes(4))
        .until(
            () -> ChangelogIdentity.of(kafkaRuntime.getMetadataStore()),
            currentIdentity ->
                currentIdentity.isPresent() && !currentIdentity.equals(previousIdentity));
    assertReplayChangesNothing();
  }

  @Test
  void restoresRocksDbDirectoryThatCannotBeOpened() throws IOException {
    history.restart("");
    try (Stream<Path> files =
        Files.walk(history.getRuntime().getDataDirectory().getStateDirectory())) {
      Files.writeString(
          files
              .filter(file -> file.endsWith("1_2/rocksdb/state/CURRENT"))
              .findFirst()
              .orElseThrow(),
          "noise");
    }

    assertReplayChangesNothing();
  }

  @Test
  @Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void restoresStateWhenManifestWouldHangRocksDb() throws IOException {
    history.restart("");
    try (Stream<Path> files =
        Files.walk(history.getRuntime().getDataDirectory().getStateDirectory())) {
      Path manifest =
          files
              .filter(file -> file.toString().contains("1_1/rocksdb/state/MANIFEST-"))
              .findFirst()
              .orElseThrow();
      byte[] bytes = Files.readAllBytes(manifest);
      // Sets the type of the second record to one that is valid only in recycled logs.
      bytes[7 + bytes[4] + 6] = 8;
      Files.write(manifest, bytes);
    }

    assertReplayChangesNothing();
  }

  @Test
  void doesNotTreatCorruptStateBlockAsEmpty() throws IOException {
    List<Row> opens =
        IntStream.range(0, 40_000)
            .mapToObj(id -> Events.createOpen(9, 997L * (id + 1), 1).toRow())
            .toList();
    history.load(opens);
    Path state = history.getRuntime().getDataDirectory().getStateDirectory();
    history.restart("");
    try (Stream<Path> files = Files.walk(state)) {
      List<Path> largeFiles =
          files
              .filter(path -> path.toString().endsWith(".sst") && path.toFile().length() > 40_000)
              .toList();
      assertThat(largeFiles).isNotEmpty();
      for (Path file : largeFiles) {
        byte[] bytes = Files.readAllBytes(file);
        // Corrupts a data block, which RocksDB does not read when it opens the store.
        bytes[bytes.length / 4] ^= 0x55;
        Files.write(file, bytes);
      }
    }

    Counts replayed = history.load(opens).tables().get("opens");

    assertThat(replayed.duplicate()).isEqualTo(opens.size());
  }

  @Test
  void reportsEachDifferenceInVerifyAndFixesThemByRebuild() throws SQLException {
    history.load(
        List.of(
            Events.createOpen(1, 1, 1).toRow(),
            Events.createOpen(1, 2, 1).toRow(),
            Events.createOpen(1, 3, 1).toRow()));
    writeTombstone(Events.createOpen(1, 3, 1).toRow());
    history.restart("");
    Path databaseFile =
        history.getRuntime().getDataDirectory().getReadModelDirectory().resolve("history.duckdb");
    try (Connection connection = DriverManager.getConnection("jdbc:duckdb:" + databaseFile);
        Statement statement = connection.createStatement()) {
      statement.execute("DELETE FROM stored.opens WHERE SubscriberID = 1");
      statement.execute("UPDATE stored.opens SET Domain = 'x' WHERE SubscriberID = 2");
      statement.execute("DELETE FROM model.ledger WHERE key = 'load/1'");
    }

    Result verifyResult = history.run("verify", "--format", "csv").expectStatus(1);

    Instant eventTime = (Instant) Events.createOpen(1, 1, 1).toRow().toMap().get("EventDate");
    LocalDate day = LocalDate.ofInstant(eventTime, history.getRuntime().getSettings().zone());
    assertThat(verifyResult.out().lines().skip(1))
        .containsExactlyInAnyOrder(
            "ledger,load/1,the read model lacks it",
            "opens,%s,the read model has miscounted its events".formatted(day),
            "opens,JobID=1 ListID=12 BatchID=1 SubscriberID=1,the read model lacks it",
            "opens,JobID=1 ListID=12 BatchID=1 SubscriberID=2,the read model has other values for it",
            "opens,JobID=1 ListID=12 BatchID=1 SubscriberID=3,\"the state has it, and the history topic doesn't\"");
    assertThat(verifyResult.err()).contains("longview rebuild");
    history.run("rebuild").expectStatus(0);
    assertReplayChangesNothing();
  }

  @Test
  void rebuildsAndVerifiesTablesSpanningManyBatchesAndKeyRanges() {
    List<Row> wideRows =
        IntStream.range(0, 3000)
            .mapToObj(id ->
                history.createRow("jobs").with("JobID", id).with("EmailName", "x".repeat(8000)))
            .toList();
    List<Row> narrowRows =
        IntStream.range(0, 130_000)
            .mapToObj(id -> new Event("complaints", 5, 1, id, id, 0).toRow())
            .toList();
    history.load(Stream.concat(wideRows.stream(), narrowRows.stream()).toList());

    history.run("rebuild").expectStatus(0);

    JsonNode rowCounts =
        history.run("verify", "--format", "json").expectStatus(0).parseJson().get("rows");
    assertThat(rowCounts.get("jobs").asInt()).isEqualTo(3000);
    assertThat(rowCounts.get("complaints").asInt()).isEqualTo(130_000);

    writeTombstone(narrowRows.getFirst());
    writeTombstone(narrowRows.getLast());
    assertThat(history.run("verify", "--format", "csv").expectStatus(1).out().lines().skip(1))
        .hasSize(2)
        .allMatch(line -> line.contains("the state has it, and the history topic doesn't"));
    history.run("rebuild").expectStatus(0);
  }

  /** A tombstone that the topology did not write leaves {@code row} in the state store. */
  private void writeTombstone(Row row) {
    KafkaClients kafkaClients = history.getRuntime().getKafkaRuntime().getKafkaClients();
    PackedRow packed = new RowPacker(row.getTable()).packRemoval(Operation.DELETE, row);
    try (KafkaProducer<byte[], byte[]> producer = kafkaClients.createProducer()) {
      Headers headers = new Provenance(Provenance.Change.DELETE, 1, 0).toHeaders();
      KafkaClients.await(
          producer.send(
              new ProducerRecord<byte[], byte[]>(
                  kafkaClients.getTopics().getHistoryTopic(row.getTable().name()),
                  packed.computePartition(4),
                  packed.getHistoryKey(),
                  null,
                  headers)));
    }
  }

  private void assertReplayChangesNothing() {
    assertThat(history.load(listRows()).sumCounts().duplicate()).isEqualTo(EVENTS.size());
    history.run("verify").expectStatus(0);
  }

  private static List<Row> listRows() {
    return EVENTS.stream().map(Event::toRow).toList();
  }
}
