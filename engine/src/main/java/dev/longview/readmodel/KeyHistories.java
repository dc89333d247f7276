package dev.longview.readmodel;

import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.KeyCodec;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads the writes and deletes of each key from the read model's revisions. */
public final class KeyHistories {
  /**
   * One write or delete of a key.
   *
   * @param row null for a delete
   * @param loadedAt for a delete, the load time of the deleted row
   * @param isUpdate whether it directly replaced the row of the previous change in the list. If
   *     false, a write is an insert, or an update of a revision that no retained version includes.
   */
  public record Change(long loadId, @Nullable Row row, Instant loadedAt, boolean isUpdate) {}

  private final TableDefinition table;
  private final KeyCodec codec;
  private final BiConsumer<byte[], List<Change>> action;
  private byte[] key = {};
  private List<Change> changes = new ArrayList<>();
  private long deleteVersion;

  private KeyHistories(TableDefinition table, BiConsumer<byte[], List<Change>> action) {
    this.table = table;
    this.action = action;
    codec = new KeyCodec(table);
  }

  /**
   * Passes to {@code action} the history key of each row that any of {@code loadIds} wrote or
   * deleted.
   */
  public static void forEachKey(
      Snapshot snapshot, TableDefinition table, Collection<Long> loadIds, Consumer<byte[]> action) {
    KeyCodec codec = new KeyCodec(table);
    snapshot.forEachRevision(
        table,
        Revisions.ALL,
        buildCondition(loadIds),
        stored -> action.accept(codec.encode(stored.row())));
  }

  /** Passes each key of {@link #forEachKey} once, with all its changes, oldest first. */
  public static void forEachHistory(
      Snapshot snapshot,
      TableDefinition table,
      Collection<Long> loadIds,
      BiConsumer<byte[], List<Change>> action) {
    KeyHistories reader = new KeyHistories(table, action);
    snapshot.forEach(
        """
        SELECT %1$s, _load, epoch_ms(_loaded_at), _version, _until_load, _until
        FROM %2$s AS revision SEMI JOIN (FROM %2$s WHERE %4$s) AS changed USING (%3$s)
        ORDER BY %3$s, _offset
        """
            .formatted(
                RowMapping.buildSelectList(table),
                Revisions.ALL.buildSubquery(table),
                Sql.quoteIdentifiers(table.primaryKey()),
                buildCondition(loadIds)),
        reader::readRevision);
    reader.finishKey();
  }

  private static String buildCondition(Collection<Long> loadIds) {
    return "_load IN (%1$s) OR _until_load IN (%1$s)"
        .formatted(loadIds.stream().map(String::valueOf).collect(Collectors.joining(", ")));
  }

  /**
   * Records a superseded revision as ending in a delete, unless the next revision shows that it was
   * updated.
   */
  private void readRevision(ResultSet result) throws SQLException {
    Row row = RowMapping.readRow(new Row(table), result);
    byte[] rowKey = codec.encode(row);
    if (!Arrays.equals(rowKey, key)) {
      finishKey();
      key = rowKey;
    }
    int columnCount = row.size();
    long loadId = result.getLong(columnCount + 1);
    Instant loadedAt = Instant.ofEpochMilli(result.getLong(columnCount + 2));
    boolean isUpdate =
        !changes.isEmpty()
            && changes.getLast().row() == null
            && changes.getLast().loadId() == loadId
            && deleteVersion == result.getLong(columnCount + 3);
    if (isUpdate) {
      changes.removeLast();
    }
    changes.add(new Change(loadId, row, loadedAt, isUpdate));
    long untilLoadId = result.getLong(columnCount + 4);
    if (!result.wasNull()) {
      changes.add(new Change(untilLoadId, null, loadedAt, true));
      deleteVersion = result.getLong(columnCount + 5);
    }
  }

  private void finishKey() {
    if (!changes.isEmpty()) {
      action.accept(key, changes);
      changes = new ArrayList<>();
    }
  }
}
