package dev.longview.readmodel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.runtime.config.RuntimeSettings;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.duckdb.DuckDBConnection;
import org.junit.jupiter.api.Test;

class RowScannerTest {
  private static final TableDefinition TABLE =
      RuntimeSettings.parse(
"""
tables:
  samples:
    identity: [id]
    columns: {id: long, text: string, amount: "decimal(2)", ratio: double, flag: boolean, day: date, time: timestamp}
""")
          .core()
          .getTable("samples")
          .definition();

  @Test
  void readsSameRowsAsResultSet() throws SQLException {
    try (DuckDBConnection connection = connect();
        Statement statement = connection.createStatement()) {
      statement.execute(
"""
CREATE TABLE source AS SELECT id,
  CASE WHEN id % 3 > 0 THEN repeat('é😀' || chr(0), id % 9) END AS text,
  CASE WHEN id % 5 > 0 THEN ((id - 2500) * 123456789012345.25)::DECIMAL(38, 2) END AS amount,
  CASE WHEN id % 7 > 0 THEN (id - 2500) / 3 END AS ratio,
  CASE WHEN id % 11 > 0 THEN id % 2 = 0 END AS flag,
  CASE WHEN id % 13 > 0 THEN DATE '1965-01-01' + id::INTEGER END AS day,
  CASE WHEN id % 17 > 0 THEN make_timestamptz((id - 2500) * 1234567000) END AS time
FROM range(5000) AS ids(id)
""");
      List<Map<String, Object>> expectedRows = new ArrayList<>();
      String columns = RowMapping.buildSelectList(TABLE);
      try (ResultSet result = statement.executeQuery("SELECT " + columns + " FROM source")) {
        while (result.next()) {
          expectedRows.add(RowMapping.readRow(new Row(TABLE), result).toMap());
        }
      }

      List<Map<String, Object>> rows = new ArrayList<>();
      RowScanner.scanRelation(
          connection,
          "source",
          TABLE,
          columns,
          List.of("-id"),
          (row, extraValues) -> {
            assertThat(extraValues).containsExactly(-row.getLong(0));
            rows.add(row.toMap());
          });

      assertThat(rows).hasSize(5000).isEqualTo(expectedRows);
    }
  }

  @Test
  void throwsIfQueryFailsAfterFirstChunks() throws SQLException {
    AtomicLong rowCount = new AtomicLong();
    try (DuckDBConnection connection = connect()) {
      assertThatThrownBy(() ->
              RowScanner.scanRelation(
                  connection,
                  "range(3000000) AS ids(id)",
                  TABLE,
                  RowMapping.buildSelectList(TABLE, column -> !column.name().equals("id")),
                  List.of("CASE WHEN id < 2999999 THEN id ELSE error('injected failure') END"),
                  (_, _) -> rowCount.incrementAndGet()))
          .isInstanceOf(SQLException.class);
    }
    // A result that is not streamed would fail before its first row.
    assertThat(rowCount.get()).isPositive();
  }

  private static DuckDBConnection connect() throws SQLException {
    return DriverManager.getConnection("jdbc:duckdb:").unwrap(DuckDBConnection.class);
  }
}
