package dev.longview.service.delivery.iceberg;

import static java.util.Objects.requireNonNull;

import dev.longview.common.Notice;
import dev.longview.common.errors.LongviewException;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.delivery.ChangeCounts;
import dev.longview.service.delivery.ConfirmationRequiredException;
import dev.longview.service.delivery.Delivery;
import dev.longview.service.delivery.TableDelivery;
import dev.longview.storage.metadata.RetainedVersions;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.iceberg.Table;

/** One delivery to a warehouse. */
final class WarehouseUpdate {
  private final Warehouse warehouse;
  private final Delivery delivery;
  private final DeliveredVersion version;
  private final Duration keepReplaced;
  private final CoverageTable coverage;
  private final Map<String, Table> tables;
  private final SequencedMap<String, TableDefinition> definitions = new LinkedHashMap<>();

  WarehouseUpdate(
      Warehouse warehouse, Delivery delivery, DeliveredVersion version, Duration keepReplaced) {
    this.warehouse = warehouse;
    this.delivery = delivery;
    this.version = version;
    this.keepReplaced = keepReplaced;
    coverage = new CoverageTable(delivery);
    tables = warehouse.loadTables();
    definitions.put(coverage.getDefinition().name(), coverage.getDefinition());
    delivery.tables().forEach(table -> definitions.put(table.table().name(), table.table()));
  }

  ChangeCounts updateTables() throws IOException {
    Set<String> conflictingNames = checkOwnership();
    warehouse.dropStaleTables();
    dropUndeliveredTables(conflictingNames);
    definitions.forEach(
        (name, definition) -> tables.computeIfAbsent(name, _ -> warehouse.createTable(definition)));
    ChangeCounts counts = ChangeCounts.NONE;
    for (TableDelivery table : delivery.tables()) {
      String name = table.table().name();
      counts =
          counts.plus(updateTable(name, !delivery.isFull() && !conflictingNames.contains(name)));
    }
    String coverageName = coverage.getDefinition().name();
    coverage.updateTable(
        warehouse,
        getTable(coverageName),
        version,
        !delivery.isFull() && !conflictingNames.contains(coverageName));
    // Until now, readers of a consistent version needed the previous snapshots.
    cleanTables();
    return counts;
  }

  /** Returns the names of the tables with a conflict, which the user has confirmed. */
  private Set<String> checkOwnership() {
    SortedMap<String, String> conflicts = new TreeMap<>();
    Set<String> names = new TreeSet<>(definitions.keySet());
    names.addAll(warehouse.getStaleNames());
    for (String name : names) {
      Table table = tables.get(name);
      if (table == null && warehouse.isLocationInUse(name)) {
        conflicts.put(
            name,
            "has data files that the catalog does not list, as after a move of the warehouse");
      } else if (table != null && !table.properties().containsKey(Warehouse.HISTORY_PROPERTY)) {
        throw new LongviewException(
            "The warehouse has a table %s that Longview did not create. Set another namespace."
                .formatted(name));
      }
    }
    delivery.read(snapshot -> {
      tables.forEach((name, table) ->
          OwnershipCheck.findConflict(table, snapshot.getMetadataStore())
              .ifPresent(reason -> conflicts.put(name, reason)));
      return conflicts;
    });
    if (!conflicts.isEmpty() && !delivery.isConfirmed()) {
      Map.Entry<String, String> first = conflicts.firstEntry();
      throw new ConfirmationRequiredException(
          "The warehouse's table %s %s, so it may hold rows that this history lacks. A delivery would replace them. To keep them, set another warehouse or namespace."
              .formatted(first.getKey(), first.getValue()));
    }
    return conflicts.keySet();
  }

  /** Such a table would keep its rows after they are purged or erased. */
  private void dropUndeliveredTables(Set<String> conflictingNames) {
    tables.forEach((name, table) -> {
      boolean isOwned =
          conflictingNames.contains(name)
              || delivery
                  .destinationName()
                  .equals(table.properties().get(Warehouse.DESTINATION_PROPERTY));
      if (isOwned && !definitions.containsKey(name)) {
        warehouse.dropTable(name, TableFiles.of(table));
        delivery
            .noticeListener()
            .accept(
                Notice.note(
                    "Dropped the Iceberg table %s, which %s no longer delivers."
                        .formatted(name, delivery.destinationName())));
      }
    });
  }

  private ChangeCounts updateTable(String name, boolean canReuseFiles) {
    Table table = getTable(name);
    if (table.currentSnapshot() != null && DeliveredVersion.readCurrent(table).isEmpty()) {
      delivery
          .noticeListener()
          .accept(
              Notice.warning(
                  "Another program changed the Iceberg table %s, so all of it is written again."
                      .formatted(name),
                  "Turn off automatic compaction for it, and make it read-only for other programs."));
    }
    return delivery.read(snapshot -> {
      try (SourceTable source =
          new SourceTable(snapshot, snapshot.getTable(name), version.version())) {
        return new TableMirror(warehouse, table, snapshot, source, version)
            .updateTable(canReuseFiles);
      }
    });
  }

  private void cleanTables() throws IOException {
    RetainedVersions retained =
        delivery.read(
            snapshot -> delivery.runtime().getRetainedVersions(snapshot.getMetadataStore()));
    TableCleaner cleaner =
        new TableCleaner(
            version,
            retained::contains,
            delivery.runtime().getSettings().storageRetention(),
            keepReplaced);
    for (String name : definitions.keySet()) {
      Table table = getTable(name);
      table.refresh();
      warehouse.claimTable(table);
      cleaner.cleanTable(table);
    }
  }

  private Table getTable(String name) {
    return requireNonNull(tables.get(name));
  }
}
