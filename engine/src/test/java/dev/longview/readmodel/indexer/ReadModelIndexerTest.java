package dev.longview.readmodel.indexer;

import static dev.longview.schema.table.BuiltInTables.OPENS;
import static dev.longview.storage.record.Provenance.Change.DELETE;
import static dev.longview.storage.record.Provenance.Change.ERASE;
import static dev.longview.storage.record.Provenance.Change.INSERT;
import static dev.longview.storage.record.Provenance.Change.UPDATE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.longview.config.SettingsFile;
import dev.longview.embedded.broker.EmbeddedBroker;
import dev.longview.readmodel.DirectHistoryWriter;
import dev.longview.readmodel.ReadModel;
import dev.longview.readmodel.ReadModelProperty;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.StoredRow;
import dev.longview.schema.table.Rejection;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.MetadataType;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.Version;
import dev.longview.storage.record.DamagedHistoryException;
import dev.longview.storage.record.DeadLetter;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReadModelIndexerTest {
  private static final ZoneId ZONE = ZoneOffset.ofHours(-6);
  private static final TableDefinition NOTES = defineNotesTable("id: long, note: string");

  private static EmbeddedBroker broker;

  @TempDir Path directory;
  private DirectHistoryWriter history;
  private ReadModel model;
  private ReadModelIndexer indexer;

  @BeforeAll
  static void startBroker(@TempDir Path logDirectory) {
    broker = EmbeddedBroker.start(logDirectory);
  }

  @AfterAll
  static void stopBroker() {
    broker.close();
  }

  @BeforeEach
  void openHistoryAndModel() {
    history = new DirectHistoryWriter(broker);
    openModel();
  }

  @AfterEach
  void closeHistoryAndModel() {
    closeModel();
    history.close();
  }

  @Test
  void roundTripsEveryColumnType() {
    TableDefinition table =
        defineNotesTable(
            "id: long, s: string, m: decimal(2), d: double, b: boolean, day: date, at: timestamp");
    Row full =
        new Row(table)
            .with("id", -1L)
            .with("s", "Zoë, who wrote more than twelve bytes")
            .with("m", new BigDecimal("-12.50"))
            .with("d", 0.1)
            .with("b", true)
            .with("day", LocalDate.of(1969, 7, 20))
            .with("at", Instant.parse("2026-03-08T08:30:00.123Z"));
    Row empty = new Row(table).with("id", 2L);
    history.defineTable(table);
    history.writeRecord(INSERT, 1, full);
    history.writeRecord(INSERT, 1, empty);
    commitVersionAndCatchUp(1);

    List<Map<String, Object>> rows = new ArrayList<>();
    model.read(snapshot ->
        snapshot.forEachRevision(
            table,
            Revisions.CURRENT,
            "id IN (SELECT unnest(?)) AND _loaded_at = ?",
            stored -> rows.add(stored.row().toMap()),
            List.of(-1L, 2L),
            DirectHistoryWriter.LOADED_AT));

    assertThat(rows).containsExactlyInAnyOrder(full.toMap(), empty.toMap());
    assertThat(queryStrings("SELECT \"at\"::VARCHAR FROM notes WHERE id = -1"))
        .containsExactly("2026-03-08 02:30:00.123-06");
    assertThat(indexer.computeLag()).isZero();
  }

  @Test
  void storesTextOfEveryLengthWithoutTruncation() {
    history.defineTable(NOTES);
    Random random = new Random(7);
    Map<Long, String> written = new HashMap<>();
    // The rows span several DuckDB vectors, with nulls at indexes where an earlier vector had long
    // text.
    for (long id = 0; id < 7000; id++) {
      String text = (id + "é-abcdefghijklmnopqrstuvwxyz").substring(0, random.nextInt(28));
      history.writeRecord(INSERT, 1, createNote(id, text));
      if (!text.isEmpty()) {
        written.put(id, text);
      }
    }
    commitVersionAndCatchUp(1);

    Map<Long, String> stored = new HashMap<>();
    model.read(snapshot ->
        snapshot.forEach(
            "SELECT id, note FROM notes WHERE note IS NOT NULL",
            row -> stored.put(row.getLong(1), row.getString(2))));
    assertThat(stored).isEqualTo(written);
    assertThat(queryStrings("SELECT count(DISTINCT note) FROM notes"))
        .containsExactly(Long.toString(written.values().stream().distinct().count()));
  }

  @Test
  void returnsSameVersionsRegardlessOfBatching() {
    history.defineTable(NOTES);
    Random random = new Random(5);
    Map<Long, String> currentRows = new HashMap<>();
    List<Map<Long, String>> versions = new ArrayList<>();
    for (int version = 1; version <= 6; version++) {
      for (int step = 0; step < 60; step++) {
        long id = random.nextInt(25);
        int choice = random.nextInt(12);
        String text = "v" + version + "s" + step;
        if (choice == 0) {
          history.writeRecord(ERASE, version, createNote(id, text));
          currentRows.remove(id);
          versions.forEach(earlier -> earlier.remove(id));
        } else if (choice < 3) {
          currentRows.remove(id);
          history.writeRecord(DELETE, version, createNote(id, text));
        } else {
          history.writeRecord(
              currentRows.put(id, text) == null ? INSERT : UPDATE, version, createNote(id, text));
        }
      }
      commitVersionAndCatchUp(version);
      versions.add(new HashMap<>(currentRows));
    }

    for (boolean rebuilt : new boolean[] {false, true}) {
      if (rebuilt) {
        closeModel();
        ReadModel.delete(directory.resolve("model"));
        openModel();
      }
      for (int version = 1; version <= versions.size(); version++) {
        assertThat(queryNotes(Revisions.ofVersion(version))).isEqualTo(versions.get(version - 1));
      }
      assertThat(queryNotes(Revisions.CURRENT)).isEqualTo(currentRows);
    }
  }

  @Test
  void rebuildsCorrectlyWhenTombstonesWereCompacted() {
    closeModel();
    history.defineTable(NOTES);
    for (long id = 1; id <= 2; id++) {
      history.writeRecord(INSERT, 1, createNote(id, "deleted long ago"));
      history.writeRecord(INSERT, 3, createNote(id, "inserted again"));
    }
    history.commitVersion(3);
    history.writeRecord(UPDATE, 4, createNote(2, "updated"));
    history.commitVersion(4);
    ReadModel.delete(directory.resolve("model"));
    openModel();

    assertThat(queryNotes(Revisions.ofVersion(3)))
        .isEqualTo(Map.of(1L, "inserted again", 2L, "inserted again"));
    assertThat(queryNotes(Revisions.CURRENT))
        .isEqualTo(Map.of(1L, "inserted again", 2L, "updated"));
  }

  @Test
  void maintainsDailyEventCountsForEveryChangeType() {
    history.defineTable(OPENS);
    Random random = new Random(11);
    Map<Long, Instant> eventTimesById = new HashMap<>();
    // Enough changes to enough 15-minute buckets that the stored counts are aggregated during the
    // test.
    for (int version = 1; version <= 14; version++) {
      for (int step = 0; step < 3000; step++) {
        long id = 1L + random.nextInt(1500);
        Instant eventTime =
            Instant.parse("2026-03-01T00:00:00Z").plusSeconds(random.nextInt(2_000_000));
        int choice = random.nextInt(6);
        if (choice > 1) {
          history.writeRecord(
              eventTimesById.put(id, eventTime) == null ? INSERT : UPDATE,
              version,
              createOpen(id, eventTime));
        } else if (eventTimesById.remove(id) != null) {
          history.writeRecord(choice == 0 ? DELETE : ERASE, version, createOpen(id, eventTime));
        }
      }
      commitVersionAndCatchUp(version);

      assertThat(countOpensByDay())
          .isEqualTo(
              eventTimesById.values().stream()
                  .collect(
                      groupingBy(eventTime -> LocalDate.ofInstant(eventTime, ZONE), counting())));
    }
    assertThat(queryStrings("SELECT count(*) < 15000 FROM model.time_counts"))
        .containsExactly("true");
  }

  @Test
  void excludesSupersededEventFromCountsOnRebuild() {
    closeModel();
    history.defineTable(OPENS);
    history.writeRecord(INSERT, 1, createOpen(1, Instant.parse("2026-03-01T12:00:00Z")));
    history.writeRecord(INSERT, 3, createOpen(1, Instant.parse("2026-03-03T05:59:59Z")));
    history.commitVersion(3);
    ReadModel.delete(directory.resolve("model"));
    openModel();

    assertThat(countOpensByDay()).isEqualTo(Map.of(LocalDate.of(2026, 3, 2), 1L));
  }

  @Test
  void neverExposesVersionBeforeItsRows() throws Exception {
    history.defineTable(NOTES);
    indexer.catchUp();
    CompletableFuture<Void> writer =
        CompletableFuture.runAsync(() -> {
          for (int version = 1; version <= 8; version++) {
            for (int id = 0; id < 200; id++) {
              history.writeRecord(INSERT, version, createNote(version * 1000L + id, "x"));
            }
            history.commitVersion(version);
          }
        });

    for (long visibleVersion = 0; visibleVersion < 8 && !writer.isCompletedExceptionally(); ) {
      try (Snapshot snapshot = model.openSnapshot()) {
        visibleVersion =
            Version.findCurrent(snapshot.getMetadataStore()).map(Version::number).orElse(0L);
        assertThat(
                snapshot.queryLong(
                    "SELECT count(*) FROM stored.notes WHERE _version <= ?", visibleVersion))
            .isEqualTo(visibleVersion * 200);
      }
    }
    writer.get();
  }

  @Test
  void storesMultiBatchBacklogInOrderAndRestoresThreadCount() {
    String threadsQuery = "SELECT current_setting('threads')::VARCHAR";
    List<String> initialThreads = queryStrings(threadsQuery);
    closeModel();
    history.defineTable(NOTES);
    String padding = " ".repeat(200_000);
    for (int step = 0; step < 600; step++) {
      history.writeRecord(step < 100 ? INSERT : UPDATE, 1, createNote(step % 100, step + padding));
    }
    history.commitVersion(1);
    openModel();

    assertThat(queryStrings("SELECT trim(note) FROM notes ORDER BY id"))
        .isEqualTo(IntStream.range(500, 600).mapToObj(Integer::toString).toList());
    assertThat(queryStrings(threadsQuery)).isEqualTo(initialThreads);
  }

  @Test
  void preservesValuesOfDroppedAndRestoredColumns() {
    history.defineTable(NOTES);
    history.writeRecord(INSERT, 1, createNote(1, "first"));
    commitVersionAndCatchUp(1);
    TableDefinition changed = defineNotesTable("extra: long, id: long");
    history.defineTable(changed);
    history.writeRecord(INSERT, 2, new Row(changed).with("id", 2L).with("extra", 7L));
    commitVersionAndCatchUp(2);
    assertThat(queryStrings("SELECT notes::VARCHAR FROM notes ORDER BY id"))
        .containsExactly("{'extra': NULL, 'id': 1}", "{'extra': 7, 'id': 2}");

    history.defineTable(NOTES);
    indexer.catchUp();
    assertThat(queryStrings("SELECT notes::VARCHAR FROM notes ORDER BY id"))
        .containsExactly("{'id': 1, 'note': first}", "{'id': 2, 'note': NULL}");
  }

  @Test
  void removesExpiredRevisionsAndErasedRowsFromFiles() throws IOException {
    history.defineTable(NOTES);
    history.writeRecord(INSERT, 1, createNote(1, "superseded-text"));
    history.writeRecord(INSERT, 1, createNote(2, "erased-text"));
    commitVersionAndCatchUp(1);
    history.writeRecord(UPDATE, 2, createNote(1, "surviving-text"));
    history.writeRecord(ERASE, 2, createNote(2, "unused"));
    commitVersionAndCatchUp(2);
    assertThat(queryStrings("SELECT note FROM past.notes")).containsExactly("superseded-text");
    history.metadataStore.remove(MetadataTypes.VERSION, List.of(1));
    indexer.catchUp();
    assertThat(queryStrings("SELECT note FROM past.notes")).isEmpty();
    assertThat(readModelFiles()).contains("superseded-text", "erased-text");

    model.scrubDeletedRows();

    assertThat(readModelFiles())
        .contains("surviving-text")
        .doesNotContain("superseded-text", "erased-text");
    assertThat(model.findUnscrubbedSince()).isEmpty();
    history.writeRecord(INSERT, 3, createNote(3, "later"));
    commitVersionAndCatchUp(3);
    assertThat(queryStrings("SELECT note FROM notes ORDER BY id"))
        .containsExactly("surviving-text", "later");
  }

  @Test
  void listsDeadLettersUntilTombstonedOrExpired() {
    history.defineTable(NOTES);
    DeadLetter tombstoned = sendDeadLetter("withdrawn", Instant.now());
    sendDeadLetter("old", Instant.now().minus(Duration.ofDays(15)));
    sendDeadLetter("fresh", Instant.now());
    history.sendRecord(
        new ProducerRecord<>(
            history.kafkaClients.getTopics().getDeadLetterTopic(), tombstoned.computeKey(), null));
    commitVersionAndCatchUp(1);

    assertThat(
            queryStrings("SELECT table_name || line || reason FROM " + Snapshot.DEAD_LETTERS_TABLE))
        .containsExactly("notes3fresh");
  }

  @Test
  void rebuildsStaleModelOnlyIfItMissedRecords() {
    history.defineTable(NOTES);
    history.writeRecord(INSERT, 1, createNote(1, "one"));
    commitVersionAndCatchUp(1);
    model.write(transaction -> transaction.execute("UPDATE stored.notes SET note = 'kept'"));
    closeModelAsStale();
    openModel();
    assertThat(queryStrings("SELECT note FROM notes")).containsExactly("kept");

    closeModelAsStale();
    history.writeRecord(INSERT, 2, createNote(2, "two"));
    history.commitVersion(2);
    openModel();
    assertThat(queryStrings("SELECT note FROM notes ORDER BY id")).containsExactly("one", "two");
  }

  @Test
  void keepsModelThatIsAheadOfKafka() {
    history.defineTable(NOTES);
    history.writeRecord(INSERT, 1, createNote(1, "one"));
    commitVersionAndCatchUp(1);
    indexer.close();
    model.write(transaction -> transaction.execute("UPDATE model.offsets SET value = '99'"));
    model.write(transaction -> transaction.execute("UPDATE stored.notes SET note = 'kept'"));

    indexer = history.createIndexer(model);

    assertThatThrownBy(indexer::catchUp).isInstanceOf(DamagedHistoryException.class);
    assertThat(queryStrings("SELECT note FROM notes")).containsExactly("kept");
  }

  @Test
  void keepsModelThatCannotBeOpenedButIsNotCorrupt() throws IOException {
    history.defineTable(NOTES);
    history.writeRecord(INSERT, 1, createNote(1, "one"));
    commitVersionAndCatchUp(1);
    closeModel();
    // Root ignores permissions, so a symbolic link loop simulates a file that can't be opened.
    Path file = directory.resolve("model/history.duckdb");
    Path moved = Files.move(file, directory.resolve("model/moved.duckdb"));
    Files.createSymbolicLink(file, file.getFileName());

    assertThatThrownBy(() -> ReadModel.openForWriting(directory.resolve("model"), ZONE, () -> {}))
        .hasMessageContaining("left as it is");

    Files.move(moved, file, StandardCopyOption.REPLACE_EXISTING);
    model = ReadModel.openForWriting(directory.resolve("model"), ZONE, () -> {});
    assertThat(queryStrings("SELECT note FROM notes")).containsExactly("one");
  }

  @Test
  void rebuildsCorruptModel() throws IOException {
    history.defineTable(NOTES);
    history.writeRecord(INSERT, 1, createNote(1, "one"));
    commitVersionAndCatchUp(1);
    closeModel();
    try (ReadModel reader =
        ReadModel.openForReading(directory.resolve("model"), ZONE).orElseThrow()) {
      assertThat(Version.findCurrent(reader.getMetadataStore()).map(Version::number)).contains(1L);
    }
    Files.writeString(directory.resolve("model/history.duckdb"), "not a database");
    assertThat(ReadModel.openForReading(directory.resolve("model"), ZONE)).isEmpty();
    openModel();
    assertThat(queryStrings("SELECT note FROM notes")).containsExactly("one");
  }

  @Test
  void readsMetadataAfterOpenWithAnyBlockCorrupted() throws IOException {
    MetadataType<String> padding = new MetadataType<>("padding", String.class);
    Random random = new Random(1);
    for (int entry = 0; entry < 200; entry++) {
      history.metadataStore.put(padding, entry, new BigInteger(12_000, random).toString(36));
    }
    indexer.catchUp();
    closeModel();
    Path file = directory.resolve("model/history.duckdb");
    byte[] intactBytes = Files.readAllBytes(file);

    for (int position = 20_000; position < intactBytes.length; position += 256 << 10) {
      byte[] damaged = intactBytes.clone();
      damaged[position] ^= 1;
      Files.write(file, damaged);
      try (ReadModel opened =
          ReadModel.openForWriting(directory.resolve("model"), ZONE, () -> {})) {
        assertThat(opened.getMetadataStore().getAll(padding).size()).isIn(0, 200);
      }
    }
    openModel();
    assertThat(model.getMetadataStore().getAll(padding)).hasSize(200);
  }

  @Test
  void invalidatesModelWhenRewriteFindsCorruptBlock() throws IOException {
    history.defineTable(NOTES);
    Random random = new Random(2);
    for (long id = 0; id < 2000; id++) {
      history.writeRecord(
          INSERT, 1, createNote(id, "marker" + new BigInteger(2000, random).toString(36)));
    }
    history.writeRecord(ERASE, 1, createNote(0, "unused"));
    commitVersionAndCatchUp(1);
    closeModel();
    Path file = directory.resolve("model/history.duckdb");
    byte[] intactBytes = Files.readAllBytes(file);

    int failedRewriteCount = 0;
    for (int position = 20_000; position < intactBytes.length; position += 256 << 10) {
      byte[] damaged = intactBytes.clone();
      damaged[position] ^= 1;
      Files.write(file, damaged);
      try (ReadModel opened =
          ReadModel.openForWriting(directory.resolve("model"), ZONE, () -> {})) {
        if (catchThrowable(opened::scrubDeletedRows) != null) {
          failedRewriteCount++;
          assertThat(opened.isInvalidated()).isTrue();
        }
      }
      Files.deleteIfExists(directory.resolve("model/condemned"));
    }

    assertThat(failedRewriteCount).isPositive();
    ReadModel.delete(directory.resolve("model"));
    openModel();
  }

  @Test
  void failsCatchUpOnForeignRecordAndAfterClose() {
    history.defineTable(NOTES);
    history.sendRecord(
        new ProducerRecord<>(
            history.kafkaClients.getTopics().getHistoryTopic("notes"), new byte[1], new byte[9]));
    history.flush();
    assertThatThrownBy(indexer::catchUp).hasMessageContaining("Longview didn't write");
    assertThat(indexer.getLastFailure()).isPresent();

    indexer.close();
    assertThatThrownBy(indexer::catchUp).hasMessageContaining("closed");
  }

  private static TableDefinition defineNotesTable(String columns) {
    String yaml = "tables: {notes: {columns: {" + columns + "}, identity: [id]}}";
    return SettingsFile.parse(yaml).getTable("notes").definition();
  }

  private static Row createNote(long id, String text) {
    return new Row(NOTES).with("id", id).with("note", text);
  }

  private static Row createOpen(long subscriberId, Instant eventTime) {
    return new Row(OPENS)
        .with("JobID", 1L)
        .with("ListID", 1L)
        .with("BatchID", 1L)
        .with("SubscriberID", subscriberId)
        .with("EventDate", eventTime);
  }

  private Map<LocalDate, Long> countOpensByDay() {
    return model.read(snapshot -> snapshot.countEventsByDay(OPENS));
  }

  private DeadLetter sendDeadLetter(String reason, Instant rejectedAt) {
    DeadLetter deadLetter =
        new DeadLetter(rejectedAt, 1, new Rejection("notes", "a.csv", 3, reason, Map.of(), null));
    history.sendRecord(
        new ProducerRecord<>(
            history.kafkaClients.getTopics().getDeadLetterTopic(),
            deadLetter.computeKey(),
            deadLetter.toBytes()));
    return deadLetter;
  }

  private void commitVersionAndCatchUp(long version) {
    history.commitVersion(version);
    indexer.catchUp();
  }

  private void openModel() {
    model = ReadModel.openForWriting(directory.resolve("model"), ZONE, () -> {});
    indexer = history.createIndexer(model);
    indexer.catchUp();
  }

  private void closeModel() {
    indexer.close();
    model.close();
  }

  private void closeModelAsStale() {
    indexer.close();
    model.write(transaction ->
        ReadModelProperty.READ_AT.set(transaction, Instant.now().minus(Duration.ofDays(7))));
    model.close();
  }

  private List<String> queryStrings(String sql) {
    return model.read(snapshot -> snapshot.queryList(sql, row -> row.getString(1)));
  }

  private Map<Long, String> queryNotes(Revisions revisions) {
    Map<Long, String> notes = new HashMap<>();
    Consumer<StoredRow> collector =
        stored ->
            assertThat(notes.put(stored.row().getLong(0), stored.row().getString(1))).isNull();
    model.read(snapshot -> snapshot.forEachRevision(NOTES, revisions, "true", collector));
    return notes;
  }

  private String readModelFiles() throws IOException {
    StringBuilder bytes = new StringBuilder();
    try (Stream<Path> paths = Files.walk(directory.resolve("model"))) {
      for (Path file : paths.filter(Files::isRegularFile).toList()) {
        bytes.append(Files.readString(file, ISO_8859_1));
      }
    }
    return bytes.toString();
  }
}
