package dev.longview.service.delivery;

import dev.longview.readmodel.ColumnMasking;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.version.Delta;
import dev.longview.service.version.Export;
import dev.longview.storage.metadata.RetainedVersions;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The part of a {@link Delivery} that concerns one table.
 *
 * @param cursorVersion the version that the destination last confirmed; {@link
 *     RetainedVersions#EMPTY} if there is none, or it has expired
 * @param unconfirmedVersions the targets of the attempts since then, of which the destination may
 *     hold any part
 * @param erasedThroughVersion the destination has confirmed the erasures up to this version
 */
public record TableDelivery(
    TableDefinition table,
    Mode mode,
    long cursorVersion,
    List<Long> unconfirmedVersions,
    long erasedThroughVersion,
    long targetVersion) {
  /** What the destination must do with the table. */
  public enum Mode {
    /** Apply the changes since the cursor. */
    CHANGES,
    /**
     * The destination's rows are unknown. The changes are an insert for each row of the table, and
     * the destination must remove any other row that it holds.
     */
    FULL,
    /**
     * The table is held back. The changes are only the deletes of erased rows, and the updates of
     * the rows that an erasure has rewritten.
     */
    ERASURES
  }

  /**
   * Returns the query for the changes, with the columns of {@code longview delta} and deletes
   * first. Each key occurs once. An insert may find its key present, and an update or a delete may
   * not.
   */
  public String buildChangeQuery() {
    return switch (mode) {
      case FULL -> buildDeltaQuery(RetainedVersions.EMPTY);
      case ERASURES -> buildErasureChangeQuery();
      case CHANGES ->
          unconfirmedVersions.isEmpty() ? buildDeltaQuery(cursorVersion) : buildRetryQuery();
    };
  }

  /** Returns the query for the deletes of erased rows alone, which have only their primary key. */
  public String buildErasureQuery() {
    return createDelta(erasedThroughVersion).buildErasureQuery(ColumnMasking.MASKED);
  }

  /** Returns the query for the changes that the unconfirmed erasures have made, deletes first. */
  public String buildErasureChangeQuery() {
    return "FROM ((%s) UNION ALL BY NAME (%s)) ORDER BY _change"
        .formatted(
            buildErasureQuery(),
            createDelta(erasedThroughVersion).buildRewriteQuery(ColumnMasking.MASKED));
  }

  /**
   * Returns the query for the rows that any erasure since the cursor has rewritten. Their earlier
   * values may have been computed from an erased person's rows.
   */
  public String buildRewriteQuery() {
    return createDelta(cursorVersion).buildRewriteQuery(ColumnMasking.MASKED);
  }

  /**
   * Returns the query for the rows that the destination must hold afterwards, as {@code sql} shows
   * them. For a table that is held back, those are the rows at the cursor, and those that an
   * erasure has removed from that version and written again.
   */
  public String buildRowQuery() {
    Revisions revisions =
        mode == Mode.ERASURES ? selectHeldRevisions() : Revisions.ofVersion(targetVersion);
    return new Export(table, revisions).buildQuery();
  }

  private Revisions selectHeldRevisions() {
    Revisions atCursor = Revisions.ofVersion(cursorVersion);
    Revisions atTarget = Revisions.ofVersion(targetVersion);
    String wasErased =
        "(%1$s) IN (SELECT %1$s FROM %2$s WHERE _version > %3$d)"
            .formatted(
                Sql.quoteIdentifiers(table.primaryKey()),
                Revisions.getErasedTableName(table),
                cursorVersion);
    return new Revisions(
        "(%s OR %s AND %s)"
            .formatted(atCursor.currentCondition(), atTarget.currentCondition(), wasErased),
        "(%s OR %s AND %s)"
            .formatted(atCursor.pastCondition(), atTarget.pastCondition(), wasErased));
  }

  /** Each key has, in the destination, its state at the cursor or at an unconfirmed version. */
  private String buildRetryQuery() {
    return """
    FROM (%s) QUALIFY row_number() OVER (PARTITION BY %s ORDER BY _change) = 1
    ORDER BY _change\
    """
        .formatted(
            Stream.concat(Stream.of(cursorVersion), unconfirmedVersions.stream())
                .map(version -> "(" + buildDeltaQuery(version) + ")")
                .collect(Collectors.joining(" UNION ALL BY NAME ")),
            createDelta(cursorVersion).formatKeyColumns());
  }

  private String buildDeltaQuery(long fromVersion) {
    return createDelta(fromVersion).buildQuery(ColumnMasking.MASKED);
  }

  private Delta createDelta(long fromVersion) {
    return new Delta(table, fromVersion, targetVersion, false, false);
  }
}
