package dev.longview.readmodel.duckdb;

import dev.longview.common.bytes.ByteInput;
import dev.longview.common.bytes.ByteOutput;
import dev.longview.storage.record.Provenance;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * Keys or values of history records, packed into a few large arrays to reduce garbage collection.
 */
public final class RecordBuffer {
  private static final int CHUNK_BYTES = 256 << 10;
  private static final int MAX_HEADER_BYTES = 50;

  private final List<ByteOutput> chunks = new ArrayList<>();
  private final Queue<ByteOutput> chunkPool;
  private ByteOutput chunk = new ByteOutput(0);
  private int recordCount;
  private int allocatedBytes;

  /**
   * Reuses the chunks in {@code chunkPool}, because the garbage collector would copy each newly
   * allocated chunk twice.
   */
  public RecordBuffer(Queue<ByteOutput> chunkPool) {
    this.chunkPool = chunkPool;
  }

  public RecordBuffer() {
    this(new ArrayDeque<>());
  }

  public void add(ConsumerRecord<byte[], byte[]> record, Provenance provenance, byte[] content) {
    reserveRecord(content.length).writeLong(provenance.version()).writeLong(provenance.load());
    chunk.writeLong(record.timestamp()).writeLong(record.offset());
    chunk.writeLengthPrefixed(content);
  }

  /**
   * Adds a key that does not come from a record. Its version, load id, timestamp and offset are 0.
   */
  public void addKey(ByteOutput key) {
    reserveRecord(key.size()).writeLong(0).writeLong(0).writeLong(0).writeLong(0);
    chunk.writeLengthPrefixed(key.getArray(), 0, key.size());
  }

  /**
   * Counts a new record, and returns a chunk with capacity for its header and {@code length} bytes.
   * A single growing array would be copied repeatedly.
   */
  private ByteOutput reserveRecord(int length) {
    if (chunk.getArray().length - chunk.size() < MAX_HEADER_BYTES + length) {
      int requiredBytes = MAX_HEADER_BYTES + length;
      ByteOutput pooledChunk = requiredBytes <= CHUNK_BYTES ? chunkPool.poll() : null;
      chunk =
          pooledChunk == null
              ? new ByteOutput(Math.max(CHUNK_BYTES, requiredBytes))
              : pooledChunk.clear();
      chunks.add(chunk);
      allocatedBytes += chunk.getArray().length;
    }
    recordCount++;
    return chunk;
  }

  /** Returns the chunks to the pool. The buffer must not be used afterwards. */
  public void release() {
    chunks.stream()
        .filter(usedChunk -> usedChunk.getArray().length == CHUNK_BYTES)
        .forEach(chunkPool::add);
  }

  public int getRecordCount() {
    return recordCount;
  }

  public int getAllocatedBytes() {
    return allocatedBytes;
  }

  Cursor createCursor() {
    return new Cursor(chunks.iterator(), recordCount);
  }

  /** Reads the records in insertion order. */
  static final class Cursor {
    private final Iterator<ByteOutput> chunks;
    private final ByteInput chunkInput = new ByteInput();
    private final ByteInput recordBytes = new ByteInput();
    private int remainingCount;
    private long version;
    private long loadId;
    private long timestamp;
    private long offset;

    private Cursor(Iterator<ByteOutput> chunks, int recordCount) {
      this.chunks = chunks;
      remainingCount = recordCount;
    }

    int getRemainingCount() {
      return remainingCount;
    }

    /** Moves to the next record, and returns its bytes. */
    ByteInput next() {
      if (!chunkInput.hasRemaining()) {
        ByteOutput chunk = chunks.next();
        chunkInput.wrap(chunk.getArray(), 0, chunk.size());
      }
      remainingCount--;
      version = chunkInput.readLong();
      loadId = chunkInput.readLong();
      timestamp = chunkInput.readLong();
      offset = chunkInput.readLong();
      int length = chunkInput.readLength();
      int start = chunkInput.skip(length);
      return recordBytes.wrap(chunkInput.getArray(), start, start + length);
    }

    long getVersion() {
      return version;
    }

    long getLoadId() {
      return loadId;
    }

    long getTimestamp() {
      return timestamp;
    }

    long getOffset() {
      return offset;
    }
  }
}
