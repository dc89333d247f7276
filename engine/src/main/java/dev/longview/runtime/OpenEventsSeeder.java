package dev.longview.runtime;

import dev.longview.config.RetentionPolicy;
import dev.longview.readmodel.ReadModel;
import dev.longview.readmodel.SeedRows;
import dev.longview.readmodel.Snapshot;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Row;
import dev.longview.storage.batch.BatchHeader;
import dev.longview.storage.batch.Batcher;
import dev.longview.storage.batch.RowPacker;
import dev.longview.storage.metadata.EffectiveRetention;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.TableSeed;
import dev.longview.storage.record.Provenance;
import dev.longview.storage.sort.ExternalSorter;
import dev.longview.streams.control.ControlMessage;
import dev.longview.streams.control.ControlResponse;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;

/**
 * Copies the rows of {@code opens} and {@code last_opens} to an {@code open_events} that was added
 * to an existing history. It only inserts absent keys, and the {@link TableSeed} stays pending
 * until every row is stored, so the next writer completes an interrupted run.
 *
 * <p>A copy keeps the load id and the load time of its original, so that undo and retention delete
 * both together. Like live events, the copies become part of the next version.
 */
public final class OpenEventsSeeder implements AutoCloseable {
  private final KafkaRuntime kafkaRuntime;
  private final Path scratchDirectory;
  private final RowPacker packer = new RowPacker(BuiltInTables.OPEN_EVENTS);
  private ExternalSorter sorter;
  private long stagedLoadId;

  private OpenEventsSeeder(KafkaRuntime kafkaRuntime, Path scratchDirectory) {
    this.kafkaRuntime = kafkaRuntime;
    this.scratchDirectory = scratchDirectory;
    sorter = new ExternalSorter(scratchDirectory);
  }

  /** Seeds the table if its {@link TableSeed} is pending, and waits for the read model. */
  public static void seedIfPending(HistoryRuntime runtime) {
    seedIfPending(runtime.getKafkaRuntime(), runtime.getReadModel(), runtime.getDataDirectory());
  }

  static void seedIfPending(
      KafkaRuntime kafkaRuntime, ReadModel model, DataDirectory dataDirectory) {
    if (findPendingSeed(kafkaRuntime).isEmpty()) {
      return;
    }
    try (var _ = kafkaRuntime.getWriterLock().acquire();
        OpenEventsSeeder seeder =
            new OpenEventsSeeder(kafkaRuntime, dataDirectory.getScratchDirectory())) {
      // Another instance may have seeded the table while this one waited for the lock.
      findPendingSeed(kafkaRuntime).ifPresent(seed -> seeder.seedTable(seed, model));
    }
  }

  private static Optional<TableSeed> findPendingSeed(KafkaRuntime kafkaRuntime) {
    return kafkaRuntime
        .getMetadataStore()
        .get(MetadataTypes.TABLE_SEED, TableSeed.ID)
        .filter(seed -> seed.firstVersion() == null);
  }

  private void seedTable(TableSeed seed, ReadModel model) {
    // The keyed topic may still hold batches that were packed without the table.
    syncTopology();
    kafkaRuntime.getIndexer().catchUp();
    Instant latestLiveEvent = seed.latestLiveEvent();
    try (Snapshot snapshot = model.openSnapshot()) {
      if (latestLiveEvent == null) {
        latestLiveEvent = SeedRows.findLatestLiveEvent(snapshot).orElse(Instant.EPOCH);
      }
      SeedRows.forEachMissingRow(snapshot, this::stageRow);
    }
    sendStagedRows();
    long firstVersion = syncTopology();
    RetentionPolicy policy =
        EffectiveRetention.getPolicy(kafkaRuntime.getMetadataStore(), TableSeed.ID);
    if (policy.period() != null && policy.basis() == RetentionPolicy.Basis.LOAD) {
      // Only a rebuilt state records that the events which opens has purged must not be readmitted.
      kafkaRuntime.rebuildState();
    }
    kafkaRuntime
        .getMetadataStore()
        .put(
            MetadataTypes.TABLE_SEED,
            TableSeed.ID,
            new TableSeed(seed.lastLoadId(), latestLiveEvent, firstVersion));
    kafkaRuntime.getIndexer().catchUp();
  }

  private void stageRow(Row row, long loadId, Instant loadedAt) {
    if (loadId != stagedLoadId) {
      sendStagedRows();
      sorter.close();
      sorter = new ExternalSorter(scratchDirectory);
      stagedLoadId = loadId;
    }
    sorter.add(packer.packConditionalOverwrite(null, row, loadedAt));
  }

  private void sendStagedRows() {
    Batcher batcher =
        new Batcher(
            BatchHeader.of(
                stagedLoadId, kafkaRuntime.getMetadataStore().getAll(MetadataTypes.TABLE)),
            kafkaRuntime.getPartitionCount(),
            kafkaRuntime.getTopologyClient()::send);
    sorter.forEachSorted(batcher::addSorted);
    batcher.sendAllBatches();
  }

  /** Waits until the rows sent so far are stored, and returns the first version that has them. */
  private long syncTopology() {
    return kafkaRuntime
        .getTopologyClient()
        .sendControlMessage(ControlMessage.createSync(Provenance.NO_LOAD))
        .stream()
        .mapToLong(ControlResponse::version)
        .max()
        .orElseThrow();
  }

  @Override
  public void close() {
    sorter.close();
  }
}
