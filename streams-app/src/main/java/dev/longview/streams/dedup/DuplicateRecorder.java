package dev.longview.streams.dedup;

import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.record.Provenance;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongList;
import java.util.function.Consumer;

/** Collects the {@link DuplicateRecord}s of one {@link TableMerge}. Not thread-safe. */
public final class DuplicateRecorder {
  /** Keeps a record under 512 KiB. */
  private static final int MAX_HASHES = 32 << 10;

  private final DuplicateRecord.Origin origin;
  private final KeyHasher hasher;
  private final Consumer<byte[]> output;
  private final LongList matchedHashes = new LongArrayList();
  private final LongList discardedHashes = new LongArrayList();
  private final LongList discardedTimeBuckets = new LongArrayList();

  public DuplicateRecorder(
      DuplicateRecord.Origin origin, HistoryManifest manifest, Consumer<byte[]> output) {
    this.origin = origin;
    this.output = output;
    hasher = new KeyHasher(manifest);
  }

  void addMatched(byte[] key) {
    writeIfFull();
    matchedHashes.add(hasher.hashKey(key));
  }

  void addDiscarded(byte[] key, long timeBucket) {
    writeIfFull();
    discardedHashes.add(hasher.hashKey(key));
    discardedTimeBuckets.add(timeBucket);
  }

  /** A load writes a record even without duplicates, as evidence that they were being recorded. */
  void finish(long duplicateCount) {
    if (origin.loadId() != Provenance.NO_LOAD || countHashes() > 0) {
      writeRecord(duplicateCount);
    }
  }

  private int countHashes() {
    return matchedHashes.size() + discardedHashes.size();
  }

  private void writeIfFull() {
    if (countHashes() == MAX_HASHES) {
      writeRecord(0);
    }
  }

  private void writeRecord(long duplicateCount) {
    output.accept(
        new DuplicateRecord(
                origin, duplicateCount, matchedHashes, discardedHashes, discardedTimeBuckets)
            .toBytes());
    matchedHashes.clear();
    discardedHashes.clear();
    discardedTimeBuckets.clear();
  }
}
