package dev.longview.service.ingest;

import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.encryption.ColumnCipher;
import dev.longview.runtime.encryption.KeyringManager;
import dev.longview.schema.table.AvroBody;
import dev.longview.schema.table.Rejection;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.RowSink;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.Progress;
import dev.longview.service.ingest.identity.DeferredEvents;
import dev.longview.service.ingest.identity.LoadReconciler;
import dev.longview.storage.batch.Operation;
import dev.longview.storage.batch.PackedRow;
import dev.longview.storage.batch.RowPacker;
import dev.longview.storage.batch.TableNumbers;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.storage.sort.ExternalSorter;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Receives the rows and deletes of one load. They are staged on disk, and nothing is sent to Kafka
 * until {@link #flush} or the end of the load. Not thread-safe.
 */
public final class LoadWriter implements RowSink, AutoCloseable {
  private final HistoryRuntime runtime;
  private final Progress progress;
  private final LoadCommitter committer;
  private final LoadReconciler reconciler;
  private final Map<String, StagedTable> tables = new HashMap<>();
  private final List<WriteOperation.Source> sources = new ArrayList<>();
  private final List<WriteOperation.Window> windows = new ArrayList<>();
  private final Set<String> retractedTables = new TreeSet<>();
  private final RejectionSpool rejections;
  private final Set<String> tablesWithRejections = new HashSet<>();
  private final Consumer<PackedRow> stageRow = this::stageRow;
  private final boolean readsFiles;

  private ExternalSorter sorter;

  private @Nullable StagedTable lastTable;
  private @Nullable ColumnCipher columnCipher;
  private long nowMillis;

  /** The staging state of one table. */
  private static final class StagedTable {
    final TableDefinition definition;
    final RowPacker packer;
    final EventSpan span;
    final boolean holdsEvents;

    /** The reusable target row for encryption; null if the table has no secure columns. */
    final @Nullable Row encryptedRow;

    /** The definition instance of the last accepted row, compared by reference for speed. */
    @Nullable TableDefinition lastDefinition;

    StagedTable(TableDefinition definition, List<TableDefinition> allTables) {
      this.definition = definition;
      packer = new RowPacker(definition, allTables);
      encryptedRow = definition.hasSecureColumns() ? new Row(definition) : null;
      span = new EventSpan(definition);
      holdsEvents = definition.isEventTable();
    }
  }

  LoadWriter(HistoryRuntime runtime, String command, Progress progress) {
    this.runtime = runtime;
    this.progress = progress;
    readsFiles = command.equals(WriteOperation.LOAD) || command.equals(WriteOperation.PICK_UP);

    nowMillis = runtime.getClock().millis();
    committer = new LoadCommitter(runtime, command, progress);
    reconciler = new LoadReconciler(runtime, committer, progress);
    sorter = new ExternalSorter(runtime.getDataDirectory().getScratchDirectory());
    rejections = new RejectionSpool(runtime.getDataDirectory().getScratchDirectory());
  }

  /** Stages a row of a table's {@link TableDefinition#toPlaintext() plaintext} definition. */
  @Override
  @SuppressWarnings("ReferenceEquality")
  public void accept(Row row) {
    StagedTable table = lastTable;
    if (table == null || table.lastDefinition != row.getTable()) {
      table = getStagedTable(row);
      table.lastDefinition = row.getTable();
      lastTable = table;
    }
    Row storedRow =
        table.encryptedRow == null ? row : getColumnCipher().encryptRow(row, table.encryptedRow);
    table.packer.completeRow(storedRow, nowMillis);
    if (!table.holdsEvents || !reconciler.getDeferredEvents().offer(storedRow)) {
      table.packer.packCompletedMerge(storedRow, stageRow);
    }
    table.span.addRow(row);
  }

  @Override
  public void reject(Rejection rejection) {
    rejections.add(
        ColumnCipher.redactSecureValues(
            rejection, runtime.getSettings().getTable(rejection.table()).definition()));
    tablesWithRejections.add(rejection.table());
  }

  /**
   * Writes a row in its stored form, replacing any current row. Secondary tables are not updated.
   */
  public void overwrite(Row stored, @Nullable Instant loadedAt) {
    stageRow(getStagedTable(stored).packer.packOverwrite(stored, loadedAt));
  }

  /**
   * Like {@link #overwrite}, if the stored row still equals {@code expected} when the topology
   * processes the operation. Otherwise it counts as a conflict. A null {@code expected} means that
   * the key has no row.
   */
  public void overwriteIfUnchanged(@Nullable Row expected, Row stored, Instant loadedAt) {
    stageRow(getStagedTable(stored).packer.packConditionalOverwrite(expected, stored, loadedAt));
  }

  /** Deletes the row if it still equals {@code expected}. Otherwise it counts as a conflict. */
  public void deleteIfUnchanged(Row expected) {
    stageRow(getStagedTable(expected).packer.packConditionalDelete(expected));
  }

  /**
   * Deletes the row with the primary key of {@code keyRow}, which must include any digest columns.
   */
  public void delete(Row keyRow) {
    stageRow(getStagedTable(keyRow).packer.packRemoval(Operation.DELETE, keyRow));
  }

  /** Like {@link #delete}, and also removes the row from every earlier version. */
  public void erase(Row keyRow) {
    stageRow(getStagedTable(keyRow).packer.packRemoval(Operation.ERASE, keyRow));
  }

  /** Records that this operation removes rows that earlier loads wrote to {@code table}. */
  public void markRetracted(TableDefinition table) {
    retractedTables.add(table.name());
  }

  public void addSource(WriteOperation.Source source) {
    sources.add(source);
  }

  /** Lists the target tables of the sources added so far, whether or not they had rows. */
  public List<String> listSourceTables() {
    return sources.stream().flatMap(source -> source.tables().stream()).distinct().toList();
  }

  public boolean hasRejections(String table) {
    return tablesWithRejections.contains(table);
  }

  /**
   * Declares that every event in {@code window} has been supplied. The window is recorded once the
   * events are stored.
   */
  public void declareCompleteWindow(WriteOperation.Window window) {
    windows.add(window);
  }

  /**
   * Passes each staged, unflushed row of {@code table} to {@code action}: first those with all
   * their ids, in key order, and then those with provisional ids. Identical rows may be passed only
   * once.
   */
  public void forEachStaged(TableDefinition table, Consumer<Row> action) {
    long tableId = TableNumbers.of(table.name());
    Row row = new Row(table);
    sorter.forEachSorted(packed -> {
      if (packed.getTableNumber() == tableId && packed.getOperation() == Operation.MERGE) {
        action.accept(AvroBody.read(packed.getBody(), row));
      }
    });
    reconciler.getDeferredEvents().forEachRow(table, action);
  }

  /**
   * Stores the staged rows, waits until the read model has them, and records the windows declared
   * so far. The first call acquires the writer lock, which is held until the load ends.
   */
  public void flush() {
    flushAsync();
    committer.sync(sources, windows);
    nowMillis = runtime.getClock().millis();
  }

  /**
   * As {@link #flush}, but returns while the topology is still storing the rows, and records no
   * window.
   */
  public void flushAsync() {
    sendStaged();
    reconciler.recordFlush();
    resetStaging();
  }

  /**
   * As {@link #flush}, but then records the load as partial and releases the writer lock. If
   * another load runs before the next flush, this one continues under a new id.
   */
  public WriteOperation writeCheckpoint() {
    flush();
    return committer.suspend(sources);
  }

  /**
   * Discards all staged rows and rejections, so that the input can be read again. Must not be
   * called after a flush.
   */
  public void discardStaged() {
    tablesWithRejections.clear();
    resetStaging();
    rejections.close();
    tables.clear();
    lastTable = null;
  }

  boolean hasStaged(TableDefinition table) {
    return tables.containsKey(table.name());
  }

  WriteOperation finish() {
    sendStaged();
    // Frees the page cache of the sorter's file for the topology, which is still processing.
    sorter.close();
    reconciler.finishLoad(
        tables.values().stream().map(table -> table.definition).toList(), !sources.isEmpty());
    Map<String, Instant> latestEvents = new TreeMap<>();
    tables.forEach((name, table) ->
        table.span.findLatestEventTime().ifPresent(latest -> latestEvents.put(name, latest)));
    return committer.commit(sources, windows, latestEvents);
  }

  void recordFailure(RuntimeException failure) {
    try {
      committer.recordFailure(sources, failure);
    } catch (RuntimeException recordingFailure) {
      // If Kafka failed to start, recording the failure throws the same exception instance.
      if (!recordingFailure.equals(failure)) {
        failure.addSuppressed(recordingFailure);
      }
    }
  }

  private void sendStaged() {
    DeferredEvents deferredEvents = reconciler.getDeferredEvents();
    if (deferredEvents.hasFillerIds()) {
      try (ExternalSorter staged = sorter) {
        sorter = new ExternalSorter(runtime.getDataDirectory().getScratchDirectory());
        deferredEvents.extractFillerRows(staged, stageRow);
      }
    }
    sorter.flush();
    progress.update("Starting Kafka", 0, 0);
    Instant now = runtime.getClock().instant();
    committer.begin(
        listOnDemandTables(),
        sources,
        retractedTables,
        tables.values().stream()
            .flatMap(table -> table.span.takePendingSpan(now).stream())
            .toList());
    committer.send(sorter);
    reconciler.sendDeferredEvents();
    // File loads only: a pull declares its windows, and one that starts at noon must not mark that
    // day as reloaded.
    if (readsFiles) {
      new ReloadDetector(runtime, this).recordReloads(committer.getLoadId(), sources);
    }
    rejections.drain(committer::sendDeadLetter);
  }

  /** Lists the on-demand tables that this load has rows, rejections, files or windows of. */
  private List<TableDefinition> listOnDemandTables() {
    Set<String> names = new HashSet<>(listSourceTables());
    names.addAll(tablesWithRejections);
    windows.forEach(window -> names.add(window.table()));
    tables.values().stream()
        .filter(table -> table.definition.onDemand())
        .forEach(table -> names.add(table.definition.name()));
    return runtime.getSettings().listDefinitions().stream()
        .filter(table -> table.onDemand() && names.contains(table.name()))
        .toList();
  }

  private void resetStaging() {
    sorter.close();
    reconciler.discardEvents();
    sorter = new ExternalSorter(runtime.getDataDirectory().getScratchDirectory());
  }

  private ColumnCipher getColumnCipher() {
    if (columnCipher == null) {
      columnCipher = new KeyringManager(runtime).createColumnCipher();
    }
    return columnCipher;
  }

  private void stageRow(PackedRow row) {
    sorter.add(row);
  }

  private StagedTable getStagedTable(Row row) {
    return tables.computeIfAbsent(
        row.getTable().name(),
        name -> {
          // Rows may be deleted from a stored table that the configuration no longer lists.
          boolean configured =
              runtime.getSettings().listDefinitions().stream()
                  .anyMatch(table ->
                      table.name().equals(name) && table.onDemand() == row.getTable().onDemand());
          return new StagedTable(
              configured ? runtime.getSettings().getTable(name).definition() : row.getTable(),
              runtime.getSettings().listDefinitions());
        });
  }

  @Override
  public void close() {
    try (committer;
        rejections;
        reconciler) {
      sorter.close();
    }
  }
}
