package dev.longview.service.ingest;

import static java.util.Objects.requireNonNull;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.EventTimeEvidence;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.runtime.TopologyClient;
import dev.longview.runtime.WriterLock;
import dev.longview.schema.table.Rejection;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.Progress;
import dev.longview.service.coverage.Watermarks;
import dev.longview.service.ingest.identity.LoadReconciler;
import dev.longview.storage.batch.BatchHeader;
import dev.longview.storage.batch.Batcher;
import dev.longview.storage.metadata.Counts;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.ReplacedTables;
import dev.longview.storage.metadata.RetainedVersions;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.storage.metadata.Version;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.storage.record.DeadLetter;
import dev.longview.storage.record.Provenance;
import dev.longview.storage.sort.ExternalSorter;
import dev.longview.streams.control.ControlMessage;
import dev.longview.streams.control.ControlResponse;
import dev.longview.streams.policy.Cutoffs;
import dev.longview.streams.policy.ErasureFilter;
import dev.longview.streams.policy.PolicySnapshot;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * The Kafka side of one load: it holds the writer lock, sends the batches and control messages, and
 * records the load in the metadata store.
 */
final class LoadCommitter implements LoadReconciler.Sender, AutoCloseable {
  private static final int ROWS_PER_PROGRESS_UPDATE = 1 << 16;

  private final HistoryRuntime runtime;
  private final String command;
  private final Progress progress;
  private final Instant startedAt;

  private WriterLock.@Nullable Hold lockHold;
  private long loadId;
  private long expectedOutcomeCount;
  private long outcomeCountAtCheckpoint;
  private int firstWindowIndex;
  private long sentRowCount;
  private boolean isSynced;
  private Map<String, Counts> topologyCounts = Map.of();
  private final CorrectionCounts correctionCounts = new CorrectionCounts();
  private final Map<String, Counts> additionalCounts = new TreeMap<>();
  private final Map<String, ErasureFilter> erasureFilters = new HashMap<>();
  private @Nullable PolicySnapshot policies;
  private List<WriteOperation.Window> completeWindows = List.of();
  private List<WriteOperation.Window> pendingSpans = List.of();
  private List<String> retracted = List.of();

  LoadCommitter(HistoryRuntime runtime, String command, Progress progress) {
    this.runtime = runtime;
    this.command = command;
    this.progress = progress;
    startedAt = runtime.getClock().instant();
  }

  /** Returns 0 before {@link #begin}. */
  @Override
  public long getLoadId() {
    return loadId;
  }

  /**
   * Adds those of {@code onDemandTables} that the history lacks. {@code spans} stay open in the
   * table's coverage until the rows are known to be stored.
   */
  void begin(
      List<TableDefinition> onDemandTables,
      List<WriteOperation.Source> sources,
      Collection<String> retractedTables,
      List<WriteOperation.Window> spans) {
    retracted = List.copyOf(retractedTables);
    if (onDemandTables.stream()
        .anyMatch(table -> ReplacedTables.isUnused(getKafkaRuntime().getMetadataStore(), table))) {
      getKafkaRuntime().getTableDefiner().defineTables(onDemandTables);
    }
    boolean isRecorded = lockHold != null;
    if (!isRecorded) {
      acquireLockAndAllocateLoadId();
      getKafkaRuntime().reconcileRetention();
      if (sources.isEmpty()) {
        // An operation without sources deletes rows, possibly the live event that defines a
        // watermark.
        try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
          new Watermarks(snapshot).persistLiveWatermarks(getKafkaRuntime().getMetadataStore());
        }
      }
    }
    pendingSpans = spans;
    runtime.getReadModel().setOwnLoadId(loadId);
    if (!isRecorded || !spans.isEmpty()) {
      recordOperation(WriteOperation.Outcome.RUNNING, sources, Map.of(), null, null);
    }
  }

  @Override
  public void send(ExternalSorter externalSorter) {
    TopologyClient topologyClient = getKafkaRuntime().getTopologyClient();
    List<StoredTable> tables = getVerifiedTables();
    Batcher batcher =
        new Batcher(
            BatchHeader.of(loadId, tables),
            getKafkaRuntime().getPartitionCount(),
            topologyClient::send);
    long initialSentRowCount = sentRowCount;
    externalSorter.forEachSorted(row -> {
      batcher.addSorted(row);
      sentRowCount += row.getCopyCount();
      if (sentRowCount % ROWS_PER_PROGRESS_UPDATE < row.getCopyCount()) {
        progress.update(
            "Sending", sentRowCount - initialSentRowCount, externalSorter.getRowCount());
      }
    });
    batcher.sendAllBatches();
    expectedOutcomeCount += sentRowCount - initialSentRowCount;
    isSynced &= sentRowCount == initialSentRowCount;
  }

  @Override
  public void awaitOutcomes() {
    if (!isSynced) {
      requestOutcomes();
    }
  }

  private void requestOutcomes() {
    progress.update("Deduplicating", 0, 0);
    collectAndVerifyCounts(
        getKafkaRuntime()
            .getTopologyClient()
            .sendControlMessage(ControlMessage.createSync(loadId)));
    isSynced = true;
  }

  @Override
  public void sendCorrections(ExternalSorter corrections) {
    Map<String, Counts> countsBefore = topologyCounts;
    send(corrections);
    awaitOutcomes();
    correctionCounts.add(countsBefore, topologyCounts);
  }

  void sendDeadLetter(Rejection rejection) {
    TableDefinition table = runtime.getSettings().getTable(rejection.table()).definition();
    if (policies == null) {
      policies =
          new PolicySnapshot(getKafkaRuntime().getMetadataStore(), runtime.getSettings().zone());
    }
    if (erasureFilters
        .computeIfAbsent(table.name(), _ -> requireNonNull(policies).createErasureFilter(table))
        .rejects(rejection)) {
      additionalCounts.merge(table.name(), Counts.ofErased(1), Counts::plus);
      return;
    }
    DeadLetter deadLetter = DeadLetter.of(runtime.getClock().instant(), loadId, rejection);
    String topic = getKafkaRuntime().getKafkaClients().getTopics().getDeadLetterTopic();
    getKafkaRuntime()
        .getTopologyClient()
        .send(new ProducerRecord<>(topic, deadLetter.computeKey(), deadLetter.toBytes()));
    additionalCounts.merge(table.name(), Counts.ofRejected(1), Counts::plus);
  }

  void sync(List<WriteOperation.Source> sources, List<WriteOperation.Window> windows) {
    requestOutcomes();
    completeWindows = List.copyOf(windows);
    pendingSpans = List.of();
    recordOperation(WriteOperation.Outcome.RUNNING, sources, Map.of(), null, null);
    getKafkaRuntime().getIndexer().catchUp();
  }

  WriteOperation commit(
      List<WriteOperation.Source> sources,
      List<WriteOperation.Window> windows,
      Map<String, Instant> latestEvents) {
    progress.update("Deduplicating", 0, 0);
    TopologyClient topologyClient = getKafkaRuntime().getTopologyClient();
    KafkaMetadataStore metadataStore = getKafkaRuntime().getMetadataStore();
    EventTimeEvidence.releaseHold(runtime);
    if (new Cutoffs(metadataStore, runtime.getSettings().zone()).hasAnyPeriod()) {
      topologyClient.sendControlMessage(ControlMessage.createPurge());
    }
    Long version = null;
    if (command.equals(WriteOperation.PICK_UP) || command.equals(WriteOperation.SCHEDULED_PULL)) {
      collectAndVerifyCounts(topologyClient.sendControlMessage(ControlMessage.createSync(loadId)));
    } else {
      version = commitVersion();
    }
    completeWindows = List.copyOf(windows);
    pendingSpans = List.of();
    WriteOperation load =
        recordOperation(WriteOperation.Outcome.SUCCEEDED, sources, latestEvents, version, null);
    RetainedVersions.removeExpired(
        metadataStore, runtime.getSettings().storageRetention(), runtime.getClock().instant());
    progress.update("Updating the read model", 0, 0);
    runtime.prepareToClose();
    getKafkaRuntime().getIndexer().catchUp();
    return load;
  }

  /** Call it directly after {@link #sync}. The next {@link #begin} acquires the lock again. */
  WriteOperation suspend(List<WriteOperation.Source> sources) {
    WriteOperation load =
        recordOperation(WriteOperation.Outcome.PARTIAL, sources, Map.of(), null, null);
    outcomeCountAtCheckpoint = expectedOutcomeCount;
    isSynced = false;
    policies = null;
    erasureFilters.clear();
    requireNonNull(lockHold).close();
    lockHold = null;
    return load;
  }

  private long commitVersion() {
    TopologyClient topologyClient = getKafkaRuntime().getTopologyClient();
    KafkaMetadataStore metadataStore = getKafkaRuntime().getMetadataStore();
    long version = Version.findCurrent(metadataStore).map(Version::number).orElse(0L) + 1;
    Collection<ControlResponse> responses =
        topologyClient.sendControlMessage(ControlMessage.createVersionCommit(loadId, version));
    collectAndVerifyCounts(responses);
    for (ControlResponse response : responses) {
      response
          .purged()
          .forEach((table, rowCount) ->
              additionalCounts.merge(table, Counts.ofDeleted(rowCount), Counts::plus));
    }
    // After a crash during a version commit, some partitions have a higher version number. The new
    // version must include their records too.
    long maxPartitionVersion =
        responses.stream().mapToLong(ControlResponse::version).max().orElseThrow();
    if (maxPartitionVersion > version) {
      version = maxPartitionVersion;
      topologyClient.sendControlMessage(ControlMessage.createVersionCommit(loadId, version));
    }
    metadataStore.put(
        MetadataTypes.VERSION, version, new Version(version, runtime.getClock().instant(), loadId));
    return version;
  }

  void recordFailure(List<WriteOperation.Source> sources, RuntimeException failure) {
    if (!pendingSpans.isEmpty()) {
      runtime.getReadModel().setOwnLoadId(Provenance.NO_LOAD);
    }
    boolean refused = loadId == 0 && failure instanceof InvalidInputException;
    if (lockHold == null) {
      acquireLockAndAllocateLoadId();
    }
    if (getKafkaRuntime()
        .getMetadataStore()
        .get(MetadataTypes.WRITE_OPERATION, loadId)
        .filter(WriteOperation::hasSucceeded)
        .isEmpty()) {
      String error = Objects.requireNonNullElse(failure.getMessage(), failure.toString());
      recordOperation(
          refused ? WriteOperation.Outcome.REFUSED : WriteOperation.Outcome.FAILED,
          sources,
          Map.of(),
          null,
          error);
    }
  }

  private void acquireLockAndAllocateLoadId() {
    lockHold = getKafkaRuntime().getWriterLock().acquire();
    long lastId = WriteOperation.getLastId(getKafkaRuntime().getMetadataStore());
    if (loadId == 0 || loadId != lastId) {
      // Rows stored up to a checkpoint stay recorded under the earlier load id.
      loadId = lastId + 1;
      expectedOutcomeCount -= outcomeCountAtCheckpoint;
      firstWindowIndex = completeWindows.size();
      topologyCounts = Map.of();
      additionalCounts.clear();
    }
  }

  /**
   * Returns the stored table definitions for the batch header. Throws if another process has
   * changed a configured table since this one started.
   */
  private List<StoredTable> getVerifiedTables() {
    Map<String, StoredTable> tables =
        getKafkaRuntime().getMetadataStore().getAllById(MetadataTypes.TABLE);
    for (TableDefinition configured : runtime.getSettings().listDefinitions()) {
      if (!ReplacedTables.isUnused(getKafkaRuntime().getMetadataStore(), configured)
          && !configured.equals(requireNonNull(tables.get(configured.name())).definition())) {
        throw new LongviewException(
            "Another process has changed table %s. Restart this one with the same configuration."
                .formatted(configured.name()));
      }
    }
    return List.copyOf(tables.values());
  }

  private void collectAndVerifyCounts(Collection<ControlResponse> responses) {
    Map<String, Counts> sums = new TreeMap<>();
    responses.forEach(response ->
        response.tables().forEach((table, counts) -> sums.merge(table, counts, Counts::plus)));
    topologyCounts = sums;
    long outcomeCount = sums.values().stream().mapToLong(Counts::countOperations).sum();
    if (outcomeCount != expectedOutcomeCount) {
      throw new LongviewException(
          "The load sent %,d rows and deletes, and %,d are accounted for. The state was rebuilt meanwhile, or another instance took over. Run the load again to finish it."
              .formatted(expectedOutcomeCount, outcomeCount));
    }
  }

  private WriteOperation recordOperation(
      WriteOperation.Outcome outcome,
      List<WriteOperation.Source> sources,
      Map<String, Instant> latestEvents,
      @Nullable Long version,
      @Nullable String error) {
    Map<String, Counts> tables = correctionCounts.removeFrom(topologyCounts);
    additionalCounts.forEach((table, counts) -> tables.merge(table, counts, Counts::plus));
    WriteOperation load =
        new WriteOperation(
            loadId,
            command,
            outcome,
            startedAt,
            outcome == WriteOperation.Outcome.RUNNING ? null : runtime.getClock().instant(),
            List.copyOf(sources),
            completeWindows.subList(firstWindowIndex, completeWindows.size()),
            pendingSpans,
            tables,
            retracted,
            latestEvents,
            version,
            error);
    getKafkaRuntime().getMetadataStore().put(MetadataTypes.WRITE_OPERATION, loadId, load);
    return load;
  }

  private KafkaRuntime getKafkaRuntime() {
    return runtime.getKafkaRuntime();
  }

  @Override
  public void close() {
    if (lockHold != null) {
      lockHold.close();
    }
  }
}
