package dev.longview.testing;

import dev.longview.readmodel.duckdb.Sql;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.generic.GenericDatumReader;

/** Reads the files of an Iceberg warehouse without Iceberg. */
public final class WarehouseFiles {
  private WarehouseFiles() {}

  /** Runs {@code query} in a new DuckDB database, and returns its rows as sorted JSON objects. */
  public static List<String> queryRows(String query) {
    try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
        Statement statement = connection.createStatement()) {
      statement.execute("SET autoinstall_known_extensions = false; SET TimeZone = 'UTC'");
      List<String> rows = new ArrayList<>();
      try (ResultSet result =
          statement.executeQuery(
              "SELECT to_json(_row)::VARCHAR FROM (" + query + ") AS _row ORDER BY 1")) {
        while (result.next()) {
          rows.add(result.getString(1));
        }
      }
      return rows;
    } catch (SQLException e) {
      throw new AssertionError(e);
    }
  }

  public static List<String> readRows(Path parquetFile) {
    return queryRows("FROM read_parquet(" + Sql.quoteLiteral(parquetFile) + ")");
  }

  /** Returns the rows of a command that writes a table, in the form of {@link #queryRows}. */
  public static List<String> readOutput(TestHistory history, Path directory, String... arguments) {
    Path file = directory.resolve(UUID.randomUUID() + ".parquet");
    history
        .run(
            Stream.concat(Stream.of(arguments), Stream.of("--out", file.toString()))
                .toArray(String[]::new))
        .expectStatus(0);
    return readRows(file);
  }

  public static List<Path> listFiles(Path directory) throws IOException {
    try (Stream<Path> paths = Files.walk(directory)) {
      return paths.filter(Files::isRegularFile).sorted().toList();
    }
  }

  /**
   * Lists the files under {@code directory} whose name, bytes or decoded records match {@code
   * pattern}.
   */
  public static List<Path> findMatches(Path directory, Pattern pattern) throws IOException {
    List<Path> matches = new ArrayList<>();
    for (Path file : listFiles(directory)) {
      if (pattern
          .matcher(
              file.getFileName()
                  + Files.readString(file, StandardCharsets.ISO_8859_1)
                  + decodeRecords(file))
          .find()) {
        matches.add(file);
      }
    }
    return matches;
  }

  private static List<String> decodeRecords(Path file) throws IOException {
    List<String> records = new ArrayList<>();
    if (file.toString().endsWith(".parquet")) {
      records.addAll(readRows(file));
    } else if (file.toString().endsWith(".avro")) {
      try (DataFileReader<Object> reader =
          new DataFileReader<>(file.toFile(), new GenericDatumReader<>())) {
        reader.forEach(record -> records.add(record.toString()));
      }
    }
    return records;
  }
}
