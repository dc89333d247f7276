package dev.longview.service.query.sql;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import dev.longview.readmodel.Rows;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.duckdb.QueryException;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.service.output.Output;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One query by a user, checked and ready to run in a snapshot. It runs in this process if {@link
 * QueryCost} can bound its memory and its rows are small. Otherwise it runs in a {@link
 * QueryProcess}, on a copy of the tables that it reads.
 */
public final class UserQuery {
  public static final int MAX_TEXT_CHARACTERS = 1 << 20;

  private static final int MAX_RUNNING_QUERIES = 4;
  private static final Semaphore QUERY_PERMITS = new Semaphore(MAX_RUNNING_QUERIES, true);

  /**
   * Above this limit a query spills to disk, which leaves memory for the indexer in the same
   * process.
   */
  private static final String OPERATOR_MEMORY_LIMIT = "600MB";

  /** DuckDB's limit, RocksDB and the JVM's own native memory stay below this. */
  private static final long MAX_NATIVE_BYTES = 2560L << 20;

  private static final long MIN_GROWTH_BYTES = 512L << 20;
  private static final int MAX_CHUNK_BYTES = 8 << 20;

  /** One permit for each byte of the rows that results hold on the heap at once. */
  private static final Semaphore RESULT_BYTE_PERMITS = new Semaphore(3 * MAX_CHUNK_BYTES);

  private static final String SPACES_AND_COMMENTS = "(?:\\s++|--.*+|(?>/\\*(?s:.*?)\\*/))*+";
  private static final Pattern SHOW_TABLES =
      Pattern.compile(
          "%1$sshow\\s+(all\\s+)?tables[\\s;]*+%1$s".formatted(SPACES_AND_COMMENTS),
          Pattern.CASE_INSENSITIVE);

  private final Snapshot snapshot;
  private final Views views;
  private final ParsedQuery query;
  private final Duration timeout;
  private long maxResidentBytes;

  /**
   * Validates the query, and creates the views that it reads.
   *
   * @throws InvalidInputException if {@code text} is not a single read-only query on those views
   */
  public UserQuery(Snapshot snapshot, Views views, String text, Duration timeout) {
    this.snapshot = snapshot;
    this.views = views;
    this.timeout = timeout;
    if (SHOW_TABLES.matcher(text).matches()) {
      String names =
          views.getViewNames().stream().map(Sql::quoteLiteral).collect(Collectors.joining(", "));
      query = new ParsedQuery("SELECT unnest([" + names + "]) AS name", Set.of(), true);
    } else {
      query = QueryParser.parseQuery(snapshot, text, new QueryLimits(timeout));
      query.names().forEach(views::createView);
    }
  }

  /** Returns the history tables that the query reads, directly or through views. */
  public Set<String> getTablesRead() {
    return views.getTablesRead();
  }

  /** Returns the tables and views that the query's text names, in lower case. */
  public Set<String> getNamesRead() {
    return query.names();
  }

  /** Runs the query, writes its result to {@code output}, and returns the row count. */
  public long writeTo(Output output) {
    return writeTo(output, null);
  }

  /**
   * Runs the query, applies {@code transform} to its result, writes that to {@code output}, and
   * returns the row count.
   */
  public long writeTo(Output output, @Nullable UnaryOperator<Rows> transform) {
    QueryLimits limits = new QueryLimits(timeout);
    if (query.fitsInProcess()) {
      long chunkBytes =
          runInReadModel(
              limits,
              () -> {
                snapshot.execute(buildResultStatement(output));
                return ResultTable.measureLargestChunk(snapshot);
              });
      if (chunkBytes <= MAX_CHUNK_BYTES) {
        return limits.runWithPermits(
            RESULT_BYTE_PERMITS, (int) chunkBytes, () -> writeResultTable(output, transform));
      }
      snapshot.execute("DROP TABLE _result");
    }
    return writeFromChildProcess(output, transform, limits);
  }

  private String buildResultStatement(Output output) {
    return ResultTable.buildCreateStatement(query.sql(), output.getRowLimit());
  }

  private long writeResultTable(Output output, @Nullable UnaryOperator<Rows> transform) {
    return transform == null
        ? output.write(snapshot, ResultTable.QUERY)
        : snapshot.query(ResultTable.QUERY, result -> output.write(Rows.of(result), transform));
  }

  private long writeFromChildProcess(
      Output output, @Nullable UnaryOperator<Rows> transform, QueryLimits limits) {
    boolean parquet = transform == null && output.acceptsParquetFile();
    try (QueryProcess process = new QueryProcess(snapshot.createScratchPath(), limits)) {
      List<String> setup =
          runInReadModel(
              limits, () -> views.exportViews(name -> exportView(name, process, limits)));
      long rowCount =
          process.sendRequest(
              new QueryWorker.Execute(setup, buildResultStatement(output), parquet), Long.class);
      Path result = process.resolveFile(QueryWorker.RESULT_FILE);
      if (parquet) {
        output.moveParquetFile(result);
        return rowCount;
      }
      try (RowSpool rows = new RowSpool(result)) {
        return limits.runWithPermits(
            RESULT_BYTE_PERMITS,
            RowSpool.MAX_ROW_BYTES,
            () -> transform == null ? output.write(rows) : output.write(rows, transform));
      } catch (IOException e) {
        throw new LongviewException("Can't read the query's result: " + e, e);
      }
    }
  }

  private Path exportView(String name, QueryProcess process, QueryLimits limits) {
    Path file = process.resolveFile(UUID.randomUUID() + ".parquet");
    applyDeadline(limits);
    snapshot.writeParquet("FROM " + Sql.quoteIdentifier(name), file);
    return file;
  }

  private void applyDeadline(QueryLimits limits) {
    snapshot.execute("SET max_execution_time = " + limits.getRemainingMillis());
  }

  private <T> T runInReadModel(QueryLimits limits, Supplier<T> statements) {
    return limits.runWithPermits(QUERY_PERMITS, 1, () -> runWithWatchdog(limits, statements));
  }

  /**
   * The limit is at least {@code MIN_GROWTH_BYTES} above the first sample, so that a query can run
   * when other work has already brought the process near its limit.
   */
  private boolean isProcessOverLimit() {
    long residentBytes = ResidentMemory.readBytes(ProcessHandle.current());
    if (maxResidentBytes == 0) {
      maxResidentBytes =
          Math.max(
              Runtime.getRuntime().maxMemory() + MAX_NATIVE_BYTES,
              residentBytes + MIN_GROWTH_BYTES);
    }
    return residentBytes > maxResidentBytes;
  }

  private <T> T runWithWatchdog(QueryLimits limits, Supplier<T> statements) {
    snapshot.execute("SET operator_memory_limit = " + Sql.quoteLiteral(OPERATOR_MEMORY_LIMIT));
    applyDeadline(limits);
    MemoryWatchdog watchdog =
        new MemoryWatchdog(
            () -> isProcessOverLimit() || snapshot.isWriterMemoryLow(), snapshot::cancel);
    T value;
    try (watchdog) {
      value = statements.get();
    } catch (QueryException e) {
      if (watchdog.isExceeded()) {
        throw QueryLimits.createMemoryError();
      }
      if (limits.isExpired()) {
        throw limits.createTimeoutError();
      }
      throw QueryLimits.isEngineFault(e.getReason())
          ? e
          : QueryLimits.explainFailure(e.getReason());
    }
    snapshot.execute("SET max_execution_time = 0");
    return value;
  }
}
