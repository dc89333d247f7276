package dev.longview.service.erasure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.longview.common.bytes.ByteOutput;
import dev.longview.common.json.Json;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.config.FileSource;
import dev.longview.runtime.maintenance.StorageMaintenance;
import dev.longview.schema.table.ProvisionalKey;
import dev.longview.schema.table.Row;
import dev.longview.server.scheduler.DirectoryPoller;
import dev.longview.source.file.ReadOptions;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.streams.policy.ErasureLog;
import dev.longview.streams.policy.SubjectNames;
import dev.longview.testing.DiskSearch;
import dev.longview.testing.Events;
import dev.longview.testing.Exports;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs on the embedded broker, with deletion delays reduced from days to seconds. */
class PhysicalDeletionTest {
  private static final String SETTINGS =
      """
      retention: 30 days
      service: {settle: 1 second}
      versions: {max_age: 1 second}
      topics: {partitions: 2, delete_within: 9 seconds, dead_letter_retention: 8 seconds}
      """;
  private static final long ERASED_ID = 0x1122334455L;
  private static final long EXPIRED_ID = 0x6677112233L;
  private static final long RETAINED_ID = 0x3344556677L;

  private static final String ERASED_KEY = "erased-person-q7x";
  private static final String ERASED_ADDRESS = "q7x.person@example.org";

  /** The key of an erased person who has only a provisional SubscriberID. */
  private static final String PROVISIONAL_KEY = "provisional-person-j4m";

  private static final long PROVISIONAL_ID = ProvisionalKey.computeSubscriberId(PROVISIONAL_KEY);

  private final PrintStream originalErr = System.err;
  private final String originalTempDirectory = System.getProperty("java.io.tmpdir");

  @TempDir Path directory;
  @TempDir Path tempDirectory;
  @TempDir Path inputDirectory;

  @BeforeEach
  void redirectLogAndTemporaryFiles() throws IOException {
    System.setErr(
        new PrintStream(Files.newOutputStream(directory.resolve("longview.log")), true, UTF_8));
    System.setProperty("java.io.tmpdir", tempDirectory.toString());
  }

  @AfterEach
  void restoreLogAndTemporaryFiles() {
    System.setProperty("java.io.tmpdir", originalTempDirectory);
    System.err.close();
    System.setErr(originalErr);
  }

  @Test
  void deletesErasedAndExpiredRowsFromEveryFile() throws IOException {
    Instant start = Events.START.plus(Duration.ofDays(20));
    Path dataDirectory = directory.resolve("longview-data");
    try (TestHistory history = new TestHistory(directory, SETTINGS).setClock(start)) {
      history.load(
          List.of(
              createOpen(ERASED_ID, "erased-person-q7x", 15),
              createOpen(EXPIRED_ID, "expired-person-z3k", 0),
              createOpen(RETAINED_ID, "kept-person-w9v", 15),
              createOpen(0, PROVISIONAL_KEY, 15),
              createKeylessOpen(),
              history
                  .createRow("subscribers")
                  .with("SubscriberID", ERASED_ID)
                  .with("SubscriberKey", ERASED_KEY)
                  .with("EmailAddress", ERASED_ADDRESS)));

      loadFilesThatNameErasedPerson(history);
      history.run("backup", inputDirectory.resolve("old-backup").toString()).expectStatus(0);
      assertThat(findErasedPerson(inputDirectory.resolve("old-backup")))
          .contains("ledger.jsonl", "tables/subscribers.parquet");
      assertThat(findErasedPersonInReadModel(history)).contains("model.ledger");
      Files.writeString(tempDirectory.resolve("longview-2147483646-1.tmp"), ERASED_KEY);
      assertThat(findErasedPerson(tempDirectory))
          .as("the copy that a killed process left")
          .hasSize(1);
      sendOpen(history, "{\"SubscriberKey\": \"erased-person-q7x\"}");
      await()
          .atMost(Duration.ofMinutes(2))
          .until(() ->
              history
                      .getRuntime()
                      .getKafkaRuntime()
                      .getTopologyClient()
                      .getStreams()
                      .getCountsByTable()
                      .get("opens")
                      .rejected()
                  == 1);
      history.restart(SETTINGS);
      assertThat(
              DiskSearch.findFilesContaining(dataDirectory, "erased-person-q7x".getBytes(UTF_8))
                  .toString())
          .contains(
              "history.opens",
              "history.subscribers",
              "changelog",
              "input.opens",
              "ledger",
              "state/",
              "read-model/");
      assertThat(DiskSearch.findFilesContaining(dataDirectory, encodeKeyBytes(PROVISIONAL_ID)))
          .isNotEmpty();

      history.setClock(start.plus(Duration.ofDays(15))).confirmClock();
      sendPartialRow(history, dataDirectory);
      history.run("erase", "ERASED-person-q7x", PROVISIONAL_KEY).expectStatus(0);
      assertThat(findErasedPersonInReadModel(history)).isEmpty();
      KafkaClients kafkaClients = history.getRuntime().getKafkaRuntime().getKafkaClients();
      TopicPartition partialRows =
          new TopicPartition(kafkaClients.getTopics().getPartialRowsTopic(), 0);
      Long partialRowsEndOffset =
          kafkaClients.fetchEndOffsets(List.of(partialRows)).get(partialRows);

      await()
          .atMost(Duration.ofMinutes(3))
          .pollInterval(Duration.ofMillis(250))
          .until(() -> {
            new StorageMaintenance(history.getRuntime(), () -> {}).runIfDue();
            return findDeletionTime(history).isPresent();
          });
      assertThat(kafkaClients.fetchStartOffsets(List.of(partialRows)).get(partialRows))
          .as("the start offset of partial-rows, with no write operation after the erasure")
          .isGreaterThanOrEqualTo(partialRowsEndOffset);
      assertThat(findTablesContaining(history, Long.toString(PROVISIONAL_ID))).isEmpty();
      assertThat(DiskSearch.findFilesContaining(dataDirectory, encodeKeyBytes(PROVISIONAL_ID)))
          .isEmpty();
      history.run("backup", "new-backup").expectStatus(0);
      assertThat(findErasedPerson(directory))
          .as("the data directory, the log and the new backup")
          .isEmpty();
      assertThat(findErasedPerson(tempDirectory)).isEmpty();
      assertThat(DiskSearch.findFilesContaining(dataDirectory, encodeKeyBytes(ERASED_ID)))
          .isEmpty();
      assertThat(directory.resolve("longview.log")).content().contains("as load");
      DirectoryPoller poller = createPoller(history);
      await()
          .alias("the watched file is not loaded again")
          .pollInSameThread()
          .during(Duration.ofMillis(1500))
          .until(() ->
              !poller.runOnce()
                  && history
                          .run("loads")
                          .out()
                          .lines()
                          .filter(line -> line.contains("pick-up"))
                          .count()
                      == 1);

      await()
          .atMost(Duration.ofMinutes(3))
          .pollDelay(Duration.ZERO)
          .pollInterval(Duration.ofSeconds(1))
          .untilAsserted(() -> {
            new StorageMaintenance(history.getRuntime(), () -> {}).runIfDue();
            assertPhysicallyDeleted(dataDirectory);
          });
      assertThat(history.queryRows("opens"))
          .extracting(row -> row.get("SubscriberID"))
          .containsExactly(RETAINED_ID);
    }
    assertPhysicallyDeleted(dataDirectory);
    assertThat(
            DiskSearch.findFilesContaining(dataDirectory, "kept-person-w9v".getBytes(UTF_8))
                .toString())
        .contains("history.opens", "read-model/");
    assertThat(
            DiskSearch.findFilesContaining(dataDirectory, encodeKeyBytes(RETAINED_ID)).toString())
        .contains("history.opens", "changelog", "state/");
  }

  /**
   * Leaves the person in a watched file's name, in the source of another person's dead letter, in a
   * mis-split row, and in the error of a refused load.
   */
  private void loadFilesThatNameErasedPerson(TestHistory history) throws IOException {
    String date = Events.START.plus(Duration.ofDays(15)).toString();
    Files.writeString(
        Files.createDirectory(inputDirectory.resolve("watched"))
            .resolve("Sent_" + ERASED_KEY + ".csv"),
        Exports.HEADER
            + Exports.formatLines(1, 50, LocalDate.parse(date.substring(0, 10)))
            + "x,1,1,2,other-person,%s\n".formatted(date)
            + "\"1,1,1,3,%s,%s\",1,1,4,m-4,%s\n".formatted(ERASED_KEY, ERASED_ADDRESS, date));
    await().pollInSameThread().until(createPoller(history)::runOnce);
    Path refusedFile =
        Files.writeString(inputDirectory.resolve(ERASED_ADDRESS + ".csv"), "a,b\n1,2\n");
    history.run("load", refusedFile.toString()).expectStatus(2);
  }

  /** Leaves the only link between the person's key and the keyless open in partial-rows. */
  private static void sendPartialRow(TestHistory history, Path dataDirectory) {
    Map<String, String> fields = new HashMap<>();
    createKeylessOpen()
        .with("SubscriberKey", ERASED_KEY)
        .with("Domain", null)
        .toMap()
        .forEach((column, value) -> fields.put(column, value.toString()));
    history.load(List.of());
    sendOpen(history, Json.write(fields));
    await()
        .atMost(Duration.ofMinutes(2))
        .until(() ->
            !findErasedPerson(dataDirectory.resolve("kafka/longview.partial-rows-0")).isEmpty());
  }

  private static Row createKeylessOpen() {
    return createOpen(ERASED_ID + 1, ERASED_KEY, 15)
        .with("SubscriberKey", null)
        .with("Domain", "example.org");
  }

  private static void sendOpen(TestHistory history, String json) {
    KafkaClients kafkaClients = history.getRuntime().getKafkaRuntime().getKafkaClients();
    try (KafkaProducer<byte[], byte[]> producer = kafkaClients.createProducer()) {
      KafkaClients.await(
          producer.send(
              new ProducerRecord<>(
                  kafkaClients.getTopics().getInputTopic("opens"), json.getBytes(UTF_8))));
    }
  }

  private DirectoryPoller createPoller(TestHistory history) {
    return new DirectoryPoller(
        history.getRuntime(),
        "watched",
        new FileSource(inputDirectory.resolve("watched"), null, ReadOptions.NONE));
  }

  private static Optional<Instant> findDeletionTime(TestHistory history) {
    ErasureLog log = new ErasureLog(history.getRuntime().getKafkaRuntime().getMetadataStore());
    return log.findDeletionTime(log.findRequests(SubjectNames.Kind.KEY, ERASED_KEY).getFirst());
  }

  private static Set<String> findErasedPerson(Path root) throws IOException {
    Set<String> files =
        new TreeSet<>(DiskSearch.findFilesContaining(root, ERASED_KEY.getBytes(UTF_8)));
    files.addAll(DiskSearch.findFilesContaining(root, ERASED_ADDRESS.getBytes(UTF_8)));
    return files;
  }

  private static List<String> findErasedPersonInReadModel(TestHistory history) {
    return Stream.of(ERASED_KEY, ERASED_ADDRESS)
        .flatMap(text -> findTablesContaining(history, text).stream())
        .toList();
  }

  /**
   * Queries each table of the read model, since a search of DuckDB's file misses compressed text.
   */
  private static List<String> findTablesContaining(TestHistory history, String text) {
    try (Snapshot snapshot = history.getRuntime().getReadModel().openSnapshot()) {
      return snapshot
          .queryList(
              "SELECT schema_name || '.' || table_name FROM duckdb_tables() WHERE NOT temporary",
              row -> row.getString(1))
          .stream()
          .filter(table ->
              snapshot.queryLong(
                      "SELECT count(*) FROM %s AS stored WHERE contains(stored::VARCHAR, '%s')"
                          .formatted(table, text))
                  > 0)
          .toList();
    }
  }

  private static void assertPhysicallyDeleted(Path dataDirectory) throws IOException {
    assertThat(DiskSearch.findFilesContaining(dataDirectory, "erased-person-q7x".getBytes(UTF_8)))
        .isEmpty();
    assertThat(DiskSearch.findFilesContaining(dataDirectory, "expired-person-z3k".getBytes(UTF_8)))
        .isEmpty();
    assertThat(DiskSearch.findFilesContaining(dataDirectory, encodeKeyBytes(ERASED_ID))).isEmpty();
    assertThat(DiskSearch.findFilesContaining(dataDirectory, encodeKeyBytes(EXPIRED_ID))).isEmpty();
  }

  private static Row createOpen(long subscriberId, String subscriberKey, int day) {
    return Events.createOpen(1, subscriberId, day * 86_400L)
        .toRow()
        .with("SubscriberKey", subscriberKey);
  }

  /**
   * Returns {@code subscriberId} as encoded in a key, without its tag byte, which a block may store
   * in the prefix shared with the adjacent key.
   */
  private static byte[] encodeKeyBytes(long subscriberId) {
    return new ByteOutput().writeBigEndian(subscriberId, 5).toByteArray();
  }
}
