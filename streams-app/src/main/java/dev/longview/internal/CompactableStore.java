package dev.longview.internal;

import dev.longview.common.errors.LongviewException;
import java.io.IOException;
import java.lang.invoke.VarHandle;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.errors.ProcessorStateException;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.state.KeyValueBytesStoreSupplier;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.internals.RocksDBStore;
import org.rocksdb.CompactRangeOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Extends Streams' RocksDB store with an error check on range reads, and with on-demand flush and
 * compaction. A deleted row stays in older SST files until they are compacted.
 */
public final class CompactableStore extends RocksDBStore {
  private static final Logger LOG = LoggerFactory.getLogger(CompactableStore.class);
  private static final VarHandle DATABASE =
      KafkaInternals.findField(RocksDBStore.class, "db", RocksDB.class);
  private static final String METRICS_SCOPE = "rocksdb";
  private static final Map<CompactableStore, Path> OPEN_STORES = new ConcurrentHashMap<>();

  /** Separate from the store's monitor, which every write acquires. */
  private final ReentrantLock operationLock = new ReentrantLock();

  private interface DatabaseOperation {
    void run(RocksDB database) throws RocksDBException;
  }

  private CompactableStore(String name) {
    super(name, METRICS_SCOPE);
  }

  /** Compacts every open store under {@code directory}, while the stores stay in use. */
  public static void compactAllUnder(Path directory) {
    forEachStoreUnder(
        directory,
        database -> {
          try (CompactRangeOptions options = new CompactRangeOptions()) {
            options.setBottommostLevelCompaction(
                CompactRangeOptions.BottommostLevelCompaction.kForce);
            database.compactRange(database.getDefaultColumnFamily(), null, null, options);
          }
        });
  }

  /**
   * Flushes the memtables of the open stores under {@code directory} in the background, so that
   * closing them doesn't wait for the flush.
   */
  public static void startFlushingAllUnder(Path directory) {
    Thread.ofPlatform()
        .daemon()
        .name("longview-flush")
        .start(() -> {
          try {
            // Unlike flush, this covers every column family, so rows and offsets stay consistent.
            forEachStoreUnder(
                directory, database -> database.getLiveFiles(/* flushMemtable= */ true));
          } catch (LongviewException e) {
            LOG.debug("Flushing the state store failed; closing the store will retry it", e);
          }
        });
  }

  private static void forEachStoreUnder(Path directory, DatabaseOperation operation) {
    OPEN_STORES.forEach((store, path) -> {
      if (path.startsWith(directory)) {
        store.runOperation(operation);
      }
    });
  }

  /** Returns whether RocksDB threw {@code cause}. */
  public static boolean isRocksDbFailure(Throwable cause) {
    return cause instanceof RocksDBException;
  }

  public static KeyValueBytesStoreSupplier createSupplier(String name) {
    return new Supplier(name);
  }

  @Override
  public void init(StateStoreContext context, StateStore root) {
    try {
      RocksManifest.checkManifests(context.stateDir().toPath().resolve("rocksdb").resolve(name()));
    } catch (IOException | RocksDBException e) {
      throw new ProcessorStateException("The state can't be opened", e);
    }
    super.init(context, root);
    OPEN_STORES.put(this, context.stateDir().toPath());
  }

  /**
   * Streams treats an SST block with a bad checksum as the end of the range, so duplicates of its
   * rows would be accepted. This checks the RocksDB iterator's status whenever the range has no key
   * before {@code to}, which the caller sets to the nearest uncommitted key.
   */
  @Override
  public synchronized KeyValueIterator<Bytes, byte[]> range(Bytes from, Bytes to) {
    KeyValueIterator<Bytes, byte[]> range = super.range(from, to);
    if (!range.hasNext() || range.peekNextKey().equals(to)) {
      try (RocksIterator iterator = getDatabase().newIterator()) {
        iterator.seek(from.get());
        while (iterator.isValid() && Arrays.compareUnsigned(iterator.key(), to.get()) < 0) {
          iterator.next();
        }
        iterator.status();
      } catch (RocksDBException e) {
        range.close();
        throw new ProcessorStateException("The state can't be read", e);
      }
    }
    return range;
  }

  private void runOperation(DatabaseOperation operation) {
    operationLock.lock();
    try {
      if (OPEN_STORES.containsKey(this)) {
        operation.run(getDatabase());
      }
    } catch (RocksDBException e) {
      throw new LongviewException("Can't write the state's files: " + e.getMessage(), e);
    } finally {
      operationLock.unlock();
    }
  }

  private RocksDB getDatabase() {
    return (RocksDB) DATABASE.get(this);
  }

  /**
   * Waits for a running flush or compaction, which would crash the process if the database were
   * closed.
   */
  @Override
  public synchronized void close() {
    operationLock.lock();
    try {
      OPEN_STORES.remove(this);
      super.close();
    } finally {
      operationLock.unlock();
    }
  }

  private record Supplier(String name) implements KeyValueBytesStoreSupplier {
    @Override
    public KeyValueStore<Bytes, byte[]> get() {
      return new CompactableStore(name);
    }

    @Override
    public String metricsScope() {
      return METRICS_SCOPE;
    }
  }
}
