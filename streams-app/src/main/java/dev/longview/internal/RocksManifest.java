package dev.longview.internal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.CRC32C;
import org.rocksdb.RocksDBException;

/**
 * Validates a store's manifest before RocksDB reads it. RocksDB 10.1.3 loops for ever on some
 * corrupt record headers, where it should report them.
 */
final class RocksManifest {
  // A manifest is a sequence of blocks of records: checksum (4), length (2), type (1), payload.
  private static final int BLOCK_BYTES = 32 << 10;
  private static final int HEADER_BYTES = 7;
  private static final int MAX_RECORD_TYPE = 4;
  private static final int CHECKSUM_MASK_DELTA = 0xA282EAD8;

  private RocksManifest() {}

  /** Checks each manifest in {@code storeDirectory}, which may be missing. */
  static void checkManifests(Path storeDirectory) throws IOException, RocksDBException {
    if (!Files.isDirectory(storeDirectory)) {
      return;
    }
    try (DirectoryStream<Path> manifests = Files.newDirectoryStream(storeDirectory, "MANIFEST-*")) {
      for (Path manifest : manifests) {
        checkRecords(manifest);
      }
    }
  }

  private static void checkRecords(Path manifest) throws IOException, RocksDBException {
    ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(manifest)).order(ByteOrder.LITTLE_ENDIAN);
    int position = 0;
    while (position + HEADER_BYTES <= bytes.limit()) {
      int blockRemainder = BLOCK_BYTES - position % BLOCK_BYTES;
      if (blockRemainder < HEADER_BYTES) {
        position += blockRemainder;
        continue;
      }
      int type = Byte.toUnsignedInt(bytes.get(position + HEADER_BYTES - 1));
      int end = position + HEADER_BYTES + bytes.getChar(position + Integer.BYTES);
      // A crash may leave the last record incomplete, which RocksDB ignores.
      boolean complete = end <= bytes.limit();
      if (type > MAX_RECORD_TYPE || (complete && !hasValidChecksum(bytes, position, end))) {
        throw new RocksDBException("Corrupt record at byte %d of %s".formatted(position, manifest));
      }
      position = end;
    }
  }

  /** The checksum covers the type and the payload, and is stored rotated and offset. */
  private static boolean hasValidChecksum(ByteBuffer bytes, int start, int end) {
    int typePosition = start + HEADER_BYTES - 1;
    CRC32C checksum = new CRC32C();
    checksum.update(bytes.slice(typePosition, end - typePosition));
    return bytes.getInt(start)
        == Integer.rotateRight((int) checksum.getValue(), 15) + CHECKSUM_MASK_DELTA;
  }
}
