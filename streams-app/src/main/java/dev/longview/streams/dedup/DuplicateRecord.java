package dev.longview.streams.dedup;

import dev.longview.common.bytes.ByteInput;
import dev.longview.common.bytes.ByteOutput;
import dev.longview.common.errors.LongviewException;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongList;

/**
 * A record of the duplicates topic: keys of one table for which incoming rows changed nothing. The
 * history topics don't record such rows, and an undo needs to know which other loads contained a
 * row.
 *
 * @param duplicateCount this record's part of the load's {@link Counts#duplicate}, to detect
 *     missing records
 * @param matchedHashes the {@link KeyHasher} hashes of keys whose stored row arrived again
 * @param discardedHashes the hashes of keys for which only different rows arrived, which the merge
 *     rule discarded; one for each such row
 * @param discardedTimeBuckets the event time of each discarded row, in {@link TimeBuckets}
 */
public record DuplicateRecord(
    Origin origin,
    long duplicateCount,
    LongList matchedHashes,
    LongList discardedHashes,
    LongList discardedTimeBuckets) {
  private static final int FORMAT_VERSION = 1;

  /**
   * The source of the rows.
   *
   * @param loadId 0 for live events
   * @param lastLoadId the latest load that had reached the partition; 0 after a rebuild of the
   *     state
   * @param version the version that the partition was writing
   */
  public record Origin(long tableNumber, long loadId, long lastLoadId, long version) {}

  public static DuplicateRecord parse(byte[] value) {
    ByteInput in = new ByteInput(value);
    int format = in.readByte();
    if (format != FORMAT_VERSION) {
      throw new LongviewException(
          "The duplicates topic has a record of format %d; expected %d. Upgrade Longview."
              .formatted(format, FORMAT_VERSION));
    }
    Origin origin = new Origin(in.readLong(), in.readLong(), in.readLong(), in.readLong());
    long duplicateCount = in.readLong();
    LongList matchedHashes = readHashes(in);
    LongList discardedHashes = readHashes(in);
    LongList discardedTimeBuckets = new LongArrayList(discardedHashes.size());
    while (in.hasRemaining()) {
      discardedTimeBuckets.add(in.readLong());
    }
    return new DuplicateRecord(
        origin, duplicateCount, matchedHashes, discardedHashes, discardedTimeBuckets);
  }

  public byte[] toBytes() {
    ByteOutput out = new ByteOutput().writeByte(FORMAT_VERSION);
    out.writeLong(origin.tableNumber()).writeLong(origin.loadId());
    out.writeLong(origin.lastLoadId()).writeLong(origin.version()).writeLong(duplicateCount);
    writeHashes(matchedHashes, out);
    writeHashes(discardedHashes, out);
    discardedTimeBuckets.longStream().forEach(out::writeLong);
    return out.toByteArray();
  }

  private static LongList readHashes(ByteInput in) {
    int count = in.readLength();
    LongList hashes = new LongArrayList(count);
    while (hashes.size() < count) {
      hashes.add(in.readBigEndian(Long.BYTES));
    }
    return hashes;
  }

  private static void writeHashes(LongList hashes, ByteOutput out) {
    out.writeLong(hashes.size());
    hashes.longStream().forEach(hash -> out.writeBigEndian(hash, Long.BYTES));
  }
}
