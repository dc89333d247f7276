package dev.longview.service.delivery.iceberg;

import dev.longview.readmodel.Snapshot;
import dev.longview.service.delivery.ChangeCounts;
import dev.longview.service.delivery.TableDelivery;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.RetainedVersions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.io.CloseableIterable;

/**
 * Brings one Iceberg table to the delivered version, starting from the version that the table
 * itself records. It never reads a data file: an outdated one is written again from the read model.
 */
final class TableMirror {
  private final Warehouse warehouse;
  private final Table table;
  private final Snapshot snapshot;
  private final SourceTable source;
  private final Schema schema;
  private final long storedRowCount;
  private final DeliveredVersion state;

  TableMirror(
      Warehouse warehouse,
      Table table,
      Snapshot snapshot,
      SourceTable source,
      DeliveredVersion version) {
    this.warehouse = warehouse;
    this.table = table;
    this.snapshot = snapshot;
    this.source = source;
    schema = IcebergSchemas.toSchema(source.getDefinition());
    storedRowCount = source.countStoredRows(version.version());
    state = version.withTable(source.describeLayout(), Long.toString(storedRowCount));
  }

  /**
   * Commits one snapshot, unless the table is up to date.
   *
   * @param canReuseFiles false to write every row again
   */
  ChangeCounts updateTable(boolean canReuseFiles) {
    Optional<DeliveredVersion> previous =
        DeliveredVersion.readCurrent(table)
            .filter(
                current -> canReuseFiles && state.canExtend(current) && canEvolveSchema(current));
    if (previous.isPresent()) {
      List<DataFile> dataFiles = listDataFiles(table);
      List<RegionFile> files =
          dataFiles.stream().flatMap(file -> RegionFile.parse(file).stream()).toList();
      if (files.size() == dataFiles.size()) {
        return updateFiles(previous.get(), files);
      }
    }
    return replaceFiles();
  }

  /** Lists the data files of the current snapshot. */
  static List<DataFile> listDataFiles(Table table) {
    List<DataFile> files = new ArrayList<>();
    try (CloseableIterable<FileScanTask> tasks = table.newScan().planFiles()) {
      tasks.forEach(task -> files.add(task.file()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return files;
  }

  /** A column that is dropped and added again gets its old values back, which no data file has. */
  private boolean canEvolveSchema(DeliveredVersion previous) {
    return IcebergSchemas.keepsColumns(table.schema(), schema)
        && IcebergSchemas.listAddedColumns(table.schema(), schema).stream()
            .noneMatch(column -> source.hasValues(column, previous.version()));
  }

  private ChangeCounts replaceFiles() {
    FilePlanner planner = new FilePlanner(FilePlanner.TARGET_FILE_ROWS);
    source.forEachGroup(RetainedVersions.EMPTY, planner::addRows);
    long rowCount = planner.countRows();
    writeSnapshot(warehouse.beginReplacement(source.getDefinition(), table), planner);
    return new ChangeCounts(rowCount, 0, 0);
  }

  private ChangeCounts updateFiles(DeliveredVersion previous, List<RegionFile> files) {
    Predicate<RegionFile> isLost = createLossPredicate();
    boolean hasSameColumns =
        IcebergSchemas.listNames(table.schema()).equals(IcebergSchemas.listNames(schema));
    if (state.hasSameContent(previous) && hasSameColumns && files.stream().noneMatch(isLost)) {
      return ChangeCounts.NONE;
    }
    long survivorCount = source.countStoredRows(previous.version());
    boolean isAppendOnly = Long.toString(survivorCount).equals(previous.content());
    FilePlanner planner = new FilePlanner(FilePlanner.TARGET_FILE_ROWS);
    planner.addFiles(files, true, isLost);
    if (!applyChanges(planner, previous, isAppendOnly && survivorCount == storedRowCount)) {
      planner = new FilePlanner(FilePlanner.TARGET_FILE_ROWS);
      planner.addFiles(files, false, isLost);
      source.forEachGroup(RetainedVersions.EMPTY, planner::addRows);
    }
    long addedRowCount =
        planner.countRows() - files.stream().mapToLong(file -> file.dataFile().recordCount()).sum();
    Transaction transaction = table.newTransaction();
    if (!hasSameColumns) {
      IcebergSchemas.evolveSchema(transaction.updateSchema(), table.schema(), schema);
    }
    writeSnapshot(transaction, planner);
    return isAppendOnly && !source.isComputed()
        ? new ChangeCounts(addedRowCount, 0, 0)
        : countChanges(previous, addedRowCount);
  }

  /**
   * Applies the revisions that began or ended after {@code previous}, which reads no other row.
   *
   * @return false if they do not explain the table's row count, as after an erasure
   */
  private boolean applyChanges(
      FilePlanner planner, DeliveredVersion previous, boolean isUnchanged) {
    if (isUnchanged || source.isComputed()) {
      return isUnchanged;
    }
    source.forEachEndedGroup(previous.version(), planner::removeRows);
    source.forEachGroup(previous.version(), planner::addRows);
    return planner.countRows() == storedRowCount;
  }

  /** Selects the files that are missing from the storage, or have another size there. */
  private Predicate<RegionFile> createLossPredicate() {
    Map<String, Long> sizes = new HashMap<>();
    TableFiles.of(table)
        .listDataFiles()
        .forEach(file -> sizes.put(TableFiles.getFileName(file.location()), file.size()));
    return file ->
        sizes.getOrDefault(TableFiles.getFileName(file.dataFile().location()), -1L)
            != file.dataFile().fileSizeInBytes();
  }

  private void writeSnapshot(Transaction transaction, FilePlanner planner) {
    FilePlanner.Plan plan =
        planner.createPlan(state.version(), source.getCells()::toPartition, source::forEachGroup);
    try (SnapshotWriter writer = new SnapshotWriter(transaction, source.getCells())) {
      plan.removedFiles().forEach(file -> writer.removeFile(file.dataFile()));
      plan.addedRegions()
          .forEach(
              (region, rows) -> writer.addFile(snapshot, region, rows, source.buildQuery(region)));
      writer.commit(state);
    }
  }

  /** If {@code previous} has expired, only the net change of the row count is known. */
  private ChangeCounts countChanges(DeliveredVersion previous, long addedRowCount) {
    if (previous.version() == state.version()
        || snapshot.getMetadataStore().get(MetadataTypes.VERSION, previous.version()).isEmpty()) {
      return new ChangeCounts(Math.max(0, addedRowCount), 0, Math.max(0, -addedRowCount));
    }
    TableDelivery changes =
        new TableDelivery(
            source.getDefinition(),
            TableDelivery.Mode.CHANGES,
            previous.version(),
            List.of(),
            previous.version(),
            state.version());
    return ChangeCounts.count(snapshot, changes.buildChangeQuery());
  }
}
