package dev.longview.source.file.format;

import dev.longview.schema.parse.ValueKind;
import dev.longview.schema.table.InvalidRowException;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.stream.Collectors;
import org.duckdb.DuckDBDriver;

/**
 * Reads Parquet by streaming it through DuckDB as text, so that the same parsing rules apply to
 * every format.
 */
public final class ParquetRecords extends TypedRecords {
  private final List<ValueKind> kinds = new ArrayList<>();
  private final Connection connection;
  private final ResultSet resultSet;
  private long rowNumber;

  public ParquetRecords(Path file) throws IOException {
    connection = connect();
    try {
      Statement statement = connection.createStatement();
      statement.execute("SET TimeZone = 'UTC'");
      String source = "read_parquet('" + escapePath(file) + "', hive_partitioning = false)";
      try (ResultSet columns = statement.executeQuery("DESCRIBE FROM " + source)) {
        while (columns.next()) {
          names.add(columns.getString("column_name"));
          kinds.add(toValueKind(columns.getString("column_type")));
        }
      }
      resultSet = statement.executeQuery("SELECT " + buildConcatExpression() + " FROM " + source);
    } catch (SQLException e) {
      close();
      throw createCorruptFileException();
    }
  }

  /**
   * Builds SQL that concatenates a row into one string, because the JDBC driver's cost per value is
   * much higher than DuckDB's.
   */
  private String buildConcatExpression() {
    return names.stream()
            .map(name -> "CAST(\"" + name.replace("\"", "\"\"") + "\" AS VARCHAR)")
            .collect(
                Collectors.joining(", '" + Splitter.NO_SEPARATOR + "', ", "left(concat(", "), "))
        // A row that is truncated to this length still exceeds the limit.
        + (MAX_ROW_CHARACTERS + MAX_COLUMNS + 1)
        + ")";
  }

  private static Connection connect() throws IOException {
    Properties settings = new Properties();
    settings.setProperty("jdbc_stream_results", "true");
    settings.setProperty("autoinstall_known_extensions", "false");
    settings.setProperty("memory_limit", "1GB");
    settings.setProperty("temp_directory", "");
    try {
      return new DuckDBDriver().connect("jdbc:duckdb:", settings);
    } catch (SQLException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  /** Escapes {@code file} for a SQL literal. DuckDB interprets the path as a glob. */
  private static String escapePath(Path file) {
    return file.toAbsolutePath().toString().replaceAll("[*?\\[]", "[$0]").replace("'", "''");
  }

  private static ValueKind toValueKind(String type) {
    if (type.endsWith("]") || type.startsWith("STRUCT") || type.startsWith("MAP")) {
      return ValueKind.NESTED;
    }
    return type.endsWith("BIGINT")
            || type.startsWith("DECIMAL")
            || type.equals("DOUBLE")
            || type.equals("FLOAT")
        ? ValueKind.NUMBER
        : ValueKind.TEXT;
  }

  @Override
  public boolean next() throws IOException {
    try {
      if (!resultSet.next()) {
        return false;
      }
      String row = resultSet.getString(1);
      buildRecord(++rowNumber, () -> splitRow(row));
      return true;
    } catch (SQLException e) {
      throw createCorruptFileException();
    }
  }

  private void splitRow(String row) {
    char[] text = row.toCharArray();
    int start = 0;
    for (int column = 0; column < kinds.size(); column++) {
      int separatorIndex = row.indexOf(Splitter.NO_SEPARATOR, start);
      int end = separatorIndex < 0 ? text.length : separatorIndex;
      ValueKind kind = kinds.get(column);
      // DuckDB writes a floating-point number that is not finite as nan, inf or -inf.
      boolean untyped =
          end == start || (kind == ValueKind.NUMBER && Character.isLetter(text[end - 1]));
      page.putCell(column, untyped ? ValueKind.TEXT : kind, text, start, end);
      start = end + 1;
    }
    if (start <= text.length) {
      throw new InvalidRowException("a value holds U+FFFE, a Unicode noncharacter");
    }
  }

  // DuckDB's message is omitted: it can contain values, which may be personal data.
  private static MalformedFileException createCorruptFileException() {
    return new MalformedFileException("is damaged or cut-off Parquet. Fetch it again.");
  }

  @Override
  public String getRawRecord() {
    return String.join(",", cells.toList());
  }

  @Override
  public String getFormatName() {
    return "Parquet";
  }

  @Override
  public void close() throws IOException {
    try {
      connection.close();
    } catch (SQLException e) {
      throw new IOException(e.getMessage(), e);
    }
  }
}
