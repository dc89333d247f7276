package dev.longview.service.version;

import static dev.longview.service.version.Commands.runForCsvLines;
import static dev.longview.service.version.Commands.runForJsonObjects;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.longview.readmodel.ReadModel;
import dev.longview.schema.table.Row;
import dev.longview.service.Progress;
import dev.longview.service.ingest.LoadWriter;
import dev.longview.service.ingest.Loader;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.TopicReader;
import dev.longview.storage.record.Provenance;
import dev.longview.testing.TestHistory;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests deltas of seeded random histories on the real broker, with four partitions. */
@Tag("slow")
class DeltaPropertyTest {
  private static final String CONFIG =
      """
      versions: {keep: 50}
      tables:
        plain: {columns: {id: long, part: long, value: string}, identity: [id, part]}
        latest:
          columns: {id: long, part: long, value: string}
          identity: [id, part]
          latest: {per: [id], by: part}
        tagged: {columns: {id: long, tag: string}, identity: [id]}
      """;
  private static final int TAGGED_ROW_COUNT = 300;

  @TempDir Path directory;

  @Test
  void reproducesEachVersionFromDeltasAndIncludesOnlyCompleteLoads() throws Exception {
    try (TestHistory history = new TestHistory(directory, CONFIG)) {
      Map<Long, Map<List<Object>, Object>> expected = new TreeMap<>();
      Map<List<Object>, Object> model = new HashMap<>();
      Map<String, Long> versionOfTag = new ConcurrentHashMap<>();
      Random random = new Random(20_260_402);
      expected.put(runRandomLoad(history, random, model), Map.copyOf(model));

      AtomicBoolean done = new AtomicBoolean();
      ExecutorService writers = Executors.newFixedThreadPool(3);
      Future<?> liveProducer = writers.submit(() -> produceEventsUntil(done, history));
      List<Future<?>> loaders =
          List.of(
              writers.submit(() -> loadTaggedRows(history, 1, versionOfTag)),
              writers.submit(() -> loadTaggedRows(history, 2, versionOfTag)));
      for (int load = 0; load < 5; load++) {
        expected.put(runRandomLoad(history, random, model), Map.copyOf(model));
      }
      for (Future<?> loader : loaders) {
        loader.get();
      }
      done.set(true);
      liveProducer.get();
      writers.shutdown();
      long lastVersion = history.load(List.of()).version();

      expected.forEach((version, rows) ->
          assertThat(indexValuesByKey(queryTable(history, "plain", version), "id", "part"))
              .isEqualTo(rows));
      for (long version = 1; version <= lastVersion; version++) {
        List<String> expectedTagCounts = new ArrayList<>();
        for (Map.Entry<String, Long> tag : versionOfTag.entrySet()) {
          if (tag.getValue() <= version) {
            expectedTagCounts.add(tag.getKey() + "," + TAGGED_ROW_COUNT);
          }
        }
        String query = "SELECT tag, count(*) FROM tagged WHERE id > 0 GROUP BY tag";
        assertThat(runForCsvLines(history, "sql", query, "--version", "" + version))
            .containsExactlyInAnyOrderElementsOf(expectedTagCounts);
      }
      assertThat(queryTable(history, "tagged", lastVersion))
          .anyMatch(row -> row.get("tag").toString().startsWith("live"));
      for (int stride : new int[] {1, 4}) {
        assertDeltasReproduceVersions(history, "plain", lastVersion, stride, "id", "part");
        assertDeltasReproduceVersions(history, "latest", lastVersion, stride, "id");
        assertDeltasReproduceVersions(history, "tagged", lastVersion, stride, "id");
      }
    }
  }

  @Test
  void rebuildsSameVersionsAndCursorsAfterCompaction() {
    try (TestHistory history = new TestHistory(directory, CONFIG)) {
      Random random = new Random(7);
      Map<List<Object>, Object> model = new HashMap<>();
      KafkaClients kafkaClients = history.getRuntime().getKafkaRuntime().getKafkaClients();
      setPlainTopicConfig(kafkaClients, TopicConfig.SEGMENT_MS_CONFIG, 1);
      for (int daysAgo : new int[] {40, 36, 30}) {
        runRandomLoad(
            history.setClock(Instant.now().minus(Duration.ofDays(daysAgo))), random, model);
      }
      compactPlainTopic(kafkaClients);
      long version = 0;
      for (int daysAgo : new int[] {9, 5, 0}) {
        history.setClock(Instant.now().minus(Duration.ofDays(daysAgo))).confirmClock();
        version = runRandomLoad(history, random, model);
      }
      history.run("ack", "crm", "" + (version - 1)).expectStatus(0);
      List<Object> before = queryVersionsCursorsAndDeltas(history);
      assertThat(runForCsvLines(history, "versions")).hasSize(3);

      history.restart(CONFIG);
      ReadModel.delete(history.getRuntime().getDataDirectory().getReadModelDirectory());

      assertThat(queryVersionsCursorsAndDeltas(history)).isEqualTo(before);
      assertThat(indexValuesByKey(queryTable(history, "plain", version), "id", "part"))
          .isEqualTo(model);
    }
  }

  private static List<Object> queryVersionsCursorsAndDeltas(TestHistory history) {
    return List.of(
        runForCsvLines(history, "versions"),
        runForCsvLines(history, "cursors"),
        runForCsvLines(history, "sql", "FROM plain_versioned ORDER BY ALL"),
        runForCsvLines(history, "sql", "FROM latest_versioned ORDER BY ALL"),
        runForCsvLines(history, "delta", "plain", "--cursor", "crm", "--previous"),
        runForCsvLines(history, "delta", "plain", "--offset", "2", "--previous"));
  }

  /**
   * Applies the same random upserts and deletes to the tables {@code plain} and {@code latest},
   * over a small set of keys and values.
   */
  private static long runRandomLoad(
      TestHistory history, Random random, Map<List<Object>, Object> model) {
    Consumer<LoadWriter> body =
        loadWriter -> {
          for (int id = 0; id < 20; id++) {
            for (int part = 0; part < 3; part++) {
              int choice = random.nextInt(8);
              String value = choice == 2 ? null : "v" + choice;
              if (choice >= 6) {
                continue;
              }
              for (String table : List.of("plain", "latest")) {
                Row row = Commands.createRow(history, table, id, part, value);
                Consumer<Row> action = choice < 2 ? loadWriter::delete : loadWriter::accept;
                action.accept(row);
              }
              model.compute(
                  List.of(id, part), (key, old) -> choice < 2 ? null : String.valueOf(value));
            }
          }
        };
    return new Loader(history.getRuntime(), Progress.NONE).run("load", body).version();
  }

  /**
   * Each load flushes halfway, so a version committed at that point would contain only part of the
   * load.
   */
  private static void loadTaggedRows(
      TestHistory history, int writerId, Map<String, Long> versionOfTag) {
    for (int round = 0; round < 2; round++) {
      long firstId = (writerId * 10L + round) * 1000;
      String tag = "load" + firstId;
      Consumer<LoadWriter> body =
          loadWriter -> {
            for (int row = 0; row < TAGGED_ROW_COUNT; row++) {
              loadWriter.accept(Commands.createRow(history, "tagged", firstId + row, tag));
              if (row == TAGGED_ROW_COUNT / 2) {
                loadWriter.flush();
              }
            }
          };
      versionOfTag.put(
          tag, new Loader(history.getRuntime(), Progress.NONE).run("load", body).version());
    }
  }

  private static void produceEventsUntil(AtomicBoolean done, TestHistory history) {
    KafkaClients kafkaClients = history.getRuntime().getKafkaRuntime().getKafkaClients();
    try (KafkaProducer<byte[], byte[]> producer = kafkaClients.createProducer()) {
      for (int sentCount = 0; sentCount < 100 || !done.get(); sentCount++) {
        byte[] json =
            "{\"id\": %d, \"tag\": \"live%d\"}"
                .formatted(-(sentCount % 50), sentCount)
                .getBytes(UTF_8);
        Future<?> sendResult =
            producer.send(
                new ProducerRecord<>(
                    kafkaClients.getTopics().getInputTopic("tagged"), sentCount % 4, null, json));
        if (sentCount % 20 == 0) {
          KafkaClients.await(sendResult);
        }
      }
    }
  }

  /**
   * Maintains a replica of {@code table} from deltas only, and checks each change against the
   * replica's previous row.
   */
  private static void assertDeltasReproduceVersions(
      TestHistory history, String table, long lastVersion, int stride, String... keyColumns) {
    Map<List<Object>, Map<String, Object>> replica = new HashMap<>();
    for (long fromVersion = 0; fromVersion < lastVersion; fromVersion += stride) {
      long toVersion = Math.min(lastVersion, fromVersion + stride);
      for (Map<String, Object> row :
          runForJsonObjects(
              history, "delta", table, "--since", "" + fromVersion, "--until", "" + toVersion)) {
        Object change = row.remove("_change");
        assertThat(row.remove("_version")).isEqualTo((int) toVersion);
        Map<String, Object> previousRow =
            change.equals("delete")
                ? replica.remove(extractKey(row, keyColumns))
                : replica.put(extractKey(row, keyColumns), row);
        assertThat(change)
            .isEqualTo(
                previousRow == null ? "insert" : previousRow.equals(row) ? "delete" : "update");
      }
      assertThat(replica.values())
          .containsExactlyInAnyOrderElementsOf(queryTable(history, table, toVersion));
    }
  }

  private static List<Map<String, Object>> queryTable(
      TestHistory history, String table, long version) {
    return runForJsonObjects(history, "sql", "FROM " + table, "--version", "" + version);
  }

  private static Map<List<Object>, Object> indexValuesByKey(
      List<Map<String, Object>> rows, String... keyColumns) {
    return rows.stream()
        .collect(
            Collectors.toMap(
                row -> extractKey(row, keyColumns), row -> String.valueOf(row.get("value"))));
  }

  private static List<Object> extractKey(Map<String, Object> row, String... keyColumns) {
    return Stream.of(keyColumns).map(row::get).toList();
  }

  /**
   * The broker uses the system clock, so this disables the compaction lag until the log cleaner has
   * compacted what it would have compacted if the loads were really as old as their simulated
   * times.
   */
  private static void compactPlainTopic(KafkaClients kafkaClients) {
    String topic = kafkaClients.getTopics().getHistoryTopic("plain");

    assertThat(hasSupersededRecords(kafkaClients, topic)).isTrue();
    setPlainTopicConfig(kafkaClients, TopicConfig.MIN_CLEANABLE_DIRTY_RATIO_CONFIG, 0);
    setPlainTopicConfig(kafkaClients, TopicConfig.MIN_COMPACTION_LAG_MS_CONFIG, 0);

    await().atMost(Duration.ofMinutes(2)).until(() -> !hasSupersededRecords(kafkaClients, topic));
    setPlainTopicConfig(
        kafkaClients, TopicConfig.MIN_COMPACTION_LAG_MS_CONFIG, Duration.ofDays(15).toMillis());
  }

  private static void setPlainTopicConfig(KafkaClients kafkaClients, String key, long value) {
    ConfigResource resource =
        new ConfigResource(
            ConfigResource.Type.TOPIC, kafkaClients.getTopics().getHistoryTopic("plain"));
    AlterConfigOp change =
        new AlterConfigOp(new ConfigEntry(key, "" + value), AlterConfigOp.OpType.SET);
    KafkaClients.await(
        kafkaClients.getAdmin().incrementalAlterConfigs(Map.of(resource, List.of(change))).all());
  }

  /**
   * Returns whether the records of the first two loads still contain a duplicate key. The active
   * segment is never compacted.
   */
  private static boolean hasSupersededRecords(KafkaClients kafkaClients, String topic) {
    List<ByteBuffer> keys = new ArrayList<>();
    try (TopicReader reader =
        new TopicReader(kafkaClients, kafkaClients.listPartitions(List.of(topic)))) {
      reader.readToEnd(record -> {
        if (Provenance.of(record.headers()).version() <= 2) {
          keys.add(ByteBuffer.wrap(record.key()));
        }
      });
    }
    return Set.copyOf(keys).size() < keys.size();
  }
}
