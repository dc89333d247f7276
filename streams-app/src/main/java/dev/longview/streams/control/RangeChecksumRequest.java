package dev.longview.streams.control;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.longview.common.bytes.ByteOutput;
import dev.longview.streams.dedup.TableState;
import dev.longview.streams.state.Entry;
import it.unimi.dsi.fastutil.HashCommon;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Requests the checksum of the state store's entries in a key range of one table.
 *
 * @param after the exclusive lower bound; null for the start of the table
 * @param upTo the inclusive upper bound; null for the end of the table
 * @param includesListing whether to return each entry's fingerprint as well as their sum
 */
@SuppressWarnings("ArrayRecordComponent") // Requests are never compared with equals.
public record RangeChecksumRequest(
    String table,
    byte @Nullable [] after,
    byte @Nullable [] upTo,
    @JsonProperty("lists") boolean includesListing) {
  /**
   * A listing is truncated at this size, so that it fits in one {@link ControlResponse} and one
   * transaction.
   */
  public static final int MAX_LISTING_BYTES = 4 << 20;

  /**
   * A request without a listing stops once a listing would have this size, which limits how long it
   * blocks a stream thread.
   */
  public static final int MAX_SUMMED_BYTES = 8 * MAX_LISTING_BYTES;

  /** An upper bound on the bytes that a listing needs for an entry, other than its key. */
  public static final int ENTRY_OVERHEAD_BYTES = Short.BYTES + Long.BYTES;

  /**
   * One partition's result.
   *
   * @param sum the sum of the fingerprints
   * @param listing for each entry, its length-prefixed key and its 8-byte fingerprint
   * @param complete false if the request stopped at {@link #MAX_LISTING_BYTES} or {@link
   *     #MAX_SUMMED_BYTES}
   */
  @SuppressWarnings("ArrayRecordComponent") // Results are never compared with equals.
  public record Result(long sum, byte[] listing, @JsonProperty("whole") boolean complete) {}

  /** Hashes every field of {@code entry} that deduplication uses, and its {@code partition}. */
  public static long computeFingerprint(Entry entry, boolean fullRow, int partition) {
    CRC32C checksum = new CRC32C();
    checksum.update(entry.key());
    long keyChecksum = checksum.getValue();
    if (fullRow) {
      checksum.update(entry.rowFingerprint().length > 0 ? entry.rowFingerprint() : entry.value());
    }
    long mixed = HashCommon.murmurHash3(keyChecksum << Integer.SIZE | checksum.getValue());
    mixed = HashCommon.murmurHash3(mixed + entry.eventSecond());
    mixed = HashCommon.murmurHash3(mixed + entry.columnMask());
    return HashCommon.murmurHash3(mixed + ((long) partition << Integer.SIZE) + entry.checksum());
  }

  public boolean containsKey(byte[] key) {
    return (after == null || Arrays.compareUnsigned(key, after) > 0)
        && (upTo == null || Arrays.compareUnsigned(key, upTo) <= 0);
  }

  public Result execute(TableState state, int partition) {
    boolean fullRows = !state.definition().isEventTable();
    ByteOutput listing = new ByteOutput();
    long sum = 0;
    long remainingBytes = includesListing ? MAX_LISTING_BYTES : MAX_SUMMED_BYTES;
    List<Entry> block = state.blockStore().readEntriesAfter(after);
    while (!block.isEmpty() && containsKey(block.getFirst().key()) && remainingBytes > 0) {
      for (Entry entry : block) {
        if (containsKey(entry.key())) {
          long fingerprint =
              computeFingerprint(
                  state.mergeStrategy().addRowFingerprint(entry), fullRows, partition);
          sum += fingerprint;
          remainingBytes -= entry.key().length + ENTRY_OVERHEAD_BYTES;
          if (includesListing) {
            listing.writeLengthPrefixed(entry.key()).writeBigEndian(fingerprint, Long.BYTES);
          }
        }
      }
      block = state.blockStore().readEntriesAfter(block.getLast().key());
    }
    return new Result(sum, listing.toByteArray(), remainingBytes > 0);
  }
}
