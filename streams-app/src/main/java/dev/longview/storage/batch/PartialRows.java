package dev.longview.storage.batch;

import dev.longview.common.bytes.ByteInput;
import dev.longview.common.bytes.ByteOutput;
import java.util.function.Consumer;

/**
 * Writes records of the {@code partial-rows} topic: events that can't be merged without the values
 * of the stored row, which the state doesn't hold. A record is the load time as a varint, followed
 * by a batch. Not thread-safe.
 */
public final class PartialRows {
  private static final int TARGET_RECORD_BYTES = 480 << 10;

  /** Receives the rows of a record. */
  public interface RowHandler {
    /** Consumes {@code row}, which was merged at {@code loadTime}, in epoch millis. */
    void accept(BatchHeader header, long loadTime, PackedRow row);
  }

  private final BatchHeader header;
  private final long loadTime;
  private final Consumer<byte[]> output;
  private final ByteOutput bytes = new ByteOutput();

  public PartialRows(BatchHeader header, long loadTime, Consumer<byte[]> output) {
    this.header = header;
    this.loadTime = loadTime;
    this.output = output;
  }

  /**
   * Returns the time at which the rows of the record {@code value} were merged, in epoch millis.
   */
  public static long readLoadTime(byte[] value) {
    return new ByteInput(value).readLong();
  }

  public static void read(byte[] value, RowHandler handler) {
    ByteInput in = new ByteInput(value);
    long loadTime = in.readLong();
    BatchHeader header = BatchHeader.read(in);
    PackedRow row = new PackedRow();
    while (in.hasRemaining()) {
      handler.accept(header, loadTime, row.read(in));
    }
  }

  public void add(PackedRow row) {
    if (bytes.size() == 0) {
      bytes.writeLong(loadTime).write(header.toBytes());
    }
    row.copyTo(bytes);
    if (bytes.size() >= TARGET_RECORD_BYTES) {
      flush();
    }
  }

  /** Writes the buffered rows, if there are any. */
  public void flush() {
    if (bytes.size() > 0) {
      output.accept(bytes.toByteArray());
      bytes.clear();
    }
  }
}
