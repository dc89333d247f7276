package dev.longview.service.query.sql;

import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.duckdb.Sql;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.OptionalLong;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/**
 * The temporary table that holds a query's result, and can spill to disk. The result is complete
 * before output starts, so a failed query writes nothing, and a slow reader does not count against
 * the timeout.
 */
final class ResultTable {
  static final String QUERY = "FROM _result";

  /** The driver copies this many rows to the heap at once. */
  private static final int CHUNK_ROWS = 2048;

  private static final int CELL_OVERHEAD_BYTES = 16;

  /** The heap bytes for each character of a list or a struct as text. */
  private static final int NESTED_BYTES_PER_CHARACTER = 16;

  private static final Pattern FIXED_SIZE_TYPE =
      Pattern.compile(
          "BOOLEAN|U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL[(\\d, )]*|DATE|TIME[\\w ]*|INTERVAL|UUID");

  private ResultTable() {}

  /**
   * Returns the statement that fills the table. With a {@code rowLimit} the query stops after one
   * more row, which shows that the result is truncated.
   */
  static String buildCreateStatement(String sql, OptionalLong rowLimit) {
    String statement =
        "CREATE OR REPLACE TEMP TABLE _result AS FROM query(" + Sql.quoteLiteral(sql) + ")";
    return statement + RowLimits.buildLimitClause(rowLimit).orElse("");
  }

  /** Estimates the heap bytes of the table's largest chunk of rows, without fetching any. */
  static long measureLargestChunk(Snapshot snapshot) {
    return snapshot.queryLong(snapshot.query(QUERY + " LIMIT 0", ResultTable::buildSizeQuery));
  }

  private static String buildSizeQuery(ResultSet result) throws SQLException {
    ResultSetMetaData columns = result.getMetaData();
    // The aliases prevent a result column named rowid from shadowing the pseudocolumn.
    StringJoiner aliases = new StringJoiner(", ");
    StringJoiner sizes = new StringJoiner(", ");
    sizes.add("count(*) * " + (long) CELL_OVERHEAD_BYTES * columns.getColumnCount());
    for (int column = 1; column <= columns.getColumnCount(); column++) {
      String alias = "c" + column;
      String type = columns.getColumnTypeName(column);
      aliases.add(alias);
      if (!FIXED_SIZE_TYPE.matcher(type).matches()) {
        int factor = type.equals("VARCHAR") ? 1 : NESTED_BYTES_PER_CHARACTER;
        sizes.add("sum(strlen(%s::VARCHAR)) * %d".formatted(alias, factor));
      }
    }
    return """
    SELECT max(bytes)::BIGINT FROM (
      SELECT list_sum([%s]) AS bytes FROM _result AS r(%s) GROUP BY rowid // %d)\
    """
        .formatted(sizes, aliases, CHUNK_ROWS);
  }
}
