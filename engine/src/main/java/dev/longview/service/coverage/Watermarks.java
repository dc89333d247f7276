package dev.longview.service.coverage;

import dev.longview.readmodel.Snapshot;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataBatch;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.WriteOperation;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Computes each table's watermark: the latest event time received from a successful load or a live
 * producer. It is based on the events received, not on the rows still stored, so only truncating
 * the table lowers it.
 */
public final class Watermarks {

  private final Snapshot snapshot;
  private final Map<String, Instant> persistedLiveWatermarks;
  private final List<WriteOperation> loads;

  public Watermarks(Snapshot snapshot) {
    this.snapshot = snapshot;
    loads = WriteOperation.listAll(snapshot.getMetadataStore());
    persistedLiveWatermarks = snapshot.getMetadataStore().getAllById(MetadataTypes.LIVE_WATERMARK);
  }

  /**
   * Returns the watermark of {@code table}. Empty until the table has received an event, and for a
   * table without an event time.
   */
  public Optional<Instant> findWatermark(TableDefinition table) {
    String sourceTable = Objects.requireNonNullElse(table.sourceTable(), table.name());
    Stream<Instant> loadedEventTimes =
        listLoadsSinceTruncate(table).stream()
            .filter(WriteOperation::hasSucceeded)
            .flatMap(load -> Stream.ofNullable(load.latestEvents().get(sourceTable)));
    return Stream.concat(loadedEventTimes, findLiveWatermark(table).stream())
        .max(Comparator.naturalOrder());
  }

  /**
   * Persists each table's latest live event time, so that the watermark is unchanged when those
   * rows are deleted.
   */
  public void persistLiveWatermarks(KafkaMetadataStore metadataStore) {
    metadataStore.write(createLiveWatermarkBatch());
  }

  /** Returns the batch that {@link #persistLiveWatermarks} would write. */
  public MetadataBatch createLiveWatermarkBatch() {
    MetadataBatch batch = new MetadataBatch();
    for (TableDefinition table : snapshot.listTables()) {
      findLiveWatermark(table)
          .filter(latest -> !latest.equals(persistedLiveWatermarks.get(getLiveWatermarkId(table))))
          .ifPresent(
              latest -> batch.put(MetadataTypes.LIVE_WATERMARK, getLiveWatermarkId(table), latest));
    }
    return batch;
  }

  private Optional<Instant> findLiveWatermark(TableDefinition table) {
    // A repeated open counts toward the watermark of opens, and last_opens has the latest one.
    Stream<Instant> storedEventTimes =
        Stream.concat(
                Stream.of(table),
                Stream.of(BuiltInTables.LAST_OPENS)
                    .filter(secondaryTable -> table.name().equals(secondaryTable.sourceTable())))
            .flatMap(candidateTable ->
                Stream.ofNullable(snapshot.getLatestLiveEvents().get(candidateTable.name())));
    return Stream.concat(
            storedEventTimes,
            Stream.ofNullable(persistedLiveWatermarks.get(getLiveWatermarkId(table))))
        .max(Comparator.naturalOrder());
  }

  /** The id changes when the table is truncated, which invalidates the earlier entry. */
  private String getLiveWatermarkId(TableDefinition table) {
    return table.name() + "/" + (loads.size() - listLoadsSinceTruncate(table).size());
  }

  /** Lists the write operations since {@code table} was last truncated. */
  public List<WriteOperation> listLoadsSinceTruncate(TableDefinition table) {
    return WriteOperation.listSinceTruncate(loads, table.name());
  }
}
