package dev.longview.readmodel;

import static java.util.Objects.requireNonNull;

import dev.longview.readmodel.duckdb.Sql;
import dev.longview.readmodel.duckdb.Transaction;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;

/**
 * Applies the row changes of one table in one transaction to the {@link EventCounts} and the {@link
 * Rollups}.
 */
public final class AggregateChanges {
  private final TableDefinition table;
  private final EventCounts counts;
  private final RollupChanges rollupChanges;

  public AggregateChanges(TableDefinition table) {
    this.table = table;
    counts = new EventCounts(table);
    rollupChanges = new RollupChanges(table);
  }

  /** Creates the tables of the counts and of the rollups, unless they exist. */
  static void createTables(Transaction transaction) {
    EventCounts.createTables(transaction);
    Rollups.createTables(transaction);
  }

  /** Counts a row that is being inserted, and returns it. */
  public Row countInsertedRow(Row row) {
    counts.addInsertedRow(row);
    rollupChanges.addInsertedRow(row);
    return row;
  }

  /**
   * Deletes the current rows, aliased "revision", that match {@code otherRelation} on {@code
   * joinCondition}, and subtracts them from the aggregates.
   */
  public void deleteMatchingRows(
      Transaction transaction, String otherRelation, String joinCondition) {
    String revisions = Revisions.getCurrentTableName(table) + " AS revision";
    boolean isRollupSource = rollupChanges.isSourceTable();
    if (CountTable.isCounted(table) || isRollupSource) {
      // DELETE with RETURNING could return these values, but would read every column.
      String matchQuery =
          "SELECT %s, coalesce(%s, %d), epoch_ms(revision.%s)%s FROM %s SEMI JOIN %s ON %s"
              .formatted(
                  table.isEventTable() ? "revision.JobID" : "0",
                  BusinessUnits.buildExpression(table, "revision."),
                  BusinessUnits.NONE,
                  Sql.quoteIdentifier(requireNonNull(table.eventTime())),
                  isRollupSource ? ", revision.SubscriberID, revision._version" : "",
                  revisions,
                  otherRelation,
                  joinCondition);
      long matchCount =
          transaction.forEach(
              matchQuery,
              row -> {
                long epochMillis = row.getLong(3);
                if (!row.wasNull()) {
                  counts.addDeletedRow(row.getLong(1), row.getLong(2), epochMillis);
                }
                if (isRollupSource) {
                  rollupChanges.addDeletedRow(row.getLong(1), row.getLong(4), row.getLong(5));
                }
              });
      if (matchCount == 0) {
        return;
      }
    }
    transaction.execute(
        "DELETE FROM %s USING %s WHERE %s".formatted(revisions, otherRelation, joinCondition));
  }

  /**
   * Stores the changes.
   *
   * @param minInsertedVersion the lowest {@code _version} of the inserted rows, or {@link
   *     Long#MAX_VALUE} for none
   * @param hasTombstones false if an update has replaced each of the deleted rows
   */
  public void save(Transaction transaction, long minInsertedVersion, boolean hasTombstones) {
    rollupChanges.save(transaction, minInsertedVersion, hasTombstones);
    counts.save(transaction);
  }
}
