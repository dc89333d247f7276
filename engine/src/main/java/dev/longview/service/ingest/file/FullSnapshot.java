package dev.longview.service.ingest.file;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.readmodel.KeySet;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.ingest.LoadWriter;
import dev.longview.source.file.FileReport;
import dev.longview.storage.metadata.WriteOperation;
import java.util.List;

/** Treats a load's staged rows as the complete contents of a table, and deletes all other rows. */
final class FullSnapshot {
  /** Deleting more than 1/N of a table's rows suggests a truncated or wrong file. */
  private static final int SUSPICIOUS_DELETE_DIVISOR = 3;

  private final HistoryRuntime runtime;
  private final FileLoader loader;
  private final boolean confirmed;

  /**
   * Creates a snapshot loader.
   *
   * @param confirmed whether the user has confirmed suspicious deletes
   */
  FullSnapshot(HistoryRuntime runtime, FileLoader loader, boolean confirmed) {
    this.runtime = runtime;
    this.loader = loader;
    this.confirmed = confirmed;
  }

  /**
   * Loads the files, and deletes the stored rows that are not in them.
   *
   * @throws InvalidInputException for an event table, and for suspicious deletes that aren't
   *     confirmed
   */
  FileLoadResult load(FileRequest request) {
    return runtime
        .getKafkaRuntime()
        .runAfterBacklog(() -> loader.load(WriteOperation.LOAD, request, this::deleteAbsentRows));
  }

  /** Checks the files and their tables as {@link #load} does, but doesn't count the deletes. */
  FileInspectionReport dryRun(FileRequest request) {
    FileInspectionReport report = loader.dryRun(request);
    checkTables(report.parts().stream().map(FileReport.Part::table).toList());
    return report;
  }

  private void checkTables(List<String> tables) {
    if (tables.isEmpty()) {
      throw new InvalidInputException(
          "No file names a table, so there is no snapshot. An empty one needs its header.");
    }
    for (String table : tables) {
      TableDefinition definition = runtime.getSettings().getTable(table).definition();
      if (BuiltInTables.isBuiltIn(definition) && definition.eventTime() != null) {
        throw new InvalidInputException(
            ("%s holds events, which outlive their source, so no file is a snapshot of it. Load it"
                    + " without --snapshot.")
                .formatted(table));
      }
    }
  }

  private void deleteAbsentRows(LoadWriter loadWriter) {
    checkTables(loadWriter.listSourceTables());
    for (String table : loadWriter.listSourceTables()) {
      deleteAbsentRows(loadWriter, runtime.getSettings().getTable(table).definition());
    }
  }

  private void deleteAbsentRows(LoadWriter loadWriter, TableDefinition table) {
    try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
      if (!snapshot.hasTable(table)) {
        return;
      }
      KeySet stagedKeys = new KeySet(snapshot, table);
      loadWriter.forEachStaged(table, stagedKeys::add);
      long storedRowCount =
          snapshot.queryLong("SELECT count(*) FROM " + Revisions.getCurrentTableName(table));
      long absentRowCount =
          snapshot.forEachRevision(
              table,
              Revisions.CURRENT,
              stagedKeys.buildNotInSetCondition(),
              absentRow -> loadWriter.deleteIfUnchanged(absentRow.row()));
      boolean hasRejectedRows = loadWriter.hasRejections(table.name());
      if (!confirmed
          && absentRowCount > 0
          && (hasRejectedRows || absentRowCount * SUSPICIOUS_DELETE_DIVISOR > storedRowCount)) {
        throw new InvalidInputException(
            ("This snapshot would delete %,d of the %,d rows of %s%s. Nothing was loaded. If that is"
                    + " right, add --confirm.")
                .formatted(
                    absentRowCount,
                    storedRowCount,
                    table.name(),
                    hasRejectedRows
                        ? ", perhaps only because some of its rows were rejected"
                        : ""));
      }
    }
  }
}
