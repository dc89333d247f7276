package dev.longview.service.destination;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.schema.table.TableDefinition;
import dev.longview.service.delivery.TableDelivery;
import dev.longview.service.delivery.TableDelivery.Mode;
import dev.longview.storage.metadata.DeliveryState.Cursor;
import dev.longview.storage.metadata.RetainedVersions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * What one delivery sends of each table, and the cursors before and after it.
 *
 * @param holdReasons why each derived table that is held back can't be delivered
 */
record DeliveryPlan(long targetVersion, List<TableDelivery> tables, List<String> holdReasons) {
  /** A longer run of failed attempts ends in a full delivery, so that few versions are retained. */
  private static final int MAX_UNCONFIRMED_VERSIONS = 8;

  /**
   * Plans a delivery of the current version.
   *
   * @param holdReasons why each table that is held back is, by its name; it need not exist
   */
  static DeliveryPlan create(
      List<TableDefinition> definitions,
      Map<String, Cursor> cursors,
      RetainedVersions retained,
      boolean full,
      SequencedMap<String, String> holdReasons) {
    long targetVersion = retained.getCurrentNumber();
    List<TableDelivery> tables = new ArrayList<>();

    for (TableDefinition table : definitions) {
      Cursor cursor = cursors.get(table.name());
      boolean isHeld = holdReasons.containsKey(table.name());
      if (cursor == null && isHeld) {
        continue;
      }
      long erasedThrough = cursor == null ? targetVersion : cursor.erasedThrough();
      Mode mode = isHeld ? Mode.ERASURES : Mode.CHANGES;
      if (cursor != null && (!full || isHeld) && isUsable(cursor, table, retained)) {
        tables.add(
            new TableDelivery(
                table,
                mode,
                cursor.version(),
                cursor.unconfirmedVersions(),
                erasedThrough,
                targetVersion));
      } else {
        tables.add(
            new TableDelivery(
                table,
                mode == Mode.CHANGES ? Mode.FULL : mode,
                RetainedVersions.EMPTY,
                List.of(),
                erasedThrough,
                targetVersion));
      }
    }
    return new DeliveryPlan(targetVersion, List.copyOf(tables), List.copyOf(holdReasons.values()));
  }

  /** Returns the cursors to store before anything is sent. */
  Map<String, Cursor> getCursorsDuringAttempt() {
    return mapCursors(table -> {
      SortedSet<Long> unconfirmed = new TreeSet<>(table.unconfirmedVersions());
      if (table.mode() == Mode.CHANGES && targetVersion != table.cursorVersion()) {
        unconfirmed.add(targetVersion);
      }
      return createCursor(
          table, table.cursorVersion(), List.copyOf(unconfirmed), table.erasedThroughVersion());
    });
  }

  /** Returns the cursors to store when the destination has held back everything but erasures. */
  Map<String, Cursor> getCursorsBeforeAttempt() {
    return mapCursors(table ->
        createCursor(
            table,
            table.cursorVersion(),
            table.unconfirmedVersions(),
            table.erasedThroughVersion()));
  }

  Map<String, Cursor> getCursorsAfterSuccess() {
    return mapCursors(table ->
        table.mode() == Mode.ERASURES
            ? createCursor(table, table.cursorVersion(), table.unconfirmedVersions(), targetVersion)
            : createCursor(table, targetVersion, List.of(), targetVersion));
  }

  private Map<String, Cursor> mapCursors(Function<TableDelivery, Cursor> createCursor) {
    return tables.stream().collect(Collectors.toMap(table -> table.table().name(), createCursor));
  }

  private static Cursor createCursor(
      TableDelivery table, long version, List<Long> unconfirmedVersions, long erasedThrough) {
    return new Cursor(version, unconfirmedVersions, erasedThrough, digestColumns(table.table()));
  }

  private static boolean isUsable(Cursor cursor, TableDefinition table, RetainedVersions retained) {
    return cursor.version() != RetainedVersions.EMPTY
        && retained.contains(cursor.version())
        && cursor.unconfirmedVersions().size() <= MAX_UNCONFIRMED_VERSIONS
        && cursor.unconfirmedVersions().stream().allMatch(retained::contains)
        && cursor.columnsDigest().equals(digestColumns(table));
  }

  /** Covers what a destination's rows depend on, apart from the versions. */
  private static String digestColumns(TableDefinition table) {
    List<String> columns =
        table.listExternalColumns().stream()
            .map(column -> column.name() + ":" + column.type())
            .toList();
    return UUID.nameUUIDFromBytes(
            (columns + " " + table.primaryKey() + " " + table.latest()).getBytes(UTF_8))
        .toString();
  }
}
