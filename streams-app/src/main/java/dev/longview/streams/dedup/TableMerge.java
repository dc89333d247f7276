package dev.longview.streams.dedup;

import dev.longview.schema.avro.RowDecoder;
import dev.longview.schema.table.Row;
import dev.longview.storage.batch.Operation;
import dev.longview.storage.batch.PackedRow;
import dev.longview.storage.batch.PartialRows;
import dev.longview.storage.metadata.Counts;
import dev.longview.storage.record.Provenance.Change;
import dev.longview.streams.policy.ErasureFilter;
import dev.longview.streams.state.BlockStore;
import dev.longview.streams.state.Entry;
import dev.longview.streams.state.TimeBuckets;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongList;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Merges sorted rows of one table into its state. All rows with the same primary key are merged
 * together and only their net effect is written, so replaying a file with conflicting rows still
 * changes nothing.
 */
public final class TableMerge {
  private final BlockStore.Editor editor;
  private final MergeStrategy mergeStrategy;
  private final RowDecoder decoder;
  private final ErasureFilter erasures;
  private final RetentionBounds retentionBounds;
  private final HistoryWriter history;
  private final DuplicateRecorder duplicates;
  private final PartialRows partialRows;
  private final boolean holdsEvents;
  private final boolean isDerived;
  private final boolean refreshesLoadTime;
  private final int schemaId;
  private final long now;

  // State of the current key.
  private byte @Nullable [] key;
  private @Nullable Entry stored;
  private @Nullable Entry current;
  private long acceptedCount;
  private boolean wasErased;
  private boolean matched;
  private boolean hasPartialRow;
  private final LongList discardedTimeBuckets = new LongArrayList();
  private long loadTime;
  private Operation lastOperation = Operation.MERGE;

  private long insertedCount;
  private long updatedCount;
  private long duplicateCount;
  private long expiredCount;
  private long erasedCount;
  private long deletedCount;
  private long removalCount;
  private long conflictCount;

  /**
   * {@code schemaId} identifies the schema that the rows were packed with, which may be older than
   * the table's.
   */
  public TableMerge(
      TableState table,
      int schemaId,
      RetentionBounds retentionBounds,
      HistoryWriter history,
      DuplicateRecorder duplicates,
      PartialRows partialRows,
      long now) {
    editor = table.blockStore().createEditor();
    mergeStrategy = table.mergeStrategy();
    decoder = table.decoder();
    erasures = table.erasures();
    refreshesLoadTime = table.definition().mergeRule().isLastLoaded();
    this.schemaId = schemaId;
    this.retentionBounds = retentionBounds;
    this.history = history;
    this.duplicates = duplicates;
    this.partialRows = partialRows;
    holdsEvents = table.definition().isEventTable();
    isDerived = table.definition().derived();
    this.now = now;
  }

  public void accept(PackedRow row) {
    byte[] rowKey = row.getHistoryKey();
    if (!Arrays.equals(rowKey, key)) {
      flushKey();
      key = rowKey;
      stored = editor.moveTo(rowKey);
      current = stored;
      acceptedCount = 0;
      wasErased = false;
      matched = false;
      hasPartialRow = false;
      discardedTimeBuckets.clear();
    }
    if (row.hasPrecondition() && !isStored(rowKey, row.getExpectedValue(schemaId))) {
      conflictCount += row.getCopyCount();
      return;
    }
    lastOperation = row.getOperation();
    loadTime = row.getLoadTimeOrDefault(now);
    switch (lastOperation) {
      case MERGE, OVERWRITE -> mergeRow(rowKey, row);
      case DELETE -> {
        current = null;
        removalCount += row.getCopyCount();
      }
      case ERASE -> {
        eraseKey(rowKey);
        removalCount += row.getCopyCount();
      }
    }
  }

  /** Writes back the last block, and returns the row counts by outcome. */
  public Counts finish() {
    flushKey();
    editor.finish();
    history.flush();
    duplicates.finish(duplicateCount);
    partialRows.flush();
    return new Counts(
        insertedCount,
        updatedCount,
        duplicateCount,
        expiredCount,
        erasedCount,
        0,
        deletedCount,
        removalCount,
        conflictCount);
  }

  /** Whether the key's stored row is {@code value}, or is absent if {@code value} is null. */
  private boolean isStored(byte[] rowKey, byte @Nullable [] value) {
    if (stored == null || value == null) {
      return stored == null && value == null;
    }
    return mergeStrategy.isEquivalent(
        stored,
        mergeStrategy.createEntry(rowKey, decoder.decode(value), value, stored.loadBucket()));
  }

  private void mergeRow(byte[] rowKey, PackedRow packed) {
    byte[] value = packed.toHistoryValue(schemaId);
    Row row = decoder.decode(schemaId, packed.getBody(), packed.getAbsentColumns());
    row.setHasClientId(packed.hasClientId());
    // A backup records when a row last changed, but not when a load last refreshed its load time.
    long loadTimeBucket = TimeBuckets.ofMillis(refreshesLoadTime ? now : loadTime);
    Entry incoming = mergeStrategy.createEntry(rowKey, row, value, loadTimeBucket);
    if (retentionBounds.hasExpired(incoming)
        || (current == null && retentionBounds.wasPurged(incoming))) {
      expiredCount += packed.getCopyCount();
      if (packed.hasPrecondition()) {
        // Delete the row that was to be replaced, even though its replacement has expired.
        current = null;
      }
      return;
    }
    // An expired row that is not yet purged must not take precedence over a later one, such as a
    // repeat open.
    Entry merged =
        current == null
                || lastOperation == Operation.OVERWRITE
                || retentionBounds.hasExpired(current)
            ? incoming
            : mergeOrDefer(current, incoming, row, packed);
    // A derived row comes from rows that the filter has admitted, such as those of a person who
    // subscribed again after an erasure.
    if (!isDerived && !isUnchanged(merged) && erasures.rejects(row)) {
      erasedCount += packed.getCopyCount();
      return;
    }
    if (stored != null && lastOperation == Operation.MERGE) {
      classifyIncoming(stored, incoming, merged);
    }
    current = merged;
    acceptedCount += packed.getCopyCount();
  }

  /**
   * Merges {@code incoming}, or writes it to {@link PartialRows} if that needs the stored values.
   * The key's later copies of the same event then follow it, so that they apply in order.
   */
  private Entry mergeOrDefer(Entry entry, Entry incoming, Row row, PackedRow packed) {
    boolean followsPartialRow =
        hasPartialRow && entry.value().length == 0 && incoming.eventSecond() == entry.eventSecond();
    if (!followsPartialRow && !mergeStrategy.needsStoredValues(entry, incoming, row)) {
      return mergeStrategy.merge(entry, incoming, row);
    }
    if (!erasures.rejects(row)) {
      partialRows.add(packed);
      hasPartialRow = true;
    }
    return entry;
  }

  /**
   * Classifies {@code incoming} as matched or discarded. An event with the stored event's time
   * matches it, even if it has fewer columns.
   */
  @SuppressWarnings("ReferenceEquality") // Same reference means the incoming row was discarded.
  private void classifyIncoming(Entry storedEntry, Entry incoming, Entry merged) {
    if (merged != current || (holdsEvents && incoming.eventSecond() == storedEntry.eventSecond())) {
      matched = true;
    } else if (!matched) {
      discardedTimeBuckets.add(TimeBuckets.ofSeconds(incoming.eventSecond()));
    }
  }

  /**
   * Whether storing {@code entry} is a no-op. An overwrite is compared by bytes, so that it can
   * re-encrypt a value with a new key.
   */
  private boolean isUnchanged(Entry entry) {
    return stored != null
        && !wasErased
        && mergeStrategy.isEquivalent(stored, entry)
        && !mergeStrategy.mayDiffer(stored, entry)
        && (lastOperation == Operation.MERGE
            || stored.value().length == 0
            || Arrays.equals(stored.value(), entry.value()));
  }

  private void flushKey() {
    if (key == null) {
      return;
    }
    duplicateCount += acceptedCount;
    if (current == null) {
      flushRemoval(key);
    } else if (acceptedCount > 0 && !isUnchanged(current)) {
      flushChange(current);
    } else {
      flushDuplicate(current);
    }
  }

  private void flushDuplicate(Entry entry) {
    if (matched) {
      duplicates.addMatched(entry.key());
    } else {
      for (int index = 0; index < discardedTimeBuckets.size(); index++) {
        duplicates.addDiscarded(entry.key(), discardedTimeBuckets.getLong(index));
      }
    }
    if (refreshesLoadTime && stored != null && entry.loadBucket() > stored.loadBucket()) {
      editor.setEntry(stored.withLoadBucket(entry.loadBucket()));
    }
  }

  private void flushChange(Entry entry) {
    history.write(
        stored == null || wasErased ? Change.INSERT : Change.UPDATE,
        entry.key(),
        entry.value(),
        loadTime);
    editor.setEntry(entry);
    duplicateCount--;
    if (stored == null) {
      insertedCount++;
    } else {
      updatedCount++;
    }
  }

  /**
   * Writes the erase record immediately, not as part of the key's net effect: a later row with the
   * same key must not cancel the erasure of earlier versions.
   */
  private void eraseKey(byte[] erasedKey) {
    // The row may already be deleted from the state, yet still be in earlier versions.
    if (!wasErased) {
      history.write(Change.ERASE, erasedKey, null, now);
      wasErased = true;
    }
    current = null;
  }

  private void flushRemoval(byte[] removedKey) {
    if (stored == null) {
      return;
    }
    if (!wasErased) {
      history.write(Change.DELETE, removedKey, null, now);
    }
    editor.setEntry(null);
    deletedCount++;
  }
}
