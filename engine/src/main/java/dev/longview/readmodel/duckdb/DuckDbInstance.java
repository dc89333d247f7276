package dev.longview.readmodel.duckdb;

import dev.longview.common.errors.LongviewException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.apache.kafka.common.utils.Utils;
import org.duckdb.DuckDBConnection;
import org.duckdb.DuckDBDriver;

/**
 * One DuckDB database file, with file access restricted to its directory. The file can be replaced
 * between transactions.
 */
public final class DuckDbInstance implements AutoCloseable {
  private static final String DATABASE_FILE = "history.duckdb";
  private static final String INVALID_MARKER_FILE = "condemned";

  /**
   * A writer process also runs Kafka Streams, RocksDB and possibly the broker, within 3 GB in
   * total.
   */
  private static final String WRITER_MEMORY_LIMIT = "900MB";

  private static final Duration REWRITE_LOCK_TIMEOUT = Duration.ofSeconds(15);
  private static final String READER_MEMORY_LIMIT = "2GB";
  private static final String MAX_SPILL_SIZE = "20GB";
  private static final String UNLOCKED_SETTINGS =
      "'checkpoint_threshold', 'jdbc_stream_results', 'max_execution_time', 'operator_memory_limit', 'threads'";

  /** A dedicated connection. The database file is not replaced until the lease is closed. */
  public record Lease(DuckDbInstance database, DuckDBConnection connection, Lock lock)
      implements AutoCloseable {
    /**
     * Invalidates the database if {@code failure} reports corruption, and returns {@code failure}.
     * DuckDB detects a corrupt block only when a statement reads it.
     */
    public QueryException recordFailure(QueryException failure) {
      return database.invalidateIfCorrupt(failure);
    }

    @Override
    public void close() {
      try {
        connection.close();
      } catch (SQLException e) {
        throw recordFailure(new QueryException(e));
      } finally {
        lock.unlock();
      }
    }
  }

  private final Path directory;
  private final ZoneId zone;
  private final boolean writable;
  private final IncomingRows incomingRows = new IncomingRows();
  private final ReentrantReadWriteLock fileLock = new ReentrantReadWriteLock();
  private DuckDBConnection rootConnection;
  private volatile boolean bulkWriting;

  public DuckDbInstance(Path directory, ZoneId zone, boolean writable) throws SQLException {
    this.directory = directory.toAbsolutePath();
    this.zone = zone;
    this.writable = writable;
    rootConnection = connect();
  }

  public static boolean existsIn(Path directory) {
    // A file that can't be accessed, for lack of permission, must not be treated as missing.
    return !Files.notExists(directory.resolve(DATABASE_FILE));
  }

  public static boolean isInvalidated(Path directory) {
    return Files.exists(directory.resolve(INVALID_MARKER_FILE));
  }

  public boolean isInvalidated() {
    return isInvalidated(directory);
  }

  /** Marks the read model for a rebuild, by the indexer or by the next process that opens it. */
  public void invalidate() {
    try {
      Files.write(directory.resolve(INVALID_MARKER_FILE), new byte[0]);
    } catch (IOException e) {
      throw new LongviewException("Can't write in " + directory + ": " + e.getMessage(), e);
    }
  }

  /**
   * Every failure must pass through this method, because a corrupt block can fail any call,
   * including a checkpoint.
   */
  private QueryException invalidateIfCorrupt(QueryException failure) {
    if (failure.isCorruption()) {
      invalidate();
    }
    return failure;
  }

  public static void deleteRecursively(Path path) {
    try {
      Utils.delete(path.toFile());
    } catch (IOException e) {
      throw new LongviewException("Can't delete " + path + ": " + e.getMessage(), e);
    }
  }

  public long getFileSize() {
    return directory.resolve(DATABASE_FILE).toFile().length();
  }

  public ZoneId getZone() {
    return zone;
  }

  public IncomingRows getIncomingRows() {
    return incomingRows;
  }

  /**
   * Returns a new path in the scratch directory, the only one that statements may access. The
   * caller deletes what it creates there.
   */
  public Path createScratchPath() {
    return getScratchDirectory().resolve(UUID.randomUUID().toString());
  }

  public Lease acquireLease() {
    Lock lock = fileLock.readLock();
    // tryLock() bypasses a queued write lock, so that a thread that holds a snapshot can wait for
    // the indexer without a deadlock.
    if (!lock.tryLock()) {
      lock.lock();
    }
    try {
      return new Lease(this, rootConnection.duplicate(), lock);
    } catch (SQLException e) {
      lock.unlock();
      throw invalidateIfCorrupt(new QueryException(e));
    }
  }

  /**
   * Enables or disables the DuckDB settings for a series of large batches. They leave two cores to
   * the topology, because a DuckDB thread busy-waits for the other DuckDB threads. They also defer
   * checkpoints, each of which would rewrite the tables' last rows.
   */
  public void setBulkWriting(boolean enabled) {
    if (enabled == bulkWriting) {
      return;
    }
    int threadCount = Math.max(1, Runtime.getRuntime().availableProcessors() - 2);
    try (Transaction transaction = new Transaction(acquireLease(), "BEGIN")) {
      transaction.execute(
          enabled
              ? "SET threads = " + threadCount + "; SET checkpoint_threshold = '256MB'"
              : "RESET threads; RESET checkpoint_threshold");
      bulkWriting = enabled;
    }
  }

  /**
   * Replaces the file with an empty one, and runs {@code initializer} before any other thread can
   * use it.
   */
  public void clear(Runnable initializer) {
    runExclusively(() -> {
      rootConnection.close();
      deleteRecursively(directory);
      rootConnection = connect();
      initializer.run();
    });
  }

  /**
   * Replaces the file with a copy of its live rows, between {@code beforeCopy} and {@code
   * afterCopy}. No other thread can use it meanwhile.
   *
   * @return false if the write lock was not acquired, so that nothing was changed
   */
  public boolean rewrite(Runnable beforeCopy, Runnable afterCopy) {
    try {
      // The consumer of a query's result may have stalled, or may be waiting for this command to
      // finish.
      if (!fileLock.writeLock().tryLock(REWRITE_LOCK_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)) {
        return false;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
    try {
      beforeCopy.run();
      replaceWithCopy();
      afterCopy.run();
      return true;
    } finally {
      fileLock.writeLock().unlock();
    }
  }

  private void replaceWithCopy() {
    runExclusively(() -> {
      Path copy = createScratchPath();
      try (Statement statement = rootConnection.createStatement()) {
        // This empties the write-ahead log, which must not be replayed on the copy after a crash.
        statement.execute("FORCE CHECKPOINT");
        statement.execute("ATTACH " + Sql.quoteLiteral(copy) + " AS fresh (TYPE duckdb)");
        try {
          statement.execute("COPY FROM DATABASE history TO fresh");
          statement.execute("CHECKPOINT fresh");
        } finally {
          rootConnection.close();
        }
        Files.move(copy, directory.resolve(DATABASE_FILE), StandardCopyOption.ATOMIC_MOVE);
      } finally {
        rootConnection = rootConnection.isClosed() ? connect() : rootConnection;
      }
    });
  }

  private interface FileOperation {
    void run() throws SQLException, IOException;
  }

  private void runExclusively(FileOperation operation) {
    fileLock.writeLock().lock();
    try {
      operation.run();
    } catch (SQLException e) {
      throw invalidateIfCorrupt(new QueryException(e));
    } catch (IOException e) {
      throw new LongviewException("Can't rewrite the read model: " + e.getMessage(), e);
    } finally {
      fileLock.writeLock().unlock();
    }
  }

  private DuckDBConnection connect() throws SQLException {
    try {
      Files.createDirectories(getScratchDirectory());
    } catch (IOException e) {
      throw new LongviewException(
          "Can't create " + getScratchDirectory() + ": " + e.getMessage(), e);
    }
    bulkWriting = false;
    Properties settings = new Properties();
    settings.put(DuckDBDriver.DUCKDB_READONLY_PROPERTY, Boolean.toString(!writable));
    settings.put(DuckDBDriver.JDBC_STREAM_RESULTS, "false");
    settings.put("memory_limit", writable ? WRITER_MEMORY_LIMIT : READER_MEMORY_LIMIT);
    // Several processes may read concurrently, so each needs its own spill directory.
    settings.put(
        "temp_directory",
        getScratchDirectory().resolve("spill-" + ProcessHandle.current().pid()).toString());
    settings.put("max_temp_directory_size", MAX_SPILL_SIZE);
    // Compress each row group while it is still in the CPU cache.
    settings.put("write_buffer_row_group_count", "1");
    settings.put("autoinstall_known_extensions", "false");
    settings.put("autoload_known_extensions", "false");
    DuckDBConnection connection =
        DriverManager.getConnection("jdbc:duckdb:" + directory.resolve(DATABASE_FILE), settings)
            .unwrap(DuckDBConnection.class);
    try (Statement statement = connection.createStatement()) {
      restrictAccess(statement);
      if (writable) {
        incomingRows.register(connection);
        // No reader runs concurrently with a writer, so any scratch file was left by a crash.
        deleteRecursively(getScratchDirectory());
        Files.createDirectories(getScratchDirectory());
      }
      return connection;
    } catch (SQLException | IOException e) {
      connection.close();
      throw new LongviewException("Can't set up the read model: " + e.getMessage(), e);
    }
  }

  /**
   * Restricts file access and locks the configuration. Readers in one process share a DuckDB
   * instance, so only the first of them does this.
   */
  private void restrictAccess(Statement statement) throws SQLException {
    synchronized (DuckDbInstance.class) {
      try (ResultSet locked =
          statement.executeQuery("SELECT current_setting('lock_configuration')")) {
        if (locked.next() && locked.getBoolean(1)) {
          return;
        }
      }
      statement.execute("SET GLOBAL TimeZone = " + Sql.quoteLiteral(toIcuZoneId(zone)));
      statement.execute(
          "SET allowed_directories = [" + Sql.quoteLiteral(getScratchDirectory()) + "]");
      statement.execute("SET enable_external_access = false");
      statement.execute("SET allowed_configs = [" + UNLOCKED_SETTINGS + "]");
      statement.execute("SET lock_configuration = true");
    }
  }

  private Path getScratchDirectory() {
    return directory.resolve("scratch");
  }

  private static String toIcuZoneId(ZoneId zone) {
    if (zone.normalized() instanceof ZoneOffset offset) {
      return offset.getTotalSeconds() == 0 ? "UTC" : "GMT" + offset.getId();
    }
    return zone.getId();
  }

  @Override
  public void close() {
    try {
      rootConnection.close();
    } catch (SQLException e) {
      throw invalidateIfCorrupt(new QueryException(e));
    }
  }
}
