package dev.longview.streams.policy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.MergeRule;
import dev.longview.schema.table.Rejection;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.AuditEntry;
import dev.longview.storage.metadata.Erasure;
import dev.longview.storage.metadata.ErasureRequest;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.MetadataBatch;
import dev.longview.storage.metadata.MetadataRecord;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataType;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.streams.policy.SubjectNames.Kind;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class ErasureLogTest {
  private static final Instant ERASED_AT = Instant.parse("2026-03-01T12:00:00Z");
  private static final Instant BEFORE = ERASED_AT.minusSeconds(60);
  private static final Instant AFTER = ERASED_AT.plusSeconds(60);
  private static final HistoryManifest MANIFEST =
      new HistoryManifest("h", 2, 1, "ab".repeat(32), Instant.EPOCH);
  private static final TableDefinition ORDERS =
      TableDefinition.of(
          "orders",
          List.of(
              Column.required("id", ColumnType.LONG),
              Column.optional("Contact Key", ColumnType.STRING),
              Column.optional("email_address", ColumnType.STRING),
              Column.optional("Mobile", ColumnType.LONG),
              Column.optional("FromEmail", ColumnType.STRING)),
          List.of("id"),
          MergeRule.LAST_LOADED);

  private final Map<String, Map<String, String>> entries = new HashMap<>();
  private final MetadataStore store = type -> Map.copyOf(entries.getOrDefault(type, Map.of()));

  ErasureLogTest() {
    write(new MetadataBatch().put(MetadataTypes.MANIFEST, HistoryManifest.ID, MANIFEST));
  }

  @Test
  void normalizesEachKindOfIdentifier() {
    assertThat(SubjectNames.normalize(Kind.KEY, "\uFEFF Ann-1\u00A0\u200B")).isEqualTo("ann-1");
    assertThat(SubjectNames.normalize(Kind.EMAIL_ADDRESS, " Ann@Example.ORG\u202F"))
        .isEqualTo("ann@example.org");
    assertThat(SubjectNames.normalize(Kind.KEY, "ZOE\u0308")).isEqualTo("zo\u00EB");
    assertThat(SubjectNames.normalize(Kind.EMAIL_ADDRESS, "n/a")).isEmpty();
    assertThat(List.of("+44 (0)7700\u00A0900-123", "00447700900123", "447700900123"))
        .allSatisfy(number ->
            assertThat(SubjectNames.normalize(Kind.MOBILE_NUMBER, number))
                .isEqualTo("447700900123"));
    assertThat(SubjectNames.normalize(Kind.MOBILE_NUMBER, "m-447700900123")).isEmpty();
    assertThat(SubjectNames.normalize(Kind.SUBSCRIBER_ID, " 007")).isEqualTo("7");
  }

  @Test
  void rejectsRowWithItsOwnKeyOnlyByThatKey() {
    recordRequest(
        1,
        Map.of(
            Kind.KEY, List.of("Ann"),
            Kind.SUBSCRIBER_ID, List.of("7"),
            Kind.EMAIL_ADDRESS, List.of("ann@example.org"),
            Kind.MOBILE_NUMBER, List.of("+44 7700 900123")));

    assertThat(isSendRejected("ANN\u00A0", 8, BEFORE)).isTrue();
    assertThat(isSendRejected("ann", 7, AFTER)).isFalse();
    assertThat(isSendRejected("bob", 7, BEFORE)).isFalse();
    assertThat(isSendRejected(null, 7, BEFORE)).isTrue();
    assertThat(isSendRejected(null, 7, AFTER)).isFalse();
    ErasureFilter filter = createFilter(ORDERS);
    assertThat(filter.rejects(new Row(ORDERS).with("Contact Key", "ann"))).isTrue();
    assertThat(filter.rejects(new Row(ORDERS).with("Mobile", 447700900123L))).isTrue();
    assertThat(filter.rejects(new Row(ORDERS).with("FromEmail", "ann@example.org"))).isFalse();
    Row rowWithAddress = new Row(ORDERS).with("email_address", "Ann@example.org");
    assertThat(filter.rejects(rowWithAddress)).isTrue();
    assertThat(filter.rejects(rowWithAddress.with("Contact Key", "bob"))).isFalse();
  }

  @Test
  void findsRequestsByIdentifierAndStoresNoIdentifier() {
    recordRequest(1, Map.of(Kind.KEY, List.of("ann-key")));
    recordRequest(2, Map.of(Kind.KEY, List.of("ann-key", "bob-key")));
    recordRequest(
        2, Map.of(Kind.KEY, List.of("bob-key"), Kind.EMAIL_ADDRESS, List.of("bob@example.org")));

    ErasureLog log = new ErasureLog(store);
    assertThat(log.findRequests(Kind.KEY, "Ann-Key"))
        .extracting(ErasureRequest::reference)
        .containsExactly("case 1", "case 2");
    assertThat(log.findRequests(Kind.KEY, "bob@example.org")).isEmpty();
    assertThat(log.findRequests(Kind.EMAIL_ADDRESS, "bob@example.org"))
        .singleElement()
        .satisfies(request -> {
          assertThat(log.findAuditEntry(request).orElseThrow().detail()).isEqualTo("receipt 2");
          assertThat(log.findDeletionTime(request)).isEmpty();
        });
    assertThat(AuditEntry.listAll(store)).hasSize(2);
    assertThat(entries.toString()).doesNotContain("ann-key", "bob-key", "example");
  }

  @Test
  void findsEveryDigestAndNoOtherBeforeAndAfterHashTableIsBuilt() {
    List<Integer> firstNumbers = List.of(0, 1, 20_000, 20_003, 30_000);
    for (int receipt = 1; receipt < firstNumbers.size(); receipt++) {
      recordRequest(
          receipt,
          Map.of(
              Kind.KEY,
              IntStream.range(firstNumbers.get(receipt - 1), firstNumbers.get(receipt))
                  .mapToObj(number -> "k" + 2 * number)
                  .toList()));
    }

    ErasureFilter filter = createFilter(ORDERS);
    Row row = new Row(ORDERS);
    // The second pass finds the other keys in the negative cache.
    for (int pass = 0; pass < 2; pass++) {
      assertThat(
              IntStream.range(0, 61_000)
                  .filter(number -> filter.rejects(row.with("Contact Key", "k" + number)))
                  .toArray())
          .isEqualTo(IntStream.range(0, 30_000).map(number -> 2 * number).toArray());
    }
  }

  @Test
  void failsInsteadOfAcceptingRowWhenChunkIsLost() {
    recordRequest(1, Map.of(Kind.KEY, List.of("ann")));
    entries.remove(MetadataTypes.ERASURE_DIGESTS.name());

    assertThatThrownBy(() -> isSendRejected("ann", 7, BEFORE))
        .hasMessageContaining("has lost the entry erasure_digests/");
  }

  @Test
  void rejectsSameRowsBeforeAndAfterMigrationFromFormat1() {
    SubjectDigests digests = new SubjectDigests(MANIFEST);
    Erasure bounds = new Erasure(ERASED_AT, Map.of());
    write(
        new MetadataBatch()
            .put(MetadataTypes.ERASURE, digests.digestName("Ann"), bounds)
            .put(MetadataTypes.ERASURE, digests.digestName("cy\u00A0"), bounds)
            .put(MetadataTypes.ERASURE, digests.digestSubscriberId(7), bounds)
            .put(
                MetadataTypes.ERASURE,
                digests.digestName("dee"),
                new Erasure(ERASED_AT, Map.of("sent", AFTER, "last_opens", AFTER))));

    assertRejectsFormat1Subjects();
    MetadataStore migrated = ErasureMigration.createMigratedView(store);
    for (MetadataType<?> type :
        List.of(MetadataTypes.ERASURE_REQUEST, MetadataTypes.ERASURE_DIGESTS)) {
      entries.put(type.name(), migrated.getJsonById(type.name()));
    }
    entries.remove(MetadataTypes.ERASURE.name());
    assertThat(store.getAll(MetadataTypes.ERASURE_REQUEST)).hasSize(2);
    assertRejectsFormat1Subjects();
  }

  @Test
  void rejectsDeadLetterWithIdentifierInsideAnyField() {
    recordRequest(
        1,
        Map.of(Kind.KEY, List.of("ann-key", "12"), Kind.EMAIL_ADDRESS, List.of("ann@example.org")));

    assertThat(
            List.of(
                Map.of("id", "1;ANN-KEY;x"),
                Map.of("Contact Key", "bob", "FromEmail", "x\n2,ann-key,y"),
                Map.of("Contact Key", "bob", "FromEmail", "https://example.org/?key=ann-key&x"),
                Map.of("id", "1\tann@example.org\t2"),
                Map.of("Contact Key", "12")))
        .allMatch(fields -> isDeadLetterRejected(fields, null));
    assertThat(isDeadLetterRejected(Map.of(), "\0\0\0\0\7\2\16ann-keyX")).isTrue();
    assertThat(
            List.of(
                Map.of("Contact Key", "ann-key-2", "id", "12"),
                Map.of("Contact Key", "bob", "email_address", "ann@example.org")))
        .noneMatch(fields -> isDeadLetterRejected(fields, null));
  }

  @Test
  void redactsIdentifiersInText() {
    recordRequest(
        1,
        Map.of(
            Kind.KEY, List.of("ann-key", "m-501", "2026", "003Ab000"),
            Kind.EMAIL_ADDRESS, List.of("ann.lee@example.org"),
            Kind.MOBILE_NUMBER, List.of("447700900123")));

    ErasureRedactor redactor = new ErasureRedactor(store);
    Map.of(
            "/in/ANN-KEY/Sent_m-501.csv", "/in/[erased]/Sent_[erased].csv",
            "for ann.lee@example.org.zip!/a.csv", "for [erased].zip!/a.csv",
            "sms+44 7700 900123.csv", "sms[erased].csv",
            "export003AB000.csv", "export[erased].csv",
            "[erased]_m-5012_2026_joann-key.csv", "[erased]_m-5012_2026_joann-key.csv")
        .forEach((path, expected) -> assertThat(redactor.redactPath(path)).isEqualTo(expected));
  }

  @Test
  void redactsMetadataAndKeepsWatchedFileRecognizable() {
    recordRequest(1, Map.of(Kind.KEY, List.of("ann-key", "load")));
    String load =
        "{\"command\":\"load\",\"sources\":[{\"name\":\"%1$s.csv\"}],\"error\":\"Line 2: '%1$s' is no date\"}";
    MetadataRecord otherFile = new MetadataRecord("watch.in", "bob-key.csv", "\"2\"");

    assertThat(
            new ErasureRedactor(store)
                .redactRecords(
                    List.of(
                        new MetadataRecord("load", "1", load.formatted("ann-key")),
                        new MetadataRecord("watch.in", "a/ann-key.csv", "\"1\""),
                        otherFile)))
        .containsExactlyInAnyOrder(
            new MetadataRecord("load", "1", load.formatted("[erased]")),
            new MetadataRecord(
                "watch.in",
                ErasureRedactor.formatRedactedFileId(MANIFEST, "a/ann-key.csv"),
                "\"1\""),
            otherFile);
  }

  private boolean isDeadLetterRejected(Map<String, String> fields, @Nullable String raw) {
    return createFilter(ORDERS).rejects(new Rejection("orders", "file", 1, "invalid", fields, raw));
  }

  private void assertRejectsFormat1Subjects() {
    assertThat(isSendRejected("ann", 1, BEFORE)).isTrue();
    assertThat(isSendRejected("ann", 1, AFTER)).isFalse();
    assertThat(isSendRejected("Cy\u00A0", 2, BEFORE)).isTrue();
    assertThat(isSendRejected("earlier-key", 7, BEFORE)).isTrue();
    assertThat(isSendRejected("dee", 3, AFTER)).isTrue();
    Row open =
        new Row(BuiltInTables.OPEN_EVENTS).with("SubscriberKey", "dee").with("EventDate", AFTER);
    assertThat(createFilter(BuiltInTables.OPEN_EVENTS).rejects(open)).isTrue();
    assertThat(isSendRejected("bob", 4, BEFORE)).isFalse();
  }

  private boolean isSendRejected(@Nullable String key, long subscriberId, Instant time) {
    return createFilter(BuiltInTables.SENT)
        .rejects(
            new Row(BuiltInTables.SENT)
                .with("SubscriberKey", key)
                .with("SubscriberID", subscriberId)
                .with("EventDate", time));
  }

  private ErasureFilter createFilter(TableDefinition table) {
    return new PolicySnapshot(store, ZoneOffset.UTC).createErasureFilter(table);
  }

  private void recordRequest(long receipt, Map<Kind, List<String>> identifiers) {
    write(
        new ErasureLog(store)
            .createRequestBatch(
                new ErasureLog.NewRequest(
                    new UUID(0, receipt),
                    receipt,
                    identifiers,
                    new Erasure(ERASED_AT, Map.of()),
                    "case " + receipt,
                    AuditEntry.of(ERASED_AT, "officer", "erase", "receipt " + receipt))));
  }

  private void write(MetadataBatch batch) {
    for (MetadataRecord record : batch.toRecords()) {
      entries
          .computeIfAbsent(record.kind(), _ -> new HashMap<>())
          .compute(record.id(), (_, _) -> record.json());
    }
  }
}
