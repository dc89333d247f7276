package dev.longview.service.version;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.readmodel.ColumnMasking;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.UnusedTables;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.TableDefinition;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Exports one table as Parquet files, split by its partition column if it has one. */
public record Export(TableDefinition table, Revisions revisions) {
  private static final int MAX_PARTITIONS = 10_000;

  /** Returns the query for the table's rows, with secure columns masked. */
  public String buildQuery() {
    return ColumnMasking.MASKED.buildSelect(
        table, ColumnMasking.buildLatestRowsRelation(table, revisions.buildSubquery(table)));
  }

  /** Like {@link #buildQuery()}, for a table that may be unused. */
  String buildQuery(Snapshot snapshot) {
    return UnusedTables.bindRevisions(snapshot, table, buildQuery());
  }

  /**
   * Writes the files into {@code directory}, which must be new or empty, and returns the row count.
   */
  long writeTo(Snapshot snapshot, Path directory) {
    String query = buildQuery(snapshot);
    if (table.partitionBy() == null) {
      createEmptyDirectory(directory);
      return snapshot.writeParquet(query, directory.resolve(table.name() + ".parquet"));
    }
    String column = table.partitionBy();
    if (table.getColumn(column).type() == ColumnType.TIMESTAMP) {
      // Readers parse a Hive partition directory's name as a column, so the date needs a different
      // name from the timestamp column.
      query = "SELECT *, %s::DATE AS _day FROM (%s)".formatted(Sql.quoteIdentifier(column), query);
      column = "_day";
    }
    long partitionCount =
        snapshot.queryLong(
            "SELECT count(DISTINCT %s) FROM (%s)".formatted(Sql.quoteIdentifier(column), query));
    if (partitionCount > MAX_PARTITIONS) {
      throw new InvalidInputException(
          "%s has %,d values, and an export has up to %,d directories. Choose a coarser partition_by."
              .formatted(table.partitionBy(), partitionCount, MAX_PARTITIONS));
    }
    createEmptyDirectory(directory);
    return snapshot.writePartitionedParquet(query, column, directory);
  }

  /**
   * Rejects a non-empty {@code directory}, since files of an earlier export would be read as part
   * of this one.
   */
  private static void createEmptyDirectory(Path directory) {
    try (Stream<Path> entries = Files.list(Files.createDirectories(directory))) {
      if (entries.findAny().isPresent()) {
        throw new InvalidInputException(directory + " is not empty. Export into a new directory.");
      }
    } catch (IOException e) {
      throw new InvalidInputException("Can't use " + directory + " as a directory: " + e, e);
    }
  }
}
