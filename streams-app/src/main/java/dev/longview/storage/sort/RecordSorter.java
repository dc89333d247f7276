package dev.longview.storage.sort;

import dev.longview.common.bytes.ByteInput;
import dev.longview.common.bytes.ByteOutput;
import dev.longview.storage.batch.Operation;
import dev.longview.storage.batch.PackedRow;
import java.nio.file.Path;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Sorts arbitrary records on disk, by group and then by history key, with the {@link
 * ExternalSorter} that loads use.
 */
public final class RecordSorter implements AutoCloseable {
  /** Receives the records in sorted order. Records with equal keys arrive in insertion order. */
  public interface Visitor {
    /** The payload is valid until the call returns. */
    void visit(long group, byte[] key, ByteInput payload);
  }

  private final ExternalSorter sorter;
  private final ByteOutput packed = new ByteOutput();
  private final PackedRow row = new PackedRow();

  public RecordSorter(Path directory) {
    sorter = new ExternalSorter(directory);
  }

  public void add(long group, byte[] key, ByteOutput payload) {
    int keyEnd = PackedRow.beginRow(packed, group).write(key).size();
    packed.write(payload.getArray(), 0, payload.size());
    sorter.add(row.finishRow(packed, Operation.MERGE.getCode(), 0, keyEnd));
  }

  public void forEachSorted(Visitor visitor) {
    sorter.forEachSorted(sorted -> {
      for (int copy = 0; copy < sorted.getCopyCount(); copy++) {
        visitor.visit(sorted.getTableNumber(), sorted.getHistoryKey(), sorted.getBody());
      }
    });
  }

  /**
   * As {@link #forEachSorted}, but visits only the last record of each key, as log compaction would
   * retain.
   */
  public void forEachLastPerKey(Visitor visitor) {
    var lastRecordVisitor =
        new Visitor() {
          final ByteOutput payload = new ByteOutput();
          long group;
          byte @Nullable [] key;

          @Override
          public void visit(long nextGroup, byte[] nextKey, ByteInput nextPayload) {
            if (nextGroup != group || !Arrays.equals(nextKey, key)) {
              emitPendingRecord();
            }
            group = nextGroup;
            key = nextKey;
            payload
                .clear()
                .write(nextPayload.getArray(), nextPayload.getPosition(), nextPayload.remaining());
          }

          void emitPendingRecord() {
            if (key != null) {
              visitor.visit(
                  group, key, new ByteInput().wrap(payload.getArray(), 0, payload.size()));
            }
          }
        };
    forEachSorted(lastRecordVisitor);
    lastRecordVisitor.emitPendingRecord();
  }

  @Override
  public void close() {
    sorter.close();
  }
}
