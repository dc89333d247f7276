package dev.longview.service.backup;

import static java.util.Objects.requireNonNull;

import dev.longview.common.Notice;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import dev.longview.common.json.Json;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.runtime.OpenEventsSeeder;
import dev.longview.runtime.encryption.KeyringManager;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.Progress;
import dev.longview.service.derived.RefreshStates;
import dev.longview.service.ingest.LoadWriter;
import dev.longview.service.ingest.Loader;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.metadata.BackupRecord;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.IncompleteEvent;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataBatch;
import dev.longview.storage.metadata.MetadataRecord;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataType;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.OpenEventsMigration;
import dev.longview.storage.metadata.ReplacedTables;
import dev.longview.storage.metadata.RestoreMarker;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.storage.metadata.Version;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.storage.record.Provenance;
import dev.longview.streams.control.ControlMessage;
import dev.longview.streams.policy.ErasureRedactor;
import dev.longview.streams.policy.PolicySnapshot;
import java.io.IOException;
import java.nio.file.Path;
import java.time.temporal.ChronoUnit;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Loads a backup into an empty history, with the version number and exactly the rows of the version
 * that was backed up. A cursor at that version therefore remains valid, and a cursor at any other
 * version must resynchronise. The rows of people who were erased after the backup are omitted.
 */
final class Restore {
  private static final long VERSION_GAP = 100_000;

  /**
   * Metadata types that are specific to the original Kafka cluster, or that other steps of the
   * restore write.
   */
  private static final Set<String> EXCLUDED_METADATA_TYPES =
      Stream.of(
              MetadataTypes.MANIFEST,
              MetadataTypes.TABLE,
              MetadataTypes.VERSION,
              MetadataTypes.CHANGELOG_IDENTITY,
              MetadataTypes.REPAIR,
              MetadataTypes.REGISTRY,
              MetadataTypes.RETENTION,
              MetadataTypes.SETTINGS,
              MetadataTypes.ERASURE,
              MetadataTypes.ERASURE_REQUEST,
              MetadataTypes.ERASURE_DIGESTS,
              MetadataTypes.ERASURE_OFFSETS,
              MetadataTypes.DELIVERY)
          .map(MetadataType::name)
          .collect(Collectors.toSet());

  private final HistoryRuntime runtime;
  private final Progress progress;
  private final BackupDirectory backupDirectory;
  private final Manifest manifest;
  private final List<MetadataRecord> metadataRecords;
  private final MetadataStore backupMetadata;
  private final Consumer<Notice> noticeListener;
  private final RestoredErasures erasures;

  private Restore(
      HistoryRuntime runtime,
      BackupDirectory backupDirectory,
      List<Path> erasureSources,
      Progress progress,
      Consumer<Notice> noticeListener)
      throws IOException {
    this.runtime = runtime;
    this.backupDirectory = backupDirectory;
    this.progress = progress;
    this.noticeListener = noticeListener;
    progress.update("Checking the backup", 0, 0);
    manifest = backupDirectory.verify();
    metadataRecords =
        OpenEventsMigration.migrateRecords(
            backupDirectory.readMetadata(), runtime.getConfiguredSettings().listDefinitions());
    backupMetadata = MetadataStore.of(metadataRecords);
    HistoryManifest.of(backupMetadata).orElseThrow().checkFormat();
    erasures = new RestoredErasures(backupDirectory, backupMetadata, erasureSources);
  }

  /**
   * Restores the backup in {@code source}, or resumes an interrupted restore of the same backup.
   *
   * @throws InvalidInputException if the backup is damaged, or the history is not empty
   */
  static RestoreResult run(
      HistoryRuntime runtime,
      Path source,
      List<Path> erasureSources,
      Progress progress,
      Consumer<Notice> noticeListener) {
    BackupDirectory backupDirectory = new BackupDirectory(source);
    try {
      return new Restore(runtime, backupDirectory, erasureSources, progress, noticeListener)
          .run(
              new RestoreMarker(backupDirectory.computeId(), backupDirectory.getRoot().toString()));
    } catch (IOException e) {
      throw new LongviewException(
          "Can't read the backup in %s (%s).".formatted(backupDirectory.getRoot(), e), e);
    }
  }

  private RestoreResult run(RestoreMarker restoreMarker) {
    List<TableDefinition> tables =
        backupMetadata.getAll(MetadataTypes.TABLE).stream().map(StoredTable::definition).toList();
    tables.forEach(this::checkCompatible);
    runtime.getStoredSettings().inheritFromBackup(backupMetadata, manifest.zone());
    KafkaRuntime kafkaRuntime = runtime.startRestoring();
    KafkaMetadataStore metadataStore = kafkaRuntime.getMetadataStore();
    try (var _ = kafkaRuntime.getWriterLock().acquire()) {
      if (RestoreMarker.find(metadataStore)
          .filter(existingMarker -> existingMarker.backup().equals(restoreMarker.backup()))
          .isEmpty()) {
        checkHistoryEmpty(kafkaRuntime);
      }
      // Apply the backup's settings to the topics only after validation, so that a rejected restore
      // changes nothing.
      runtime.getKafkaRuntime();
      metadataStore.put(MetadataTypes.RESTORE_MARKER, RestoreMarker.ID, restoreMarker);
      kafkaRuntime.getTableDefiner().registerMissingTables(tables);
      // An interrupted attempt may have been given further erasures.
      erasures.addRequests(metadataStore);
      MetadataStore laterErasures = erasures.createLaterRequestStore();
      PolicySnapshot laterPolicies =
          new PolicySnapshot(laterErasures, runtime.getSettings().zone());
      copyMetadata(metadataStore, new ErasureRedactor(laterErasures), laterPolicies);
      erasures.writeRequests(metadataStore, true);
      runtime.getStoredSettings().storeInherited(metadataStore, runtime.getClock().instant());
      Map<TableDefinition, TableDefinition> targetTables = new LinkedHashMap<>();
      tables.forEach(table -> targetTables.put(table, getConfiguredDefinition(table)));
      List<TableDefinition> emptiedTables =
          tables.stream()
              .filter(
                  table -> table.needsReevaluationOnErasure() && erasures.countLaterRequests() > 0)
              .toList();
      emptiedTables.forEach(table ->
          noticeListener.accept(
              RefreshStates.recordEmptyRestore(
                  metadataStore, table.name(), runtime.getClock().instant())));
      RestoredRows rows =
          new RestoredRows(backupDirectory, manifest, laterPolicies, targetTables, emptiedTables);
      Loader loader = new Loader(runtime, progress);
      WriteOperation load = loader.run(WriteOperation.RESTORE, writer -> copyRows(rows, writer));
      WriteOperation lastLoad =
          rows.countOmittedRows() == 0
              ? load
              : loader.run(WriteOperation.ERASE, rows::eraseOmittedRows);
      // The maintenance after the first load may have stored offsets that precede the erased keys.
      metadataStore.remove(
          MetadataTypes.ERASURE_OFFSETS,
          metadataStore.getJsonById(MetadataTypes.ERASURE_OFFSETS.name()).keySet());
      checkRowCounts(requireNonNull(lastLoad.version()), rows.countCopiedRows());
      skipLostVersionNumbers(lastLoad, kafkaRuntime);
      OpenEventsSeeder.seedIfPending(runtime);
      erasures.writeRequests(metadataStore, false);
      RestoredRetention.applyPolicies(runtime, backupMetadata, manifest, noticeListener);
      new BackupRecords(runtime)
          .addKnown(
              new BackupRecord(
                  HistoryManifest.of(backupMetadata).orElseThrow().id(),
                  restoreMarker.directory(),
                  restoreMarker.backup(),
                  manifest.createdAt(),
                  null),
              noticeListener);
      metadataStore.remove(MetadataTypes.RESTORE_MARKER, List.of(RestoreMarker.ID));
      addFollowUpNotices(rows.countOmittedRows());
      return new RestoreResult(requireNonNull(load.version()), rows.countCopiedRows());
    }
  }

  private TableDefinition getConfiguredDefinition(TableDefinition table) {
    return runtime.getSettings().listDefinitions().stream()
        .filter(candidate -> candidate.name().equals(table.name()))
        .filter(candidate -> table.onDemand() || !candidate.onDemand())
        .findFirst()
        .orElse(table);
  }

  private void checkCompatible(TableDefinition table) {
    TableDefinition configuredTable = getConfiguredDefinition(table);
    ReplacedTables.checkSameOrigin(table, configuredTable);
    if (!configuredTable.primaryKey().equals(table.primaryKey())
        || !configuredTable.mergeRule().equals(table.mergeRule())
        || !Objects.equals(configuredTable.eventTime(), table.eventTime())
        || !configuredTable.columns().containsAll(table.columns())) {
      throw new InvalidInputException(
          "The configuration's table %s differs from the backup's by more than added columns. Leave it out of the configuration for the restore."
              .formatted(table.name()));
    }
  }

  private void checkHistoryEmpty(KafkaRuntime kafkaRuntime) {
    KafkaClients kafkaClients = kafkaRuntime.getKafkaClients();
    MetadataStore metadataStore = kafkaRuntime.getMetadataStore();
    List<String> topics =
        metadataStore.getAll(MetadataTypes.TABLE).stream()
            .map(table -> kafkaClients.getTopics().getHistoryTopic(table.getName()))
            .toList();
    if (Version.findCurrent(metadataStore).isPresent()
        || RestoreMarker.find(metadataStore).isPresent()
        || kafkaClients.fetchEndOffsets(kafkaClients.listPartitions(topics)).values().stream()
            .anyMatch(end -> end > 0)) {
      throw new InvalidInputException(
          "This history already holds data. Restore into a new --data directory, and on a cluster under a new topics.prefix too.");
    }
  }

  /**
   * Copies the backup's metadata. The history keeps its own id and partition count, and inherits
   * the backup's digest key, with which erased subjects are hashed.
   */
  private void copyMetadata(
      KafkaMetadataStore metadataStore, ErasureRedactor redactor, PolicySnapshot laterErasures) {
    HistoryManifest targetManifest = HistoryManifest.of(metadataStore).orElseThrow();
    HistoryManifest sourceManifest = HistoryManifest.of(backupMetadata).orElseThrow();
    MetadataBatch batch = new MetadataBatch();
    batch.put(
        MetadataTypes.MANIFEST,
        HistoryManifest.ID,
        new HistoryManifest(
            targetManifest.id(),
            targetManifest.format(),
            targetManifest.partitions(),
            sourceManifest.digestKey(),
            sourceManifest.createdAt()));
    batch.copyRecords(
        redactor.redactRecords(
            metadataRecords.stream()
                .filter(record -> !EXCLUDED_METADATA_TYPES.contains(record.kind()))
                .filter(record -> !isErasedEvent(record, laterErasures))
                .toList()));
    metadataStore.write(batch);
  }

  /** Whether {@code record} is an {@link IncompleteEvent} of a person who was erased later. */
  private static boolean isErasedEvent(MetadataRecord record, PolicySnapshot laterErasures) {
    if (!record.kind().equals(MetadataTypes.INCOMPLETE_EVENT.name())) {
      return false;
    }
    Row row = Json.read(requireNonNull(record.json()), IncompleteEvent.class).toRow();
    return laterErasures.createErasureFilter(row.getTable()).rejects(row);
  }

  private void copyRows(RestoredRows rows, LoadWriter writer) {
    // A load applies the configured retention when it begins. Remove it again: no policy may filter
    // the restored rows yet.
    writer.flushAsync();
    KafkaMetadataStore metadataStore = runtime.getKafkaRuntime().getMetadataStore();
    metadataStore.remove(
        MetadataTypes.RETENTION,
        metadataStore.getJsonById(MetadataTypes.RETENTION.name()).keySet());
    // The first tables are read while the topology starts, and the others while it stores rows.
    Iterator<TableDefinition> tables = rows.listTablesSmallestFirst().iterator();
    rows.stageTables(tables, writer, progress);
    runtime
        .getKafkaRuntime()
        .getTopologyClient()
        .sendControlMessage(
            ControlMessage.createVersionCommit(Provenance.NO_LOAD, manifest.version() - 1));
    while (tables.hasNext()) {
      writer.flushAsync();
      rows.stageTables(tables, writer, progress);
    }
  }

  /**
   * Commits the same rows again under a much higher version number. The original history may have
   * committed versions after the backup, and a consumer that presents one of those numbers must be
   * rejected.
   */
  private void skipLostVersionNumbers(WriteOperation load, KafkaRuntime kafkaRuntime) {
    long nextVersion = (requireNonNull(load.version()) / VERSION_GAP + 2) * VERSION_GAP;
    kafkaRuntime
        .getTopologyClient()
        .sendControlMessage(ControlMessage.createVersionCommit(Provenance.NO_LOAD, nextVersion));
    kafkaRuntime
        .getMetadataStore()
        .put(
            MetadataTypes.VERSION,
            nextVersion,
            new Version(nextVersion, runtime.getClock().instant(), load.id()));
  }

  private void checkRowCounts(long version, Map<String, Long> expectedCounts) {
    try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
      for (TableDefinition table : snapshot.listTables()) {
        long expectedCount = expectedCounts.getOrDefault(table.name(), 0L);
        long actualCount =
            snapshot.queryLong(
                "SELECT count(*) FROM " + Revisions.ofVersion(version).buildSubquery(table));
        // An interrupted attempt may have seeded a secondary table.
        boolean mayHaveSeedRows =
            backupMetadata.get(MetadataTypes.TABLE_SEED, table.name()).isPresent();
        if (mayHaveSeedRows ? actualCount < expectedCount : actualCount != expectedCount) {
          throw new LongviewException(
              "Table %s has %,d rows, and the backup has %,d. Stop whatever else writes here, then restore into a new history."
                  .formatted(table.name(), actualCount, expectedCount));
        }
      }
    }
  }

  private void addFollowUpNotices(long omittedRowCount) {
    if (!manifest.secureTables().isEmpty()) {
      noticeListener.accept(
          Notice.warning(
              "The secure columns of %s need their keyring."
                  .formatted(String.join(", ", manifest.secureTables())),
              "Put your copy at %s.".formatted(new KeyringManager(runtime).resolveKeyringFile())));
    }
    if (!manifest.zone().equals(runtime.getSettings().zone().getId())) {
      noticeListener.accept(
          Notice.warning(
              "The backup used time zone %s.".formatted(manifest.zone()),
              "Set that zone to get the same coverage."));
    }
    noticeListener.accept(
        Notice.note(
            "Erasures applied from after %s: %,d, which removed %,d rows. Repeat any erasure that could not be recorded in this backup."
                .formatted(
                    manifest.createdAt().truncatedTo(ChronoUnit.SECONDS),
                    erasures.countLaterRequests(),
                    omittedRowCount)));
    noticeListener.accept(
        Notice.note(
            "A consumer that read a version after %d must resynchronise with `longview delta TABLE --since 0`."
                .formatted(manifest.version())));
  }
}
