package dev.longview.service.correction;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.ingest.LoadWriter;
import dev.longview.service.ingest.Loader;
import dev.longview.storage.metadata.WriteOperation;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Deletes every row of a table and of its secondary tables, as a new version. */
final class Truncation {
  private final HistoryRuntime runtime;
  private final TableDefinition sourceTable;

  Truncation(HistoryRuntime runtime, String tableName) {
    this.runtime = runtime;
    try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
      TableDefinition table = snapshot.getTable(tableName);
      if (table.sourceTable() != null) {
        throw new InvalidInputException(
            "%s is a secondary table of %s, and is truncated with it."
                .formatted(table.name(), table.sourceTable()));
      }
      sourceTable = table;
    }
  }

  /** An upgrade can add a secondary table between the constructor and {@link #run}. */
  private List<TableDefinition> listTables(Snapshot snapshot) {
    Stream<TableDefinition> secondaryTables =
        snapshot.listTables().stream()
            .filter(other -> sourceTable.name().equals(other.sourceTable()));
    return Stream.concat(Stream.of(sourceTable), secondaryTables).toList();
  }

  /** Returns the row count of each table that {@link #run} would truncate. */
  Map<String, Long> preview() {
    Map<String, Long> rowCounts = new LinkedHashMap<>();
    try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
      for (TableDefinition table : listTables(snapshot)) {
        rowCounts.put(
            table.name(),
            snapshot.queryLong("SELECT count(*) FROM " + Revisions.getCurrentTableName(table)));
      }
    }
    return rowCounts;
  }

  WriteOperation run(Loader loader) {
    return runtime
        .getKafkaRuntime()
        .runAfterBacklog(() -> loader.run(WriteOperation.TRUNCATE, this::deleteAllRows));
  }

  private void deleteAllRows(LoadWriter loadWriter) {
    try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
      for (TableDefinition table : listTables(snapshot)) {
        loadWriter.markRetracted(table);
        snapshot.forEachRevision(
            table, Revisions.CURRENT, "true", storedRow -> loadWriter.delete(storedRow.row()));
      }
    }
  }
}
