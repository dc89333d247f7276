package dev.longview.readmodel;

import dev.longview.common.errors.LongviewException;
import dev.longview.config.StorageRetentionConfig;
import dev.longview.readmodel.duckdb.DuckDbInstance;
import dev.longview.readmodel.duckdb.IncomingRows;
import dev.longview.readmodel.duckdb.QueryException;
import dev.longview.readmodel.duckdb.Transaction;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.record.Provenance;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The read model in one directory. Either one process has it open for writing, or any number have
 * it open for reading. Thread-safe.
 */
public final class ReadModel implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ReadModel.class);

  /** Increment it with any change to the tables, so that an older read model is rebuilt. */
  private static final String LAYOUT_VERSION = "2";

  private static final Duration FILE_LOCK_TIMEOUT = Duration.ofMinutes(1);

  /** Matches DuckDB's errors for a file that is corrupt, or that another DuckDB version wrote. */
  private static final Pattern UNREADABLE_FILE_PATTERN =
      Pattern.compile(
          "not a valid DuckDB database file|Corrupt database file|Could not read enough bytes"
              + "|Failure while replaying WAL|Corrupt WAL|database file with version number"
              + "|(Serialization|Data Corruption) Error");

  private final DuckDbInstance database;
  private final Runnable checkBeforeDiscard;
  private final SnapshotCache.Holder caches = new SnapshotCache.Holder();
  private final AtomicInteger resetCount = new AtomicInteger();
  private volatile boolean servingQueries;
  private volatile long ownLoadId = Provenance.NO_LOAD;

  private ReadModel(DuckDbInstance database, Runnable checkBeforeDiscard) {
    this.database = database;
    this.checkBeforeDiscard = checkBeforeDiscard;
  }

  /**
   * Opens or creates the read model. It is cleared if it is corrupt or has another layout version.
   * Any other failure, such as a missing permission, leaves it unchanged.
   *
   * @param checkBeforeDiscard runs before the read model is cleared, and throws if it couldn't be
   *     rebuilt from Kafka
   */
  public static ReadModel openForWriting(Path directory, ZoneId zone, Runnable checkBeforeDiscard) {
    if (DuckDbInstance.isInvalidated(directory)) {
      checkBeforeDiscard.run();
      LOG.warn("The read model is damaged, and will be rebuilt from Kafka.");
      delete(directory);
    }
    boolean isNew = !DuckDbInstance.existsIn(directory);
    ReadModel model =
        new ReadModel(openWritable(directory, zone, checkBeforeDiscard), checkBeforeDiscard);
    try {
      if (isNew || !model.isValid()) {
        model.reset();
      }
      model.write(AggregateChanges::createTables);
      return model;
    } catch (RuntimeException e) {
      model.close();
      throw e;
    }
  }

  /**
   * Opens the read model read-only.
   *
   * @return empty if it is missing, is corrupt, or never reached the end of the history
   */
  public static Optional<ReadModel> openForReading(Path directory, ZoneId zone) {
    if (DuckDbInstance.isInvalidated(directory)) {
      return Optional.empty();
    }
    Optional<ReadModel> model = openForRecovery(directory, zone);
    if (model.isPresent() && !model.get().isFullyBuilt()) {
      model.get().close();
      return Optional.empty();
    }
    return model;
  }

  /**
   * Opens the read model read-only, even if it is partly built or has a corrupt block.
   *
   * @return empty if it is missing, or too corrupt to open
   */
  public static Optional<ReadModel> openForRecovery(Path directory, ZoneId zone) {
    if (!DuckDbInstance.existsIn(directory)) {
      return Optional.empty();
    }
    try {
      ReadModel model = new ReadModel(new DuckDbInstance(directory, zone, false), () -> {});
      if (model.isValid()) {
        return Optional.of(model);
      }
      model.close();
    } catch (SQLException e) {
      throwUnlessCorrupt(directory, e);
    }
    return Optional.empty();
  }

  /** Deletes a read model. No process may have it open. */
  public static void delete(Path directory) {
    DuckDbInstance.deleteRecursively(directory);
  }

  /** Opens a consistent snapshot for any number of queries. The caller must close it. */
  public Snapshot openSnapshot() {
    return new Snapshot(database, () -> ownLoadId, caches);
  }

  /** Applies {@code work} to a new snapshot, and closes the snapshot. */
  public <T> T read(Function<Snapshot, T> work) {
    try (Snapshot snapshot = openSnapshot()) {
      return work.apply(snapshot);
    }
  }

  /**
   * Returns the read model's copy of the metadata store. Each call on it reads the latest state.
   */
  public MetadataStore getMetadataStore() {
    return kind -> read(snapshot -> snapshot.getMetadataStore().getJsonById(kind));
  }

  /** False while a new or cleared read model has not yet reached the end of the history. */
  public boolean isFullyBuilt() {
    return readProperty(ReadModelProperty.FILLED).isPresent();
  }

  /**
   * Returns a time after which every unread record was written; empty until the read model has read
   * a record.
   */
  public Optional<Instant> getLastReadTime() {
    return readProperty(ReadModelProperty.READ_AT).map(Instant::parse);
  }

  /**
   * Whether compaction may have removed tombstones since the last read. It removes old tombstones,
   * and removes them sooner if their key has been inserted again.
   */
  public boolean mayHaveMissedDeletes(StorageRetentionConfig storageRetention) {
    Duration maxSafeAge =
        Collections.min(
            List.of(storageRetention.getTombstoneRetention(), storageRetention.maxVersionAge()));
    return getLastReadTime()
        .filter(readAt -> readAt.plus(maxSafeAge).isBefore(Instant.now()))
        .isPresent();
  }

  /** Returns the next offset that the read model will read in each partition. */
  public Map<TopicPartition, Long> readOffsets() {
    return read(Offsets::read).byPartition();
  }

  /**
   * Returns the time since which the files have contained bytes of deleted rows; empty if they
   * contain none.
   */
  public Optional<Instant> findUnscrubbedSince() {
    return readProperty(ReadModelProperty.UNSCRUBBED_SINCE).map(Instant::parse);
  }

  /**
   * Physically removes deleted rows, which DuckDB retains in free blocks, dictionaries and its
   * write-ahead log. If there are any, it copies the entire read model, and blocks queries and the
   * indexer meanwhile. The calling thread must have no open snapshot.
   *
   * @return false if it timed out waiting for a query to finish, so that nothing was changed
   */
  public boolean scrubDeletedRows() {
    return findUnscrubbedSince().isEmpty()
        || database.rewrite(
            () -> write(KeyIndex::drop),
            () -> {
              write(ReadModelProperty.UNSCRUBBED_SINCE::clear);
              KeyIndex.refresh(this, 1);
            });
  }

  /** Returns the size of the database file in bytes, without its write-ahead log. */
  public long getFileSize() {
    return database.getFileSize();
  }

  public void invalidate() {
    database.invalidate();
  }

  /** Whether the read model is marked for a rebuild. */
  public boolean isInvalidated() {
    return database.isInvalidated();
  }

  /**
   * Returns how often this instance has started from an empty database, including when it was
   * opened.
   */
  public int getResetCount() {
    return resetCount.get();
  }

  public void reset() {
    checkBeforeDiscard.run();
    resetCount.incrementAndGet();
    database.clear(() ->
        write(transaction -> {
          TableStore.createSchemas(transaction);
          KeyValueTable.createAll(transaction);
          AggregateChanges.createTables(transaction);
          ReadModelProperty.LAYOUT.set(transaction, LAYOUT_VERSION);
        }));
  }

  public void write(Consumer<Transaction> work) {
    try (Transaction transaction = new Transaction(database.acquireLease(), "BEGIN")) {
      work.accept(transaction);
      caches.runCommit(() -> transaction.execute("COMMIT"));
    }
  }

  /** Records the load that this process is running; see {@link Snapshot#getOwnLoadId}. */
  public void setOwnLoadId(long loadId) {
    ownLoadId = loadId;
  }

  /** Records that queries may arrive at any time, as they do in the service. */
  public void markServingQueries() {
    servingQueries = true;
  }

  public boolean isServingQueries() {
    return servingQueries;
  }

  /** See {@link DuckDbInstance#setBulkWriting}. */
  public void setBulkWriting(boolean enabled) {
    // In the service, changing the thread count would wait for a long query, and block all other
    // queries.
    database.setBulkWriting(enabled && !servingQueries);
  }

  public IncomingRows getIncomingRows() {
    return database.getIncomingRows();
  }

  /**
   * Checks the layout version, the offsets and the copy of the metadata store. Every command reads
   * that copy at startup, before an indexer could rebuild it.
   */
  private boolean isValid() {
    String scanQuery =
        "SELECT count(DISTINCT hash(key, value)) FROM " + KeyValueTable.LEDGER.getTableName();
    return readProperty(ReadModelProperty.LAYOUT).filter(LAYOUT_VERSION::equals).isPresent()
        && tryRead(snapshot -> Optional.of(snapshot.queryLong(scanQuery))).isPresent()
        && tryRead(snapshot -> Optional.of(Offsets.read(snapshot))).isPresent();
  }

  private Optional<String> readProperty(ReadModelProperty property) {
    return tryRead(property::get);
  }

  private <T> Optional<T> tryRead(Function<Snapshot, Optional<T>> query) {
    try {
      return read(query);
    } catch (QueryException e) {
      if (!e.getReason().startsWith("Catalog Error")
          && !UNREADABLE_FILE_PATTERN.matcher(e.getReason()).find()) {
        throw e;
      }
      LOG.debug("The read model is new or damaged", e);
      return Optional.empty();
    }
  }

  private static DuckDbInstance openWritable(
      Path directory, ZoneId zone, Runnable checkBeforeDiscard) {
    long deadline = System.nanoTime() + FILE_LOCK_TIMEOUT.toNanos();
    while (true) {
      try {
        return new DuckDbInstance(directory, zone, true);
      } catch (SQLException e) {
        String reason = String.valueOf(e.getMessage());
        if (reason.contains("Could not set lock")) {
          if (System.nanoTime() - deadline > 0) {
            throw new LongviewException(
                "Another process is using " + directory + ". Try again when it has finished.", e);
          }
          LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
        } else {
          throwUnlessCorrupt(directory, e);
          checkBeforeDiscard.run();
          LOG.warn("The read model is damaged, and will be rebuilt from Kafka: {}", reason);
          delete(directory);
        }
      }
    }
  }

  private static void throwUnlessCorrupt(Path directory, SQLException failure) {
    String reason = String.valueOf(failure.getMessage());
    if (!DuckDbInstance.existsIn(directory) || !UNREADABLE_FILE_PATTERN.matcher(reason).find()) {
      throw new LongviewException(
          """
          Can't open the read model in %s: %s
          It was left as it is. Check its owner, its permissions and its disk. If the file itself \
          is at fault, move that directory away, and the next command rebuilds it from Kafka.\
          """
              .formatted(directory, reason),
          failure);
    }
  }

  @Override
  public void close() {
    database.close();
  }
}
