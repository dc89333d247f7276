package dev.longview.embedded.logfile;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.record.internal.RecordBatch;

/**
 * Compares one partition's transaction indexes with its batches. No checksum covers an index, and a
 * missing or wrong entry makes the records of an aborted transaction visible to consumers.
 */
final class TransactionIndexCheck {
  private static final int ENTRY_BYTES = 34;
  private static final short ENTRY_VERSION = 0;

  private final Map<Long, Long> firstOffsetsByProducer = new HashMap<>();
  private final Map<Long, Long> markerOffsetsByProducer = new HashMap<>();
  private final Map<Long, Abort> abortsByMarkerOffset = new HashMap<>();

  /**
   * An aborted transaction in the log. Compaction or a partial scan can hide its first records, so
   * only the bounds of its first offset are known.
   */
  private record Abort(long producerId, long minFirstOffset, long maxFirstOffset) {
    boolean matches(long indexedProducerId, long firstOffset) {
      return indexedProducerId == producerId
          && firstOffset >= minFirstOffset
          && firstOffset <= maxFirstOffset;
    }
  }

  /** Call it before skipping batches, whose markers may end the open transactions. */
  void clearOpenTransactions() {
    firstOffsetsByProducer.clear();
  }

  void visitBatch(RecordBatch batch) {
    long producerId = batch.producerId();
    if (batch.isControlBatch()) {
      Long firstOffset = firstOffsetsByProducer.remove(producerId);
      Long previousMarkerOffset = markerOffsetsByProducer.put(producerId, batch.lastOffset());
      if (firstOffset != null
          && TransactionMarker.parse(batch).filter(marker -> !marker.commit()).isPresent()) {
        long minFirstOffset = previousMarkerOffset == null ? 0 : previousMarkerOffset + 1;
        abortsByMarkerOffset.put(
            batch.lastOffset(), new Abort(producerId, minFirstOffset, firstOffset));
      }
    } else if (batch.isTransactional() && !Objects.equals(batch.countOrNull(), 0)) {
      firstOffsetsByProducer.putIfAbsent(producerId, batch.baseOffset());
    }
  }

  /**
   * Returns whether {@code indexFile}, which may be missing, has a correct entry for each abort
   * that was visited since the previous call.
   *
   * @param willBeRebuilt whether the broker rebuilds this index at startup. It still reads it
   *     first, and halts on an entry whose version it doesn't know.
   */
  boolean isIndexValid(Path indexFile, boolean willBeRebuilt) throws IOException {
    ByteBuffer entries =
        ByteBuffer.wrap(Files.exists(indexFile) ? Files.readAllBytes(indexFile) : new byte[0]);
    Map<Long, Abort> unmatchedAborts = new HashMap<>(abortsByMarkerOffset);
    abortsByMarkerOffset.clear();
    while (entries.remaining() >= ENTRY_BYTES) {
      short version = entries.getShort();
      long producerId = entries.getLong();
      long firstOffset = entries.getLong();
      long markerOffset = entries.getLong();
      long lastStableOffset = entries.getLong();
      if (version != ENTRY_VERSION || (!willBeRebuilt && lastStableOffset > markerOffset + 1)) {
        return false;
      }
      unmatchedAborts.computeIfPresent(
          markerOffset, (_, abort) -> abort.matches(producerId, firstOffset) ? null : abort);
    }
    // The broker would append after a partial entry, and so misalign every later one.
    return willBeRebuilt || (unmatchedAborts.isEmpty() && !entries.hasRemaining());
  }
}
