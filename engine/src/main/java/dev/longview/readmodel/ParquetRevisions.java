package dev.longview.readmodel;

import dev.longview.common.errors.LongviewException;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Properties;
import java.util.function.BiConsumer;
import org.duckdb.DuckDBConnection;

/**
 * Writes and reads a version of a table as a Parquet file, which has the stored columns and each
 * row's {@code _loaded_at}.
 */
public final class ParquetRevisions {
  private ParquetRevisions() {}

  /**
   * Writes the selected {@code revisions} of {@code table} to {@code file}, and returns the row
   * count.
   */
  public static long write(
      Snapshot snapshot, TableDefinition table, Revisions revisions, Path file) {
    String columns = Sql.quoteIdentifiers(table.columns().stream().map(Column::name).toList());
    return snapshot.writeParquet(
        "SELECT %s, _loaded_at FROM %s".formatted(columns, revisions.buildSubquery(table)), file);
  }

  /**
   * Passes each row and its load time to {@code action}. The row instance is reused.
   *
   * @param writerTable the definition that {@code file} was written with
   * @param table the definition to read with; its columns that {@code writerTable} lacks are null
   */
  public static void read(
      Path file,
      TableDefinition writerTable,
      TableDefinition table,
      BiConsumer<Row, Instant> action) {
    Properties settings = new Properties();
    settings.put("autoinstall_known_extensions", "false");
    // DuckDB interprets the path as a glob pattern, so escape the wildcards.
    String pattern = file.toAbsolutePath().toString().replaceAll("[*?\\[]", "[$0]");
    try (Connection connection = DriverManager.getConnection("jdbc:duckdb:", settings)) {
      RowScanner.scanRelation(
          connection.unwrap(DuckDBConnection.class),
          "read_parquet(%s, hive_partitioning = false)".formatted(Sql.quoteLiteral(pattern)),
          table,
          RowMapping.buildSelectList(table, column -> writerTable.indexOf(column.name()) < 0),
          List.of("epoch_ms(_loaded_at)"),
          (row, extraValues) -> action.accept(row, Instant.ofEpochMilli(extraValues[0])));
    } catch (SQLException e) {
      throw new LongviewException("Can't read " + file + ": " + e.getMessage(), e);
    }
  }
}
