package dev.longview.interop;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A client of the database that sinks write to. */
record Postgres(String url, String user, String password) {
  /**
   * Far from UTC and from the worker's zone, so that a timestamp read in the wrong zone fails the
   * test.
   */
  static final String SERVER_ZONE = "Pacific/Chatham";

  /** Returns the rows of {@code query} in the form of {@code Row.toMap()}, which omits nulls. */
  List<Map<String, Object>> queryRows(String query) throws SQLException {
    try (Connection connection = DriverManager.getConnection(url, user, password);
        Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery(query)) {
      List<Map<String, Object>> rows = new ArrayList<>();
      while (result.next()) {
        Map<String, Object> row = new HashMap<>();
        for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
          if (result.getObject(column) != null) {
            row.put(result.getMetaData().getColumnLabel(column), readValue(result, column));
          }
        }
        rows.add(row);
      }
      return rows;
    }
  }

  void execute(String sql) throws SQLException {
    try (Connection connection = DriverManager.getConnection(url, user, password);
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  private static Object readValue(ResultSet result, int column) throws SQLException {
    return switch (result.getMetaData().getColumnTypeName(column)) {
      case "timestamptz" -> result.getObject(column, OffsetDateTime.class).toInstant();
      case "date" -> result.getObject(column, LocalDate.class);
      default -> result.getObject(column);
    };
  }
}
