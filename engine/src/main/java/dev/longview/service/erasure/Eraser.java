package dev.longview.service.erasure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.longview.common.Notice;
import dev.longview.common.errors.LongviewException;
import dev.longview.config.Settings;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.Progress;
import dev.longview.service.backup.ErasureRecorder;
import dev.longview.service.derived.Reevaluation;
import dev.longview.service.ingest.LoadWriter;
import dev.longview.service.ingest.Loader;
import dev.longview.service.ingest.identity.IncompleteEventMigration;
import dev.longview.service.ingest.identity.LiveReconciler;
import dev.longview.service.subject.Identifier;
import dev.longview.service.subject.IdentifierSet;
import dev.longview.service.subject.RowSelector;
import dev.longview.service.subject.SubjectRequest;
import dev.longview.service.subject.SubjectResolver;
import dev.longview.service.subject.Subjects;
import dev.longview.storage.metadata.AuditEntry;
import dev.longview.storage.metadata.Erasure;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataBatch;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.streams.policy.ErasureLog;
import dev.longview.streams.policy.SubjectNames.Kind;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** Runs one erasure. An interrupted erasure is completed by running it again. */
final class Eraser {
  /** The limit for one command; more keys need several commands. */
  static final int MAX_KEY_COUNT = 1_000_000;

  /** What the erasure found and deleted, once the check has passed. */
  private record Outcome(
      ErasurePreview deleted,
      long deadLetterCount,
      Instant erasedAt,
      Instant completedAt,
      MetadataBatch refreshStates) {}

  private record RecordedSubjects(Subjects subjects, Instant erasedAt) {}

  private final HistoryRuntime runtime;
  private final ErasureOptions options;
  private final String user;
  private final Reevaluation reevaluation;
  private final UUID requestId = UUID.randomUUID();
  private long receipt;
  private @Nullable Outcome outcome;

  Eraser(HistoryRuntime runtime, ErasureOptions options, String user) {
    this.runtime = runtime;
    this.options = options;
    this.user = user;
    reevaluation = new Reevaluation(runtime, Progress.NONE);
  }

  /** Erases the subjects of {@code keys}, which must be distinct and not ambiguous. */
  ErasureReceipt erase(List<String> keys, Loader loader, Consumer<Notice> notices) {
    WriteOperation load;
    try (var _ = runtime.getKafkaRuntime().getWriterLock().acquire()) {
      load = loader.run(WriteOperation.ERASE, loadWriter -> outcome = erase(keys, loadWriter));
      reevaluation.recordCompletion(requireNonNull(outcome).refreshStates());
    }
    new ErasureRecorder(runtime).recordInBackups(notices);

    loader.createMaintenance().cleanUpAfterErasure();
    ErasurePreview deleted = requireNonNull(outcome).deleted();
    return new ErasureReceipt(
        load.id(),
        outcome.erasedAt(),
        user,
        options.reference(),
        deleted.keys(),
        deleted.matched(),
        deleted.unmatched(),
        deleted.rows(),
        deleted.tables(),
        outcome.deadLetterCount(),
        deleted.searchedTables(),
        deleted.skippedTables(),
        deleted.unattributedRows(),
        requireNonNull(load.version()),
        computeDeletionDeadline(runtime.getSettings(), outcome.completedAt()),
        deleted.unmatchedKeys(),
        deleted.relatedKeys());
  }

  static LocalDate computeDeletionDeadline(Settings settings, Instant completedAt) {
    return LocalDate.ofInstant(
        completedAt.plus(settings.storageRetention().deleteWithin()), settings.zone());
  }

  private Outcome erase(List<String> keys, LoadWriter loadWriter) {
    // This acquires the writer lock, allocates the id, and stores the live events that are waiting.
    loadWriter.flush();
    IncompleteEventMigration.migrateEvents(runtime);
    // A pending merge may be the only link between a stored row and a subject's key.
    new LiveReconciler(runtime).reconcileNewRows();
    receipt = WriteOperation.getLastId(getMetadataStore());
    SubjectRequest request =
        runtime.getReadModel().read(snapshot -> SubjectRequest.interpret(snapshot, keys));
    if (request.isAmbiguous()) {
      // The message is stored with the write operation, so it must not name the keys.
      throw new LongviewException(
          "A row that has just arrived gives an address to a second key. Nothing was erased. Run the command again for details.");
    }
    InterruptedErasures interruptedErasures = new InterruptedErasures(getMetadataStore(), request);
    try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
      interruptedErasures.extendRequest(snapshot, request);
    }

    RecordedSubjects recorded = recordSubjects(request, loadWriter);
    RowSelector selector = recorded.subjects().rows();
    ErasurePreview deleted =
        runtime
            .getReadModel()
            .read(snapshot -> ErasurePreview.compute(snapshot, request, recorded.subjects()));

    // No digest leads to these rows, so they go while the rows that date the id still exist.
    if (stageRows(selector, selector::buildSharedIdCondition, loadWriter) > 0) {
      loadWriter.flush();
    }
    stageRows(selector, selector::buildCondition, loadWriter);
    ErasureCheck check = new ErasureCheck(runtime, recorded.subjects());
    List<String> deadLetterKeys = check.listDeadLetterKeys();
    deadLetterKeys.forEach(this::deleteDeadLetter);
    loadWriter.flush();

    check.checkErased(recorded.erasedAt());
    MetadataBatch refreshStates = reevaluation.applyErasure(loadWriter);

    Instant completedAt = runtime.getClock().instant();
    String detail =
        "%,d keys, %,d rows, %,d keys unmatched"
            .formatted(deleted.keys(), deleted.rows(), deleted.unmatched());
    ErasureLog.recordCompletion(
        getMetadataStore(), requestId, completedAt, createAuditEntry(recorded.erasedAt(), detail));
    interruptedErasures.recordCompletion(getMetadataStore(), receipt, completedAt);
    return new Outcome(
        deleted, deadLetterKeys.size(), recorded.erasedAt(), completedAt, refreshStates);
  }

  /**
   * Records the subjects' identifiers, and waits until every partition rejects their rows. A live
   * event that was stored meanwhile can have further identifiers or a later date, so it repeats
   * until the recorded request covers the subjects.
   */
  private RecordedSubjects recordSubjects(SubjectRequest request, LoadWriter loadWriter) {
    IdentifierSet identifiers = new IdentifierSet();
    Instant erasedAt = runtime.getClock().instant();
    Map<String, Instant> recordedDates = null;
    while (true) {
      Map<String, Instant> laterDates;
      try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
        Subjects subjects = SubjectResolver.resolve(snapshot, request, options.includesShared());
        long recordedCount = identifiers.size();
        identifiers.addAll(subjects.identifiers());
        subjects
            .rows()
            .forEachDatedId(snapshot, key -> identifiers.add(new Identifier(Kind.KEY, key)));
        laterDates = subjects.rows().findDatesAfter(snapshot, erasedAt);
        if (laterDates.equals(recordedDates) && identifiers.size() == recordedCount) {
          return new RecordedSubjects(subjects, erasedAt);
        }
      }
      erasedAt = runtime.getClock().instant();
      recordedDates = new TreeMap<>(laterDates);
      recordedDates.values().removeIf(Predicate.not(erasedAt::isBefore));
      AuditEntry auditEntry =
          createAuditEntry(
              erasedAt, "%,d keys, not completed".formatted(request.getRequestedKeys().size()));
      ErasureLog.recordRequest(
          getMetadataStore(),
          new ErasureLog.NewRequest(
              requestId,
              receipt,
              identifiers.getValuesByKind(),
              new Erasure(erasedAt, recordedDates),
              options.reference(),
              auditEntry));
      loadWriter.flush();
    }
  }

  private long stageRows(
      RowSelector selector,
      Function<TableDefinition, String> conditionByTable,
      LoadWriter loadWriter) {
    return runtime
        .getReadModel()
        .read(
            snapshot -> new RowEraser(snapshot, selector, loadWriter).eraseRows(conditionByTable));
  }

  private void deleteDeadLetter(String key) {
    KafkaRuntime kafkaRuntime = runtime.getKafkaRuntime();
    String topic = kafkaRuntime.getKafkaClients().getTopics().getDeadLetterTopic();
    kafkaRuntime.getTopologyClient().send(new ProducerRecord<>(topic, key.getBytes(UTF_8), null));
  }

  private AuditEntry createAuditEntry(Instant erasedAt, String detail) {
    return AuditEntry.of(
            erasedAt, user, WriteOperation.ERASE, "receipt %d: %s".formatted(receipt, detail))
        .withReference(options.reference());
  }

  private KafkaMetadataStore getMetadataStore() {
    return runtime.getKafkaRuntime().getMetadataStore();
  }
}
