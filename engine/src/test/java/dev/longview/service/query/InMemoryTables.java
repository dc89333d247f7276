package dev.longview.service.query;

import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.query.view.AnalystView;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.duckdb.DuckDBAppender;
import org.duckdb.DuckDBConnection;

/** The built-in tables and the analyst views in an in-memory DuckDB, without Kafka. */
final class InMemoryTables implements AutoCloseable {
  private final DuckDBConnection connection;
  private final Map<String, DuckDBAppender> appenders = new HashMap<>();

  InMemoryTables(ZoneId zone) throws SQLException {
    connection = (DuckDBConnection) DriverManager.getConnection("jdbc:duckdb:");
    execute("SET TimeZone = " + Sql.quoteLiteral(zone.equals(ZoneOffset.UTC) ? "UTC" : zone));
    for (TableDefinition table : BuiltInTables.ALL) {
      execute(
          table.listVisibleColumns().stream()
              .map(column -> column.name() + " " + Sql.toSqlType(column))
              .collect(Collectors.joining(", ", "CREATE TABLE " + table.name() + " (", ")")));
    }
    execute("CREATE VIEW flagged_clicks AS " + AnalystView.FLAGGED_CLICKS.getQuery());
    for (AnalystView view : AnalystView.values()) {
      execute("CREATE VIEW IF NOT EXISTS " + view.getViewName() + " AS " + view.getQuery());
    }
  }

  void appendRow(Row row) throws SQLException {
    TableDefinition table = row.getTable();
    if (!appenders.containsKey(table.name())) {
      appenders.put(table.name(), connection.createAppender(table.name()));
    }
    DuckDBAppender appender = appenders.get(table.name()).beginRow();
    for (Column column : table.listVisibleColumns()) {
      switch (row.get(table.indexOf(column.name()))) {
        case null -> appender.appendNull();
        case Long value -> appender.append(value.longValue());
        case Boolean value -> appender.append(value.booleanValue());
        case Instant value -> appender.append(value.atOffset(ZoneOffset.UTC));
        case Object value -> appender.append(value.toString());
      }
    }
    appender.endRow();
  }

  void execute(String sql) throws SQLException {
    for (DuckDBAppender appender : appenders.values()) {
      appender.close();
    }
    appenders.clear();
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  /** Returns each row as a list, with timestamps as instants. */
  List<List<Object>> queryRows(String sql) throws SQLException {
    execute("SELECT 1");
    List<List<Object>> rows = new ArrayList<>();
    try (Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery(sql)) {
      while (result.next()) {
        List<Object> row = new ArrayList<>();
        for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
          Object value = result.getObject(column);
          row.add(value instanceof OffsetDateTime time ? time.toInstant() : value);
        }
        rows.add(row);
      }
    }
    return rows;
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }
}
