package dev.longview.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.common.json.Json;
import dev.longview.service.backup.Manifest;
import dev.longview.storage.kafka.Topics;
import dev.longview.storage.metadata.ChangelogIdentity;
import dev.longview.storage.metadata.ClockGuardState;
import dev.longview.storage.metadata.Counts;
import dev.longview.storage.metadata.Erasure;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataRecord;
import dev.longview.storage.metadata.MetadataType;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.Version;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.storage.record.Provenance;
import dev.longview.streams.control.ControlMessage;
import dev.longview.streams.policy.SubjectDigests;
import dev.longview.streams.processor.RebuildMarker;
import dev.longview.streams.state.OrderedKeyValueStore;
import dev.longview.testing.TestHistory;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Pins the formats that existing histories already store. A change that fails these tests needs a
 * new format number.
 */
class StoredFormatsTest {
  private static final Instant NOON = Instant.parse("2026-06-01T12:00:00Z");
  private static final UUID ID = UUID.fromString("00000000-0000-0000-0000-000000000001");
  private static final HistoryManifest HISTORY_MANIFEST =
      new HistoryManifest("h", 1, 4, "00ff", NOON);

  @ParameterizedTest
  @CsvSource({"INSERT, 690e18", "UPDATE, 750e18", "DELETE, 640e18", "ERASE, 650e18"})
  void preservesHistoryRecordHeaderFormat(Provenance.Change change, String hex) {
    Provenance provenance = new Provenance(change, 7, 12);
    byte[] bytes = HexFormat.of().parseHex(hex);

    assertThat(provenance.toHeaders().lastHeader("longview").value()).isEqualTo(bytes);
    assertThat(Provenance.of(new RecordHeaders().add("longview", bytes))).isEqualTo(provenance);
  }

  @Test
  void preservesTopicNames() {
    Topics topics = new Topics("p.");

    assertThat(
            List.of(
                topics.getInputTopic("t"),
                topics.getKeyedTopic(),
                topics.getHistoryTopic("t"),
                topics.getSchemaSubject("t"),
                topics.getMetadataTopic(),
                topics.getControlResponseTopic(),
                topics.getDeadLetterTopic(),
                topics.getChangelogTopic()))
        .containsExactly(
            "p.input.t",
            "p.keyed",
            "p.history.t",
            "p.history.t-value",
            "p.ledger",
            "p.receipts",
            "p.dead-letters",
            "p.dedup-state-changelog");
  }

  @Test
  void preservesMetadataEntryFormats() {
    assertEntry(
        MetadataTypes.MANIFEST,
        HISTORY_MANIFEST,
        "founding",
        """
        {"id":"h","format":1,"partitions":4,"digest_key":"00ff","created_at":"2026-06-01T12:00:00Z"}\
        """);
    assertEntry(
        MetadataTypes.VERSION,
        new Version(3, NOON, 5),
        "version",
        """
        {"number":3,"created_at":"2026-06-01T12:00:00Z","load":5}\
        """);
    assertEntry(
        MetadataTypes.ERASURE,
        new Erasure(NOON, Map.of()),
        "erasure",
        """
        {"up_to":"2026-06-01T12:00:00Z","ahead":{}}\
        """);
    assertEntry(
        MetadataTypes.CHANGELOG_IDENTITY,
        new ChangelogIdentity("abc"),
        "state",
        """
        {"changelog_id":"abc"}\
        """);
    assertEntry(
        MetadataTypes.CLOCK,
        new ClockGuardState(NOON),
        "clock",
        """
        {"seen":"2026-06-01T12:00:00Z"}\
        """);
  }

  @Test
  void preservesWriteOperationFormat() {
    String json =
        """
        {"id":5,"command":"load","outcome":"SUCCEEDED","started_at":"2026-06-01T12:00:00Z",\
        "finished_at":"2026-06-01T12:00:00Z",\
        "sources":[{"name":"a.csv","fingerprint":"f","tables":["sent"]}],\
        "windows":[{"table":"sent","from":"2026-06-01T12:00:00Z","to":"2026-06-01T12:00:00Z"}],\
        "tables":{"sent":{"inserted":1,"updated":2,"duplicate":3,"expired":4,"erased":5,\
        "rejected":6,"deleted":7}},"retracted":["sent"],\
        "latest_events":{"sent":"2026-06-01T12:00:00Z"},"version":3}\
        """;

    WriteOperation load = Json.read(json, WriteOperation.class);

    assertThat(load.sumCounts()).isEqualTo(new Counts(1, 2, 3, 4, 5, 6, 7));
    assertEntry(MetadataTypes.WRITE_OPERATION, load, "load", json);
  }

  @Test
  void preservesControlMessageFormat() {
    ControlMessage commitMessage =
        new ControlMessage(ID, ControlMessage.Action.CUT, 5, 3, Map.of(), null);

    assertThat(new String(commitMessage.toBytes(), UTF_8))
        .isEqualTo(
            """
            {"id":"00000000-0000-0000-0000-000000000001","action":"CUT","load":5,"version":3,"cutoffs":{}}\
            """);
  }

  /** The expected digests were computed with an independent HMAC implementation. */
  @Test
  void preservesErasureSubjectDigests() {
    SubjectDigests digests = new SubjectDigests(HISTORY_MANIFEST);

    assertThat(digests.digestName("M-501")).isEqualTo("a7ea78427a3a72c2c705d1d8e8810751");
    assertThat(digests.digestSubscriberId(501)).isEqualTo("313d51f826d60121d305f084eaea9dcb");
  }

  @Test
  void preservesRebuildMarkerAndPartitionMetadataFormats() {
    List<String> written = new ArrayList<>();
    OrderedKeyValueStore store =
        new OrderedKeyValueStore() {
          @Override
          public Pair findFirst(byte[] from, byte[] to) {
            return null;
          }

          @Override
          public byte[] get(byte[] key) {
            return null;
          }

          @Override
          public void put(byte[] key, byte[] value) {
            written.add(new String(key, UTF_8) + " " + new String(value, UTF_8));
          }
        };

    RebuildMarker.write(store, 3, Map.of("sent", 9L));

    assertThat(written)
        .containsExactly(
            """
            n {"version":3,"load":0,"counts":{},"purged":{},"purged_below":{"sent":9},"passes":{},"awaiting_purge":[]}\
            """,
            "s \u0001");
  }

  @Test
  void preservesBackupManifestAndMetadataRecordFormats() {
    Manifest manifest =
        new Manifest(
            1, 3, NOON, "-06:00", Map.of("sent", 2L), List.of(), Map.of("ledger.jsonl", "ab"));

    assertThat(Json.write(manifest))
        .isEqualTo(
            """
            {"format":1,"version":3,"created_at":"2026-06-01T12:00:00Z","zone":"-06:00",\
            "rows":{"sent":2},"secure_tables":[],"sha256":{"ledger.jsonl":"ab"}}\
            """);
    assertThat(Json.write(MetadataRecord.of("registry/schema/1", "7")))
        .isEqualTo(
            """
            {"kind":"registry","id":"schema/1","json":"7"}\
            """);
  }

  @Test
  void rejectsHistoryInNewerFormat(@TempDir Path directory) {
    try (TestHistory history = new TestHistory(directory, "")) {
      KafkaMetadataStore metadataStore = history.getRuntime().getKafkaRuntime().getMetadataStore();
      HistoryManifest currentManifest = HistoryManifest.of(metadataStore).orElseThrow();
      metadataStore.put(
          MetadataTypes.MANIFEST,
          HistoryManifest.ID,
          new HistoryManifest(
              currentManifest.id(),
              3,
              currentManifest.partitions(),
              currentManifest.digestKey(),
              currentManifest.createdAt()));
      history.restart("");

      assertThat(history.run("sql", "FROM sent").expectStatus(1).err())
          .contains("format 3", "Upgrade");
      assertThat(history.run("rebuild").expectStatus(1).err()).contains("format 3", "Upgrade");
    }
  }

  private static <T> void assertEntry(MetadataType<T> type, T entry, String name, String json) {
    assertThat(type.name()).isEqualTo(name);
    assertThat(Json.write(entry)).isEqualTo(json);
    assertThat(Json.read(json, type.type())).isEqualTo(entry);
  }
}
