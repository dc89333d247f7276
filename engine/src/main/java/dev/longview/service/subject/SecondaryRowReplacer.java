package dev.longview.service.subject;

import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.BinaryOperator;

/**
 * Chooses the rows that replace erased rows of a secondary table. An erased row may have displaced
 * another person's, as in {@code last_opens} after a SubscriberID was reused.
 */
public final class SecondaryRowReplacer {
  private record LoadedRow(Row row, Instant loadedAt) {}

  private final TableDefinition table;
  private final BinaryOperator<LoadedRow> choosePreferred;
  private final Map<List<Object>, LoadedRow> replacementsByKey = new HashMap<>();

  /** {@code table} must have a source table. */
  public SecondaryRowReplacer(TableDefinition table) {
    this.table = table;
    int orderColumn = table.indexOf(table.mergeRule().by());
    Comparator<LoadedRow> order =
        (first, second) -> first.row().compareColumn(orderColumn, second.row());
    choosePreferred =
        BinaryOperator.maxBy(table.mergeRule().descending() ? order : order.reversed());
  }

  /** Whether {@code other} is the source table, or another secondary table of that source. */
  public boolean hasCandidates(TableDefinition other) {
    return !other.name().equals(table.name())
        && Objects.requireNonNullElse(other.sourceTable(), other.name())
            .equals(table.sourceTable());
  }

  /** Returns the primary key that {@code row} has in the secondary table. */
  public List<Object> listKeyValues(Row row) {
    return table.primaryKey().stream()
        .map(name -> Objects.requireNonNull(row.get(row.getTable().indexOf(name))))
        .toList();
  }

  /**
   * Keeps a copy of {@code candidate} if the merge rule prefers it to the earlier candidates for
   * its primary key. The copy includes the hidden columns, so that an inferred id can still be
   * revised.
   */
  public void addCandidate(Row candidate, Instant loadedAt) {
    Row copy = new Row(table);
    for (int column = 0; column < copy.size(); column++) {
      int sourceColumn = candidate.getTable().indexOf(table.columns().get(column).name());
      if (sourceColumn >= 0) {
        copy.set(column, candidate.get(sourceColumn));
      }
    }
    replacementsByKey.merge(listKeyValues(copy), new LoadedRow(copy, loadedAt), choosePreferred);
  }

  /** Passes each chosen row and its load time to {@code writer}, and returns the row count. */
  public int writeReplacements(BiConsumer<Row, Instant> writer) {
    replacementsByKey.values().forEach(loaded -> writer.accept(loaded.row(), loaded.loadedAt()));
    return replacementsByKey.size();
  }
}
