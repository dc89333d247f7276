package dev.longview.storage.sort;

import dev.longview.common.bytes.ByteInput;
import dev.longview.common.errors.Futures;
import dev.longview.common.errors.LongviewException;
import dev.longview.storage.batch.PackedRow;
import dev.longview.storage.batch.RowBatchBuffer;
import it.unimi.dsi.fastutil.objects.ObjectHeapPriorityQueue;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/**
 * An external merge sort that buffers a load's rows until all input has been read, and then returns
 * them in key order. As a result a rejected file sends nothing, each block of the state store is
 * visited once regardless of the input order, and rows with the same primary key are in the same
 * batch.
 *
 * <p>The temporary file is unlinked as soon as it is opened, so a crash leaves no rows on disk.
 */
public final class ExternalSorter implements AutoCloseable {
  /**
   * Holds several days of a large sender's events, so that most duplicates are coalesced before
   * they are written to disk.
   */
  private static final int MAX_RUN_BYTES = 32 << 20;

  /**
   * Sorting has a per-row memory overhead, so a shorter row counts as this many bytes towards the
   * run size.
   */
  private static final int MIN_ACCOUNTED_ROW_BYTES = 64;

  /**
   * The number of open sorters. The service may read several loads concurrently, and later sorters
   * get smaller runs.
   */
  private static final AtomicInteger OPEN_SORTER_COUNT = new AtomicInteger();

  private static final int CHUNK_BYTES = 32 << 10;

  private final FileChannel file;
  private final int runBytes;

  /** For each run, the file offsets of its chunks, followed by the run's end offset. */
  private final List<long[]> runs = new ArrayList<>();

  private PackedRows activeBuffer = new PackedRows();
  private CompletableFuture<PackedRows> pendingWrite =
      CompletableFuture.completedFuture(new PackedRows());
  private long rowCount;
  private boolean closed;

  public ExternalSorter(Path directory) {
    this(directory, MAX_RUN_BYTES >> Math.min(3, OPEN_SORTER_COUNT.get()));
  }

  public ExternalSorter(Path directory, int runBytes) {
    this.runBytes = runBytes;
    try {
      file =
          FileChannel.open(
              Files.createTempFile(directory, "spool", null),
              StandardOpenOption.READ,
              StandardOpenOption.WRITE,
              StandardOpenOption.DELETE_ON_CLOSE);
    } catch (IOException e) {
      throw wrapIoException(e);
    }
    OPEN_SORTER_COUNT.incrementAndGet();
  }

  public void add(PackedRow row) {
    if (activeBuffer.getByteCount() + row.size() > runBytes
        || activeBuffer.getRowCount() > runBytes / MIN_ACCOUNTED_ROW_BYTES) {
      spillRun();
    }
    activeBuffer.add(row);
    rowCount++;
  }

  public long getRowCount() {
    return rowCount;
  }

  /** Writes the buffered rows to disk, and releases their memory. */
  public void flush() {
    if (activeBuffer.getRowCount() > 0) {
      spillRun();
    }
    Futures.join(pendingWrite);
    activeBuffer = new PackedRows();
    pendingWrite = CompletableFuture.completedFuture(new PackedRows());
  }

  /**
   * Passes all rows to {@code action} in key order, with equal keys in insertion order. One row may
   * represent several {@linkplain PackedRow#getCopyCount() copies}. May be called more than once.
   */
  public void forEachSorted(Consumer<PackedRow> action) {
    flush();
    ObjectHeapPriorityQueue<RunReader> runHeap = new ObjectHeapPriorityQueue<>(RunReader::compare);
    for (int index = 0; index < runs.size(); index++) {
      RunReader run = new RunReader(index);
      if (run.advance()) {
        runHeap.enqueue(run);
      }
    }
    while (!runHeap.isEmpty()) {
      action.accept(runHeap.first().row);
      if (runHeap.first().advance()) {
        runHeap.changed();
      } else {
        runHeap.dequeue();
      }
    }
  }

  /**
   * Sorts and writes the buffered rows on a background thread, while the caller continues to add
   * rows.
   */
  private void spillRun() {
    PackedRows fullBuffer = activeBuffer;
    activeBuffer = Futures.join(pendingWrite);
    pendingWrite =
        CompletableFuture.supplyAsync(
            () -> writeRun(fullBuffer), Thread.ofPlatform().daemon().name("longview-sort")::start);
  }

  private PackedRows writeRun(PackedRows rows) {
    LongStream.Builder chunkOffsets = LongStream.builder();
    RowBatchBuffer chunk = new RowBatchBuffer(new byte[0]);
    chunkOffsets.add(appendChunk(chunk));
    rows.drainSorted(row -> {
      if (!chunk.tryCoalesce(row)) {
        if (chunk.getBytes().size() >= CHUNK_BYTES) {
          chunkOffsets.add(appendChunk(chunk));
        }
        chunk.add(row);
      }
    });
    if (!chunk.isEmpty()) {
      chunkOffsets.add(appendChunk(chunk));
    }
    runs.add(chunkOffsets.build().toArray());
    return rows;
  }

  private long appendChunk(RowBatchBuffer chunk) {
    try {
      ByteBuffer bytes = ByteBuffer.wrap(chunk.getBytes().getArray(), 0, chunk.getBytes().size());
      while (bytes.hasRemaining()) {
        file.write(bytes);
      }
      chunk.clear();
      return file.position();
    } catch (IOException e) {
      throw wrapIoException(e);
    }
  }

  private final class RunReader {
    private final int index;
    private final long[] chunkOffsets;
    private final ByteInput chunk = new ByteInput();
    private final PackedRow row = new PackedRow();
    private int nextChunkIndex;

    // The first 16 bytes of the row's key, which decide most comparisons.
    private long keyPrefixHigh;
    private long keyPrefixLow;

    RunReader(int index) {
      this.index = index;
      chunkOffsets = runs.get(index);
    }

    boolean advance() {
      if (!chunk.hasRemaining()) {
        if (nextChunkIndex == chunkOffsets.length - 1) {
          return false;
        }
        readChunk(
            chunkOffsets[nextChunkIndex],
            Math.toIntExact(chunkOffsets[nextChunkIndex + 1] - chunkOffsets[nextChunkIndex]));
        nextChunkIndex++;
      }
      keyPrefixHigh = row.read(chunk).getKeyWord(0);
      keyPrefixLow = row.getKeyWord(Long.BYTES);
      return true;
    }

    private void readChunk(long position, int length) {
      byte[] array = chunk.getArray().length >= length ? chunk.getArray() : new byte[length + 1024];
      ByteBuffer bytes = ByteBuffer.wrap(array, 0, length);
      try {
        while (bytes.hasRemaining()) {
          if (file.read(bytes, position + bytes.position()) < 0) {
            throw new IOException("unexpected end of the sort file");
          }
        }
      } catch (IOException e) {
        throw wrapIoException(e);
      }
      chunk.wrap(array, 0, length);
    }

    int compare(RunReader other) {
      if (keyPrefixHigh != other.keyPrefixHigh) {
        return Long.compareUnsigned(keyPrefixHigh, other.keyPrefixHigh);
      }
      if (keyPrefixLow != other.keyPrefixLow) {
        return Long.compareUnsigned(keyPrefixLow, other.keyPrefixLow);
      }
      int keyComparison = row.compareKeys(other.row);
      return keyComparison != 0 ? keyComparison : Integer.compare(index, other.index);
    }
  }

  private static LongviewException wrapIoException(IOException e) {
    return new LongviewException(
        "Can't stage rows in the data directory: " + e.getMessage() + ". Is its disk full?", e);
  }

  @Override
  public void close() {
    if (closed) {
      return;
    }
    closed = true;
    OPEN_SORTER_COUNT.decrementAndGet();
    try {
      file.close();
    } catch (IOException e) {
      throw wrapIoException(e);
    }
  }
}
