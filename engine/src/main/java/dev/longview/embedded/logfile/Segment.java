package dev.longview.embedded.logfile;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.record.internal.Records;
import org.jspecify.annotations.Nullable;

/** A file of record batches: a log segment, or a snapshot of the cluster metadata. */
record Segment(Path file) {
  private static final int OFFSET_DIGITS = 20;
  private static final int INDEX_ENTRY_BYTES = 8;

  /** Receives the contents of a file in order of position. */
  interface Visitor {
    /** Called for each batch with a valid checksum. {@code batch} is valid during the call only. */
    void visitBatch(int position, RecordBatch batch);

    /**
     * Called for each range of bytes that holds no valid batch.
     *
     * @param incompleteAppend whether the range ends the file, and an interrupted append could have
     *     left it
     */
    default void visitInvalidBytes(int position, boolean incompleteAppend) {}
  }

  /** The offset that starts the name of a segment, an index or a producer snapshot. */
  static long parseOffset(Path file) {
    return Long.parseLong(file.getFileName().toString().substring(0, OFFSET_DIGITS));
  }

  long getBaseOffset() {
    return parseOffset(file);
  }

  /** The file with the same base offset and another suffix, such as {@code .index}. */
  Path resolveSibling(String suffix) {
    return file.resolveSibling(file.getFileName().toString().substring(0, OFFSET_DIGITS) + suffix);
  }

  /** Visits the batches from {@code startPosition} on, and resumes after any invalid bytes. */
  void scan(int startPosition, Visitor visitor) throws IOException {
    try (FileChannel channel = FileChannel.open(file);
        Arena arena = Arena.ofConfined()) {
      ByteBuffer bytes =
          channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), arena).asByteBuffer();
      int position = startPosition;
      while (position < bytes.limit()) {
        RecordBatch batch = readBatch(bytes, position);
        if (batch == null) {
          int invalidStart = position;
          do {
            position++;
          } while (position < bytes.limit() && readBatch(bytes, position) == null);
          visitor.visitInvalidBytes(
              invalidStart, position == bytes.limit() && isIncompleteAppend(bytes, invalidStart));
        } else {
          visitor.visitBatch(position, batch);
          position += batch.sizeInBytes();
        }
      }
    }
  }

  /**
   * Reads the offset index, which is empty if its file is missing.
   *
   * @param lastEntryOnly whether the earlier entries may be left out
   * @return the last offset of each indexed batch, by the batch's position
   */
  NavigableMap<Integer, Long> readIndex(boolean lastEntryOnly) throws IOException {
    NavigableMap<Integer, Long> entries = new TreeMap<>();
    Path index = resolveSibling(".index");
    if (Files.exists(index)) {
      long entryCount = Files.size(index) / INDEX_ENTRY_BYTES;
      if (lastEntryOnly && entryCount > 0) {
        readIndexEntries(index, entryCount - 1, entries);
      }
      // An index that the broker hasn't closed is preallocated, and ends in zeros.
      if (entries.isEmpty()) {
        readIndexEntries(index, 0, entries);
      }
    }
    return entries;
  }

  private void readIndexEntries(Path index, long firstEntry, Map<Integer, Long> entries)
      throws IOException {
    try (InputStream in = new BufferedInputStream(Files.newInputStream(index))) {
      in.skipNBytes(firstEntry * INDEX_ENTRY_BYTES);
      ByteBuffer entry = ByteBuffer.allocate(INDEX_ENTRY_BYTES);
      while (in.readNBytes(entry.array(), 0, INDEX_ENTRY_BYTES) == INDEX_ENTRY_BYTES
          && entry.getLong(0) != 0) {
        entries.put(entry.getInt(Integer.BYTES), getBaseOffset() + entry.getInt(0));
      }
    }
  }

  private static @Nullable RecordBatch readBatch(ByteBuffer bytes, int position) {
    int remaining = bytes.limit() - position;
    if (remaining < DefaultRecordBatch.RECORD_BATCH_OVERHEAD
        || bytes.get(position + Records.MAGIC_OFFSET) != RecordBatch.MAGIC_VALUE_V2) {
      return null;
    }
    long size = readBatchSize(bytes, position);
    if (size < DefaultRecordBatch.RECORD_BATCH_OVERHEAD || size > remaining) {
      return null;
    }
    RecordBatch batch =
        MemoryRecords.readableRecords(bytes.slice(position, (int) size)).firstBatch();
    return batch.isValid() ? batch : null;
  }

  /** A full disk leaves a partial batch, and a power failure can leave zeros. */
  private static boolean isIncompleteAppend(ByteBuffer bytes, int position) {
    int remaining = bytes.limit() - position;
    return remaining < DefaultRecordBatch.RECORD_BATCH_OVERHEAD
        || readBatchSize(bytes, position) > remaining
        || IntStream.range(position, bytes.limit()).allMatch(index -> bytes.get(index) == 0);
  }

  private static long readBatchSize(ByteBuffer bytes, int position) {
    return (long) Records.LOG_OVERHEAD + bytes.getInt(position + Records.SIZE_OFFSET);
  }
}
