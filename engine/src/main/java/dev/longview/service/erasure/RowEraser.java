package dev.longview.service.erasure;

import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.ingest.LoadWriter;
import dev.longview.service.subject.RowSelector;
import dev.longview.service.subject.SecondaryRowReplacer;
import java.util.function.Function;

/**
 * Stages the erasure of some subjects' rows. Erasing a primary key removes all of its revisions, so
 * it also stages the rows of other people that must exist under those primary keys afterwards.
 */
final class RowEraser {
  private final Snapshot snapshot;
  private final RowSelector selector;
  private final LoadWriter loadWriter;

  RowEraser(Snapshot snapshot, RowSelector selector, LoadWriter loadWriter) {
    this.snapshot = snapshot;
    this.selector = selector;
    this.loadWriter = loadWriter;
  }

  /**
   * Stages every revision that {@code conditionByTable} selects, and returns their count.
   *
   * @param conditionByTable selects all of the subjects' rows, or a subset
   */
  long eraseRows(Function<TableDefinition, String> conditionByTable) {
    long revisionCount = 0;
    for (TableDefinition table : selector.getTables()) {
      String condition = conditionByTable.apply(table);
      long tableRevisionCount =
          snapshot.forEachRevision(
              table, Revisions.ALL, condition, stored -> loadWriter.erase(stored.row()));
      if (tableRevisionCount > 0) {
        snapshot.forEachRevision(
            table,
            Revisions.CURRENT,
            buildOtherRowCondition(table, table, Revisions.getPastTableName(table), condition),
            other -> loadWriter.overwrite(other.row(), other.loadedAt()));
        if (table.sourceTable() != null) {
          replaceSecondaryRows(table, condition);
        }
      }
      revisionCount += tableRevisionCount;
    }
    return revisionCount;
  }

  private void replaceSecondaryRows(TableDefinition table, String condition) {
    SecondaryRowReplacer replacer = new SecondaryRowReplacer(table);
    for (TableDefinition source : selector.getTables()) {
      if (replacer.hasCandidates(source)) {
        snapshot.forEachRevision(
            source,
            Revisions.CURRENT,
            buildOtherRowCondition(source, table, Revisions.getCurrentTableName(table), condition),
            stored -> replacer.addCandidate(stored.row(), stored.loadedAt()));
      }
    }
    replacer.writeReplacements(loadWriter::overwrite);
  }

  /**
   * Selects the rows of {@code source} that are not the subjects', but have the primary key of a
   * row of {@code target} that {@code condition} selects in {@code relation}.
   */
  private String buildOtherRowCondition(
      TableDefinition source, TableDefinition target, String relation, String condition) {
    return "(%1$s) IN (SELECT %1$s FROM %2$s WHERE %3$s) AND (%4$s) IS NOT TRUE"
        .formatted(
            Sql.quoteIdentifiers(target.primaryKey()),
            relation,
            condition,
            selector.buildCondition(source));
  }
}
