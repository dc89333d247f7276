package dev.longview.benchmarks.commands;

import dev.longview.benchmarks.harness.BenchmarkContext;
import dev.longview.benchmarks.harness.Sample;
import dev.longview.benchmarks.harness.TempDirectory;
import dev.longview.benchmarks.workload.CsvVariant;
import dev.longview.benchmarks.workload.Tables;
import dev.longview.schema.table.TableDefinition;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/**
 * A reference implementation: a batch anti-join in DuckDB. It has no change log, and never replaces
 * a stored row.
 */
public final class DuckDbStore implements Store {
  private final BenchmarkContext context;
  private final TempDirectory directory;

  DuckDbStore(BenchmarkContext context) throws IOException {
    this.context = context;
    directory = context.createTempDirectory();
  }

  @Override
  public Sample load(CsvVariant.Extract extract) throws IOException, InterruptedException {
    List<String> statements =
        new ArrayList<>(
            List.of(getJdbcUrl(), PortableSql.SET_ZONE, "SET preserve_insertion_order = false"));
    for (TableDefinition input : extract.tables()) {
      // Text without a UTC offset is parsed much faster as a plain timestamp. The time zone is
      // applied afterwards.
      String types =
          PortableSql.joinWithCommas(
              input.listVisibleColumns(),
              column ->
                  "'"
                      + column.name()
                      + "': '"
                      + PortableSql.toSqlType(column).replace("timestamptz", "timestamp")
                      + "'");
      statements.add(
          "CREATE OR REPLACE TEMPORARY VIEW staged AS FROM read_csv('%s', header = true, auto_detect = false, columns = {%s})"
              .formatted(extract.resolveFile(input), types));
      for (TableDefinition table : Tables.listOutputTables(input)) {
        statements.add(
            "CREATE TABLE IF NOT EXISTS %s (%s)"
                .formatted(
                    table.name(),
                    PortableSql.formatColumnDefinitions(table.listExternalColumns())));
        statements.add(
            "INSERT INTO %1$s SELECT * FROM (%2$s) ANTI JOIN %1$s USING (%3$s)"
                .formatted(
                    table.name(),
                    PortableSql.formatDeduplicationQuery(table),
                    PortableSql.formatPrimaryKey(table)));
      }
    }
    return context.startJvm(DuckDbStore.class, statements).awaitExit();
  }

  @Override
  public List<String> query(String sql) throws SQLException {
    try (Connection connection = DriverManager.getConnection(getJdbcUrl());
        Statement statement = connection.createStatement();
        ResultSet resultSet = statement.executeQuery(sql)) {
      List<String> lines = new ArrayList<>();
      while (resultSet.next()) {
        StringJoiner line = new StringJoiner(",");
        for (int column = 1; column <= resultSet.getMetaData().getColumnCount(); column++) {
          line.add(resultSet.getString(column));
        }
        lines.add(line.toString());
      }
      return lines;
    }
  }

  private String getJdbcUrl() {
    return "jdbc:duckdb:"
        + directory.resolve("history.duckdb")
        + ";autoinstall_known_extensions=false";
  }

  /** The first argument is a JDBC URL. The others are the statements to execute. */
  public static void main(String[] arguments) throws SQLException {
    try (Connection connection = DriverManager.getConnection(arguments[0]);
        Statement statement = connection.createStatement()) {
      for (String sql : List.of(arguments).subList(1, arguments.length)) {
        statement.execute(sql);
      }
    }
  }

  @Override
  public void close() throws IOException {
    directory.close();
  }
}
