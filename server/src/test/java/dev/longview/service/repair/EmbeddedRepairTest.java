package dev.longview.service.repair;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.Notice;
import dev.longview.common.json.Json;
import dev.longview.interop.TestEnvironment;
import dev.longview.runtime.DataDirectory;
import dev.longview.schema.table.Row;
import dev.longview.service.OperationResult;
import dev.longview.service.Progress;
import dev.longview.service.ingest.identity.ProducerFixture;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.testing.DiskSearch;
import dev.longview.testing.Events;
import dev.longview.testing.Exports;
import dev.longview.testing.TestHistory;
import dev.longview.testing.TestHistory.Result;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Damages copies of one stopped embedded history, and repairs them. */
@Timeout(300)
@Tag("slow")
class EmbeddedRepairTest {
  private static final String CONFIGURATION =
      """
      topics: {partitions: 2}
      tables:
        orders:
          columns: {reference: string, revision: long}
          identity: [reference]
          keep: {by: revision, order: desc}
      """;
  private static final String SENT_PARTITION = "longview.history.sent-0";
  private static final String VERSIONS_QUERY = "FROM sent_versioned ORDER BY ALL";
  private static final int ROW_COUNT = 999;

  @TempDir static Path originalDirectory;
  private static String expectedVersions;

  @TempDir Path directory;
  private Path dataDirectory;
  private TestHistory history;

  /** Damage that a command must detect before it writes. */
  enum Damage {
    FLIPPED_BYTE_AFTER_UNCLEAN_STOP,
    TRUNCATED_HISTORY,
    EMPTIED_HISTORY_AFTER_UNCLEAN_STOP,
    DELETED_HISTORY_PARTITION,
    DELETED_PARTITION_AND_CHECKPOINTS,
    TRUNCATED_LEDGER,
    TRUNCATED_TRANSACTION_INDEX,
    FLIPPED_BYTE_IN_CLUSTER_METADATA,
    DELETED_LOG_DIRECTORY
  }

  @BeforeAll
  static void writeHistory() {
    try (TestHistory history = new TestHistory(originalDirectory, CONFIGURATION)) {
      loadSends(history, 1, 500).expectStatus(0);
      loadSends(history, 2, 500).expectStatus(0);
      loadSends(history, 3, 100).expectStatus(0);
      history.run("undo", "3", "--confirm").expectStatus(0);
      loadSends(history, 4, 1).expectStatus(0);
      history.load(
          LongStream.range(0, 40)
              .mapToObj(index ->
                  history
                      .createRow("orders")
                      .with("reference", "r" + index)
                      .with("revision", index))
              .toList());
      history.run("erase", "m-7").expectStatus(0);
      expectedVersions =
          history.run("sql", VERSIONS_QUERY, "--format", "csv").expectStatus(0).out();
    }
  }

  @BeforeEach
  void copyHistory() throws IOException {
    dataDirectory = directory.resolve("longview-data");
    try (Stream<Path> files = Files.walk(originalDirectory).skip(1)) {
      for (Path file : files.toList()) {
        Files.copy(file, directory.resolve(originalDirectory.relativize(file)));
      }
    }
    history = new TestHistory(directory, CONFIGURATION);
  }

  @AfterEach
  void closeHistory() {
    history.close();
  }

  @ParameterizedTest
  @EnumSource
  void blocksWritesUntilRepairRestoresEveryVersion(Damage damage) throws IOException {
    injectDamage(damage);

    assertThat(loadSends(history, 5, 10).expectStatus(1).err()).contains("longview repair");
    history.restart(CONFIGURATION);
    assertThat(countRows(history)).isEqualTo(ROW_COUNT);
    assertThat(history.run("status").expectStatus(3).out()).contains("damaged");

    JsonNode result = history.run("repair", "--format", "json").expectStatus(0).parseJson();

    assertThat(result.get("lost_rows").asInt()).isZero();
    assertThat(history.run("sql", VERSIONS_QUERY, "--format", "csv").out())
        .isEqualTo(expectedVersions);
    assertThat(DiskSearch.findFilesContaining(dataDirectory, "m-7\0".getBytes(UTF_8))).isEmpty();
    JsonNode replay = loadSends(history, 1, 500).expectStatus(0).parseJson();
    assertThat(replay.get("duplicate").asInt()).isEqualTo(499);
    assertThat(replay.get("erased").asInt()).isEqualTo(1);
  }

  @Test
  void restoresRowsWhoseStateIsRowFingerprint() throws IOException {
    DataDirectory.deleteTree(dataDirectory.resolve("kafka/longview.history.orders-0"));

    JsonNode result = history.run("repair", "--format", "json").expectStatus(0).parseJson();

    assertThat(result.get("restored_rows").asInt()).isPositive();
    assertThat(result.get("lost_rows").asInt()).isZero();
    assertThat(history.queryRows("orders")).hasSize(40);
  }

  @Test
  void preservesDamagedFilesAndBacksUpFromReadModel() throws IOException {
    injectDamage(Damage.FLIPPED_BYTE_AFTER_UNCLEAN_STOP);
    byte[] damagedSegment = Files.readAllBytes(getSegment(SENT_PARTITION));

    history.run("backup", "backup").expectStatus(0);
    history.run("rebuild").expectStatus(1);

    assertThat(getSegment(SENT_PARTITION)).hasBinaryContent(damagedSegment);
    try (TestHistory restored = new TestHistory(directory.resolve("restored"), "")) {
      restored.run("restore", directory.resolve("backup").toString()).expectStatus(0);
      assertThat(countRows(restored)).isEqualTo(ROW_COUNT);
    }
  }

  @Test
  void refusesLogShorterThanReadModelOffsetBeforeBrokerStarts() throws IOException {
    simulateUncleanShutdown();
    Path segment = getSegment(SENT_PARTITION);
    try (Stream<Path> files = Files.list(segment.getParent())) {
      for (Path file :
          files.filter(file -> file.toString().matches(".*(snapshot|index)")).toList()) {
        Files.delete(file);
      }
    }
    Files.delete(dataDirectory.resolve("kafka/recovery-point-offset-checkpoint"));
    Files.delete(dataDirectory.resolve("kafka/replication-offset-checkpoint"));
    truncate(segment, getBatchEnd(ByteBuffer.wrap(Files.readAllBytes(segment)), 0));
    byte[] clusterMetadata = Files.readAllBytes(getSegment("__cluster_metadata-0"));

    assertThat(loadSends(history, 5, 1).expectStatus(1).err()).contains("longview repair");

    assertThat(getSegment("__cluster_metadata-0")).hasBinaryContent(clusterMetadata);
    history.run("repair").expectStatus(0);
    assertThat(countRows(history)).isEqualTo(ROW_COUNT);
  }

  /**
   * A segment that is missing from the middle of a compacted log cannot be detected from the log
   * files.
   */
  @ParameterizedTest
  @ValueSource(strings = {"verify", "rebuild", "backup backup"})
  void detectsDataLossByComparisonWithReadModel(String command) throws IOException {
    int lostRowCount = removeFirstBatch(SENT_PARTITION);

    Result result = history.run(command.split(" ", -1));

    assertThat(result.status()).isEqualTo(command.startsWith("backup") ? 0 : 1);
    assertThat(loadSends(history, 5, 10).expectStatus(1).err()).contains("longview repair");
    JsonNode repaired = history.run("repair", "--format", "json").expectStatus(0).parseJson();
    // The batch may hold the row of the erased subscriber.
    assertThat(repaired.get("restored_rows").asInt()).isBetween(lostRowCount - 1, lostRowCount);
    assertThat(countRows(history)).isEqualTo(ROW_COUNT);
  }

  @Test
  void reportsUnrecoverableRowsAndMarksTheirDayAsGap() throws IOException {
    DataDirectory.deleteTree(dataDirectory.resolve("read-model"));
    flipByte(getSegment(SENT_PARTITION), 100);

    assertThat(history.run("sql", "FROM sent").expectStatus(1).err()).contains("longview repair");
    Result result = history.run("repair", "--format", "json").expectStatus(3);

    int lostRowCount = result.parseJson().get("lost_rows").asInt();
    assertThat(lostRowCount).isPositive().isEqualTo(ROW_COUNT - countRows(history));
    assertThat(result.err()).contains("Lost from sent: JobID=1 ListID=12");
    String day = Exports.getToday().minusDays(1).toString();
    assertThat(result.parseJson().get("gaps").findValuesAsText("from")).containsExactly(day);
    assertThat(history.run("status").expectStatus(3).out()).contains(day);

    assertThat(loadSends(history, 1, 500).expectStatus(0).parseJson().get("inserted").asInt())
        .isEqualTo(lostRowCount);
    history.run("status").expectStatus(0);
  }

  @Test
  void enforcesErasureWhoseTombstonesAreLost() throws IOException {
    DataDirectory.deleteTree(dataDirectory.resolve("read-model"));
    for (String partition : List.of(SENT_PARTITION, "longview.history.sent-1")) {
      // Keeps only the first batch and its transaction marker.
      ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(getSegment(partition)));
      truncate(getSegment(partition), getBatchEnd(bytes, getBatchEnd(bytes, 0)));
    }

    history.run("repair").expectStatus(3);

    assertThat(history.queryRows("sent")).hasSize(499).noneMatch(row -> row.containsValue("m-7"));
  }

  @Test
  void preservesAcknowledgedButUnprocessedEvents() throws IOException {
    KafkaClients kafkaClients = history.getRuntime().getKafkaRuntime().getKafkaClients();
    try (KafkaProducer<byte[], byte[]> producer = kafkaClients.createProducer()) {
      byte[] event = Events.createOpen(1, 2, 3).toJson().getBytes(UTF_8);
      KafkaClients.await(
          producer.send(
              new ProducerRecord<>(kafkaClients.getTopics().getInputTopic("opens"), event)));
    }
    history.restart(CONFIGURATION);
    injectDamage(Damage.FLIPPED_BYTE_IN_CLUSTER_METADATA);

    history.run("repair").expectStatus(0);

    TestEnvironment.await().untilAsserted(() -> assertThat(history.queryRows("opens")).hasSize(1));
  }

  @Test
  void preservesPendingColumnMerges() throws IOException {
    storeOpenWithPendingMerge();
    history.restart(CONFIGURATION);
    injectDamage(Damage.FLIPPED_BYTE_IN_CLUSTER_METADATA);

    history.run("repair").expectStatus(0);
    loadSends(history, 5, 1).expectStatus(0);

    assertThat(history.queryRows("opens"))
        .singleElement()
        .satisfies(row ->
            assertThat(row).containsEntry("Domain", "example.org").containsEntry("AccountID", 7L));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void doesNotRepeatMergeOfDeletedRow(boolean losesStartOffsets) throws IOException {
    storeOpenWithPendingMerge();
    loadSends(history, 5, 1).expectStatus(0);
    history.run("truncate", "opens", "--confirm").expectStatus(0);
    history.restart(CONFIGURATION);
    injectDamage(Damage.FLIPPED_BYTE_IN_CLUSTER_METADATA);
    if (losesStartOffsets) {
      Files.delete(dataDirectory.resolve("kafka/log-start-offset-checkpoint"));
    }

    history.run("repair").expectStatus(0);
    loadSends(history, 6, 1).expectStatus(0);

    assertThat(history.queryRows("opens")).isEmpty();
  }

  @Test
  void reportsUnreadableColumnMerges() throws IOException {
    storeOpenWithPendingMerge();
    history.restart(CONFIGURATION);
    flipByte(getSegment("longview.partial-rows-0"), 70);

    assertThat(history.run("repair").expectStatus(3).err()).contains("column merges");
  }

  @Test
  void repairsBrokerThatCannotStart() throws IOException {
    Path properties = dataDirectory.resolve("kafka/meta.properties");
    Files.writeString(properties, Files.readString(properties).replace("node.id=1", "node.id=3"));

    assertThat(loadSends(history, 5, 1).expectStatus(1).err()).contains("longview repair");
    history.run("repair").expectStatus(0);

    assertThat(countRows(history)).isEqualTo(ROW_COUNT);
  }

  @Test
  void ignoresEmptyStrayPartitionDirectory() throws IOException {
    Path stray =
        dataDirectory.resolve("kafka/longview.history.jobs-0." + "a".repeat(32) + "-stray");
    Files.createFile(Files.createDirectory(stray).resolve("00000000000000000000.log"));

    loadSends(history, 5, 1).expectStatus(0);
  }

  @Test
  void blocksWritesAfterInterruptedRepairAndResumesWithItsResult() throws IOException {
    DataDirectory.deleteTree(dataDirectory.resolve("read-model"));
    flipByte(getSegment(SENT_PARTITION), 100);
    Progress failingProgress =
        (step, _, _) -> {
          if (step.startsWith("Rebuilding")) {
            throw new IllegalStateException("interrupted");
          }
        };
    assertThatThrownBy(
            () -> new RepairService(history.getRuntime()).repairHistory("tester", failingProgress))
        .hasMessage("interrupted");
    history.restart(CONFIGURATION);

    loadSends(history, 5, 1).expectStatus(1);
    JsonNode result = history.run("repair", "--format", "json").expectStatus(3).parseJson();

    assertThat(result.get("lost_rows").asInt())
        .isPositive()
        .isEqualTo(ROW_COUNT - countRows(history));
    loadSends(history, 5, 1).expectStatus(0);
  }

  @Test
  void doesNotRevertLaterLoadWhenGroupOffsetsAreLost() throws IOException {
    KafkaClients kafkaClients = history.getRuntime().getKafkaRuntime().getKafkaClients();
    try (KafkaProducer<byte[], byte[]> producer = kafkaClients.createProducer()) {
      byte[] job = "{\"JobID\": 1, \"EmailName\": \"old\"}".getBytes(UTF_8);
      KafkaClients.await(
          producer.send(new ProducerRecord<>(kafkaClients.getTopics().getInputTopic("jobs"), job)));
    }
    history.getRuntime().getKafkaRuntime().getTopologyClient();
    TestEnvironment.await().untilAsserted(() -> assertThat(history.queryRows("jobs")).hasSize(1));
    history.load(List.of(history.createRow("jobs").with("JobID", 1L).with("EmailName", "new")));
    history.restart(CONFIGURATION);
    truncate(getSegment("__consumer_offsets-0"), 0);

    OperationResult<RepairResult> result =
        new RepairService(history.getRuntime()).repairHistory("tester", Progress.NONE);

    assertThat(result.status()).isEqualTo(OperationResult.Status.HISTORY_INCOMPLETE);
    assertThat(result.notices())
        .map(Notice::text)
        .anyMatch(text -> text.contains("longview.input.jobs"));

    loadSends(history, 5, 1).expectStatus(0);
    assertThat(history.queryRows("jobs")).map(row -> row.get("EmailName")).containsExactly("new");
  }

  @Test
  void toleratesPartialAppendAfterDiskFull() throws IOException {
    simulateUncleanShutdown();
    byte[] segment = Files.readAllBytes(getSegment(SENT_PARTITION));
    Files.write(getSegment(SENT_PARTITION), Arrays.copyOf(segment, 200), StandardOpenOption.APPEND);

    loadSends(history, 5, 1).expectStatus(0);

    assertThat(
            history
                .run("repair", "--format", "json")
                .expectStatus(0)
                .parseJson()
                .hasNonNull("damage"))
        .isFalse();
    assertThat(countRows(history)).isEqualTo(ROW_COUNT + 1);
  }

  @Test
  void rebuildsTruncatedChangelogWithoutRepair() throws IOException {
    truncate(getSegment("longview.dedup-state-changelog-0"), 300);
    DataDirectory.deleteTree(dataDirectory.resolve("state"));

    assertThat(loadSends(history, 2, 500).expectStatus(0).parseJson().get("duplicate").asInt())
        .isEqualTo(499);
  }

  /** Loads an open with a Domain, and sends a live copy that has an AccountID instead. */
  private void storeOpenWithPendingMerge() {
    Row open = Events.createOpen(1, 2, 3).toRow().with("Domain", null).with("AccountID", null);
    history.load(List.of(open.duplicate().with("Domain", "example.org")));
    Map<String, String> fields = new HashMap<>();
    open.with("AccountID", 7L)
        .toMap()
        .forEach((column, value) -> fields.put(column, value.toString()));
    new ProducerFixture(history).sendEvents(Map.of("opens", List.of(Json.write(fields))));
    assertThat(history.queryRows("opens").getFirst().get("AccountID")).isNull();
  }

  private void injectDamage(Damage damage) throws IOException {
    switch (damage) {
      case FLIPPED_BYTE_AFTER_UNCLEAN_STOP -> {
        simulateUncleanShutdown();
        flipByte(getSegment(SENT_PARTITION), 100);
      }
      case TRUNCATED_HISTORY ->
          truncate(getSegment(SENT_PARTITION), Files.size(getSegment(SENT_PARTITION)) / 2);
      case EMPTIED_HISTORY_AFTER_UNCLEAN_STOP -> {
        simulateUncleanShutdown();
        truncate(getSegment(SENT_PARTITION), 0);
      }
      case DELETED_HISTORY_PARTITION ->
          DataDirectory.deleteTree(getSegment(SENT_PARTITION).getParent());
      case DELETED_PARTITION_AND_CHECKPOINTS -> {
        DataDirectory.deleteTree(getSegment(SENT_PARTITION).getParent());
        Files.delete(dataDirectory.resolve("kafka/recovery-point-offset-checkpoint"));
        Files.delete(dataDirectory.resolve("kafka/replication-offset-checkpoint"));
      }
      case TRUNCATED_LEDGER -> {
        Path metadataSegment = getSegment("longview.ledger-0");
        truncate(metadataSegment, Files.size(metadataSegment) - 700);
      }
      case FLIPPED_BYTE_IN_CLUSTER_METADATA -> flipByte(getSegment("__cluster_metadata-0"), 900);
      case TRUNCATED_TRANSACTION_INDEX ->
          Files.write(
              getSegment(SENT_PARTITION).resolveSibling("00000000000000000000.txnindex"),
              new byte[28]);
      case DELETED_LOG_DIRECTORY -> DataDirectory.deleteTree(dataDirectory.resolve("kafka"));
    }
  }

  private void simulateUncleanShutdown() throws IOException {
    Files.delete(dataDirectory.resolve("settled"));
    Files.delete(dataDirectory.resolve("kafka/.kafka_cleanshutdown"));
  }

  /** Rewrites the segment without its first batch, as compaction would. Returns its row count. */
  private int removeFirstBatch(String partition) throws IOException {
    Path segment = getSegment(partition);
    ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(segment));
    Files.write(segment, Arrays.copyOfRange(bytes.array(), getBatchEnd(bytes, 0), bytes.limit()));
    Files.delete(segment.resolveSibling("00000000000000000000.index"));
    return bytes.getInt(57);
  }

  private static int getBatchEnd(ByteBuffer segment, int batchStart) {
    return batchStart + 12 + segment.getInt(batchStart + 8);
  }

  private Path getSegment(String partition) {
    return dataDirectory.resolve("kafka").resolve(partition).resolve("00000000000000000000.log");
  }

  private static void flipByte(Path file, int position) throws IOException {
    byte[] bytes = Files.readAllBytes(file);
    bytes[position] ^= 0x10;
    Files.write(file, bytes);
  }

  private static void truncate(Path file, long size) throws IOException {
    try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
      channel.truncate(size);
    }
  }

  private static Result loadSends(TestHistory history, int jobId, int subscriberCount) {
    byte[] file = Exports.of(jobId, subscriberCount).getBytes(UTF_8);
    return history.runWithInput(
        file, "load", "-", "--table", "sent", "--range", "all", "--format", "json");
  }

  private static int countRows(TestHistory history) {
    return history
        .run("sql", "SELECT count(*) AS n FROM sent", "--format", "json")
        .expectStatus(0)
        .parseJson()
        .get(0)
        .get("n")
        .asInt();
  }
}
