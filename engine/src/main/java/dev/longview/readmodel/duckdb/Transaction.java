package dev.longview.readmodel.duckdb;

import java.nio.file.Path;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.duckdb.DuckDBConnection;
import org.jspecify.annotations.Nullable;

/**
 * A DuckDB transaction, whose statements see one state of the database. Only one thread may use it
 * at a time, and the thread that opened it must close it.
 *
 * <p>A streamed result must be read to its end before the next statement starts. A parameter is a
 * string, a number, a boolean, a {@code LocalDate}, an {@code Instant}, or a collection of strings
 * or longs, as in {@code WHERE id IN (SELECT unnest(?))}. Every method throws {@link
 * QueryException}, after which the transaction can only be closed.
 */
public class Transaction implements AutoCloseable {
  /** Maps a result set, or its current row, to a value. */
  public interface ResultReader<T extends @Nullable Object> {
    T read(ResultSet result) throws SQLException;
  }

  /** Consumes a result set, or its current row. */
  public interface ResultHandler {
    void accept(ResultSet result) throws SQLException;
  }

  private final DuckDbInstance.Lease lease;
  private boolean streaming;
  private volatile @Nullable PreparedStatement latestStatement;

  public Transaction(DuckDbInstance.Lease lease, String beginStatement) {
    this.lease = lease;
    try (PreparedStatement statement = lease.connection().prepareStatement(beginStatement)) {
      statement.execute();
    } catch (SQLException e) {
      lease.close();
      throw lease.recordFailure(new QueryException(e));
    }
  }

  /** Passes the streamed result to {@code resultReader}, positioned before its first row. */
  public <T> T query(String sql, ResultReader<T> resultReader, Object... parameters) {
    return executeQuery(true, sql, resultReader, parameters);
  }

  /** Streams each row to {@code handler}, and returns the row count. */
  public long forEach(String sql, ResultHandler handler, Object... parameters) {
    return query(sql, result -> forEachRow(result, handler), parameters);
  }

  public <T> List<T> queryList(String sql, ResultReader<T> rowReader, Object... parameters) {
    List<T> values = new ArrayList<>();
    executeQuery(
        false,
        sql,
        result -> forEachRow(result, currentRow -> values.add(rowReader.read(currentRow))),
        parameters);
    return values;
  }

  /** Returns the first row's value; empty if there is no row, or {@code rowReader} returns null. */
  public <T> Optional<T> queryFirst(
      String sql, ResultReader<@Nullable T> rowReader, Object... parameters) {
    return executeQuery(
        false,
        sql,
        result -> Optional.ofNullable(result.next() ? rowReader.read(result) : null),
        parameters);
  }

  /** Runs a query for a single number; returns 0 for null or no row. */
  public long queryLong(String sql, Object... parameters) {
    return executeQuery(false, sql, result -> result.next() ? result.getLong(1) : 0L, parameters);
  }

  /** Runs a query for a single {@code TIMESTAMPTZ}; returns empty for null or no row. */
  public Optional<Instant> queryInstant(String sql) {
    return query(
        sql, result -> Optional.ofNullable(result.next() ? Sql.readInstant(result, 1) : null));
  }

  /** Runs a statement that has no result, and returns how many rows it changed. */
  public long execute(String sql, Object... parameters) {
    try (PreparedStatement statement = prepareStatement(sql, parameters)) {
      statement.execute();
      return Math.max(0, statement.getLargeUpdateCount());
    } catch (SQLException e) {
      throw lease.recordFailure(new QueryException(e));
    }
  }

  /** Interrupts the running statement, if any. Any thread may call it. */
  public void cancel() {
    PreparedStatement statement = latestStatement;
    try {
      if (statement != null) {
        statement.cancel();
      }
    } catch (SQLException _) {
      // The statement has finished and is closed.
    }
  }

  /**
   * Whether the database is writable, and allocations that can't spill to disk take over 60% of its
   * memory limit. It uses a connection of its own, so any thread may call it.
   */
  public boolean isWriterMemoryLow() {
    try (Transaction probe = new Transaction(lease.database().acquireLease(), "BEGIN")) {
      return probe.queryLong(
              """
              SELECT count(*) FROM duckdb_memory()
              WHERE tag = 'ALLOCATOR' AND current_setting('access_mode') <> 'read_only'
                AND memory_usage_bytes > 0.6 * parse_formatted_bytes(current_setting('memory_limit'))
              """)
          > 0;
    } catch (QueryException e) {
      return e.isOutOfMemory();
    }
  }

  /** A new path in the read model's scratch directory. The caller deletes what it creates there. */
  public Path createScratchPath() {
    return lease.database().createScratchPath();
  }

  public DuckDBConnection getConnection() {
    return lease.connection();
  }

  /**
   * Runs a query. Pass false as {@code streamed} for a small result, which then need not be read to
   * its end.
   */
  private <T> T executeQuery(
      boolean streamed, String sql, ResultReader<T> resultReader, Object[] parameters) {
    if (streaming != streamed) {
      execute("SET SESSION jdbc_stream_results = " + streamed);
      streaming = streamed;
    }
    try (PreparedStatement statement = prepareStatement(sql, parameters);
        ResultSet result = statement.executeQuery()) {
      return resultReader.read(result);
    } catch (SQLException e) {
      throw lease.recordFailure(new QueryException(e));
    } catch (QueryException e) {
      throw lease.recordFailure(e);
    }
  }

  private static long forEachRow(ResultSet result, ResultHandler handler) throws SQLException {
    long rowCount = 0;
    for (; result.next(); rowCount++) {
      handler.accept(result);
    }
    return rowCount;
  }

  private PreparedStatement prepareStatement(String sql, Object[] parameters) throws SQLException {
    PreparedStatement statement = getConnection().prepareStatement(sql);
    latestStatement = statement;
    for (int index = 0; index < parameters.length; index++) {
      statement.setObject(index + 1, toJdbcParameter(parameters[index]));
    }
    return statement;
  }

  private Object toJdbcParameter(Object parameter) throws SQLException {
    if (parameter instanceof Collection<?> values) {
      boolean isNumeric = !values.isEmpty() && values.iterator().next() instanceof Number;
      return getConnection().createArrayOf(isNumeric ? "BIGINT" : "VARCHAR", values.toArray());
    }
    return parameter instanceof Instant instant ? instant.atOffset(ZoneOffset.UTC) : parameter;
  }

  /** Rolls back any uncommitted changes. */
  @Override
  public void close() {
    lease.close();
  }
}
