package dev.longview.readmodel;

import dev.longview.readmodel.duckdb.QueryException;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.duckdb.DuckDBChunkedResult;
import org.duckdb.DuckDBConnection;
import org.duckdb.DuckDBDataChunkReader;
import org.duckdb.DuckDBFunctions;
import org.duckdb.DuckDBPreparedStatement;
import org.duckdb.DuckDBReadableVector;

/**
 * Streams all rows of a relation through the DuckDB driver's data chunk API, which reads the values
 * in place. A JDBC result set copies each chunk, and allocates a buffer for each number.
 */
public final class RowScanner {
  /** Receives each row. Both arguments are reused for the next row. */
  public interface RowHandler {
    /** {@code extraValues} holds the values of the scan's {@code extraExpressions}. */
    void accept(Row row, long[] extraValues);
  }

  private RowScanner() {}

  /**
   * Passes the current rows of {@code table} to {@code handler}, in unspecified order.
   *
   * @param extraExpressions SQL expressions of type BIGINT on the columns that {@link Revisions}
   *     describes
   * @throws QueryException if the scan fails. Corruption does not invalidate the read model here.
   */
  public static void scanCurrentRows(
      Snapshot snapshot, TableDefinition table, List<String> extraExpressions, RowHandler handler) {

    try {
      scanRelation(
          snapshot.getConnection(),
          Revisions.getCurrentTableName(table),
          table,
          RowMapping.buildSelectList(snapshot, table),
          extraExpressions,
          handler);
    } catch (SQLException e) {
      throw new QueryException(e);
    }
  }

  /**
   * Reads {@code relation} as rows of {@code table}. {@code selectList} is from {@link RowMapping}.
   */
  static void scanRelation(
      DuckDBConnection connection,
      String relation,
      TableDefinition table,
      String selectList,
      List<String> extraExpressions,
      RowHandler handler)
      throws SQLException {
    String expressions =
        Stream.concat(Stream.of(selectList), extraExpressions.stream())
            .collect(Collectors.joining(", "));
    long expectedRowCount = countRows(connection, relation);
    long rowCount = 0;
    Row row = new Row(table);
    try (DuckDBPreparedStatement query =
            connection.prepare("SELECT %s FROM %s".formatted(expressions, relation));
        DuckDBChunkedResult result = query.query()) {
      while (result.nextChunk()) {
        rowCount += readChunk(result.chunk(), row, handler);
      }
    } catch (DuckDBFunctions.FunctionException e) {
      throw new SQLException(e.getMessage(), e);
    }
    // nextChunk() has no documented way to report a failure, so a short result must not pass for a
    // complete one.
    if (rowCount != expectedRowCount) {
      throw new SQLException(
          "The scan ended after %,d of %,d rows.".formatted(rowCount, expectedRowCount));
    }
  }

  private static long countRows(DuckDBConnection connection, String relation) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery("SELECT count(*) FROM " + relation)) {
      return result.next() ? result.getLong(1) : 0;
    }
  }

  /** Returns the number of rows in {@code chunk}. */
  private static int readChunk(DuckDBDataChunkReader chunk, Row row, RowHandler handler) {
    DuckDBReadableVector[] vectors = new DuckDBReadableVector[(int) chunk.columnCount()];
    Arrays.setAll(vectors, chunk::vector);
    long[] extraValues = new long[vectors.length - row.size()];
    int rowCount = (int) chunk.rowCount();
    for (int rowIndex = 0; rowIndex < rowCount; rowIndex++) {

      for (int index = 0; index < extraValues.length; index++) {
        extraValues[index] = vectors[row.size() + index].getLong(rowIndex, 0);
      }
      handler.accept(RowMapping.readRow(row, vectors, rowIndex), extraValues);
    }
    return rowCount;
  }
}
