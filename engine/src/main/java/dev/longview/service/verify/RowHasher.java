package dev.longview.service.verify;

import dev.longview.common.bytes.ByteOutput;
import dev.longview.schema.table.AvroBody;
import dev.longview.schema.table.Row;
import it.unimi.dsi.fastutil.HashCommon;
import java.util.zip.CRC32C;

/**
 * Computes the fingerprints by which the history topic and the read model are compared. Not
 * thread-safe.
 */
final class RowHasher {
  private final ByteOutput buffer = new ByteOutput();
  private final CRC32C checksum = new CRC32C();

  /** Returns a 32-bit checksum of {@code key}, {@code version} and every column of {@code row}. */
  long computeFingerprint(byte[] key, Row row, long version) {
    AvroBody.write(row, buffer.clear().write(key).writeLong(version));
    checksum.reset();
    checksum.update(buffer.getArray(), 0, buffer.size());
    return checksum.getValue();
  }

  /**
   * Returns a row's term in the sum of its table. The hash is not linear, so differences in several
   * rows don't cancel out.
   */
  static long computeSummand(long fingerprint, long offset) {
    return HashCommon.murmurHash3(HashCommon.murmurHash3(offset + 1) + fingerprint);
  }
}
