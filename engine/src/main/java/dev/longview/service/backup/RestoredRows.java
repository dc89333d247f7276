package dev.longview.service.backup;

import dev.longview.readmodel.ParquetRevisions;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.Progress;
import dev.longview.service.ingest.LoadWriter;
import dev.longview.service.subject.SecondaryRowReplacer;
import dev.longview.streams.policy.ErasureFilter;
import dev.longview.streams.policy.PolicySnapshot;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/**
 * Reads the rows of a backup. The rows of people who were erased after it are never stored, and
 * only their primary keys are erased, so that consumers of deltas receive the deletes.
 */
final class RestoredRows {
  private static final int ROWS_PER_PROGRESS_UPDATE = 1 << 16;
  private static final double MIN_STAGED_FRACTION = 0.05;

  private final BackupDirectory backupDirectory;
  private final Manifest manifest;
  private final PolicySnapshot laterErasures;
  private final Map<TableDefinition, TableDefinition> targetTables;
  private final List<TableDefinition> emptiedTables;
  private final Map<String, Long> erasedRowCounts = new TreeMap<>();
  private long readRowCount;
  private long omittedRowCount;

  /**
   * Reads no row yet.
   *
   * @param targetTables the definition to restore with, for each of the backup's definitions
   * @param emptiedTables the backup's tables of which any row may hold an erased person's data
   */
  RestoredRows(
      BackupDirectory backupDirectory,
      Manifest manifest,
      PolicySnapshot laterErasures,
      Map<TableDefinition, TableDefinition> targetTables,
      List<TableDefinition> emptiedTables) {
    this.emptiedTables = emptiedTables;
    this.backupDirectory = backupDirectory;
    this.manifest = manifest;
    this.laterErasures = laterErasures;
    this.targetTables = targetTables;
  }

  List<TableDefinition> listTablesSmallestFirst() {
    return targetTables.keySet().stream()
        .sorted(Comparator.comparingLong(table -> manifest.rows().getOrDefault(table.name(), 0L)))
        .toList();
  }

  /**
   * Stages the next of {@code tables}, until they have {@code MIN_STAGED_FRACTION} of the backup's
   * rows. A table is staged whole, so that all of its rows are sent in key order.
   */
  void stageTables(Iterator<TableDefinition> tables, LoadWriter writer, Progress progress) {
    long totalRowCount = manifest.computeTotalRowCount();
    long initialRowCount = readRowCount;
    while (tables.hasNext()
        && readRowCount - initialRowCount <= MIN_STAGED_FRACTION * totalRowCount) {
      TableDefinition table = tables.next();
      readRows(
          table,
          (_, _) -> {
            omittedRowCount++;
            erasedRowCounts.merge(table.name(), 1L, Long::sum);
          },
          (row, loadedAt) -> {
            writer.overwrite(row, loadedAt);
            if (++readRowCount % ROWS_PER_PROGRESS_UPDATE == 0) {
              progress.update("Reading", readRowCount, totalRowCount);
            }
          });
    }
  }

  /** Erases the primary key of each row that {@link #stageTables} has omitted. */
  void eraseOmittedRows(LoadWriter writer) {
    targetTables.forEach((table, target) -> {
      if (erasedRowCounts.containsKey(table.name())) {
        readRows(table, (row, _) -> writer.erase(row), (_, _) -> {});
        if (table.sourceTable() != null) {
          replaceSecondaryRows(table, new SecondaryRowReplacer(target), writer);
        }
      }
    });
  }

  private void replaceSecondaryRows(
      TableDefinition secondary, SecondaryRowReplacer replacer, LoadWriter writer) {
    Set<List<Object>> omittedKeys = new HashSet<>();
    readRows(secondary, (row, _) -> omittedKeys.add(replacer.listKeyValues(row)), (_, _) -> {});
    for (TableDefinition table : targetTables.keySet()) {
      if (replacer.hasCandidates(table)) {
        readRows(
            table,
            (_, _) -> {},
            (row, loadedAt) -> {
              if (omittedKeys.contains(replacer.listKeyValues(row))) {
                replacer.addCandidate(row, loadedAt);
              }
            });
      }
    }
    long replacementCount = replacer.writeReplacements(writer::overwrite);
    erasedRowCounts.merge(secondary.name(), -replacementCount, Long::sum);
  }

  private void readRows(
      TableDefinition table,
      BiConsumer<Row, Instant> onErasedRow,
      BiConsumer<Row, Instant> onOtherRow) {
    TableDefinition target = Objects.requireNonNull(targetTables.get(table));
    ErasureFilter filter = laterErasures.createErasureFilter(target);
    boolean omitsAllRows = emptiedTables.contains(table);
    ParquetRevisions.read(
        backupDirectory.getTablePath(table.name()),
        table,
        target,
        (row, loadedAt) ->
            (omitsAllRows || filter.rejects(row) ? onErasedRow : onOtherRow).accept(row, loadedAt));
  }

  long countOmittedRows() {
    return omittedRowCount;
  }

  /** Returns the number of rows that have been written to each table. */
  Map<String, Long> countCopiedRows() {
    Map<String, Long> rowCounts = new TreeMap<>(manifest.rows());
    erasedRowCounts.forEach((table, count) -> rowCounts.merge(table, -count, Long::sum));
    return rowCounts;
  }
}
