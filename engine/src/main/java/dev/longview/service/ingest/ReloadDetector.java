package dev.longview.service.ingest;

import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.coverage.OpenLoss;
import dev.longview.service.coverage.OpenLosses;
import dev.longview.storage.metadata.Days;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.Reload;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.storage.record.Provenance;
import dev.longview.streams.control.ControlMessage;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds the days with a data loss that a file load restores. A few late events don't restore a day,
 * so the load must have rows of that day, and raise its row count to the count before the loss.
 * Where that count is unknown, the load must include a file that was loaded before the loss.
 */
final class ReloadDetector {
  /** The single day key for a table without an event time, whose rows are counted together. */
  private static final LocalDate ANY_DAY = LocalDate.EPOCH;

  private final HistoryRuntime runtime;
  private final LoadWriter loadWriter;
  private final ZoneId zone;

  ReloadDetector(HistoryRuntime runtime, LoadWriter loadWriter) {
    this.runtime = runtime;
    this.loadWriter = loadWriter;
    zone = runtime.getSettings().zone();
  }

  /** Writes a {@link Reload} for each table of the staged rows that has an open loss. */
  void recordReloads(long loadId, List<WriteOperation.Source> sources) {
    KafkaMetadataStore metadataStore = runtime.getKafkaRuntime().getMetadataStore();
    Map<TableDefinition, List<OpenLoss>> lossesByTable =
        OpenLosses.find(metadataStore, zone, runtime.getClock().instant()).stream()
            .filter(open -> loadWriter.hasStaged(open.table()))
            .collect(Collectors.groupingBy(OpenLoss::table));
    lossesByTable.forEach((table, losses) -> {
      List<LocalDate> days = findReloadedDays(table, losses, sources);
      if (!days.isEmpty()) {
        Reload reload = new Reload(loadId, table.name(), days);
        metadataStore.put(MetadataTypes.RELOAD, reload.getId(), reload);
      }
    });
  }

  private List<LocalDate> findReloadedDays(
      TableDefinition table, List<OpenLoss> losses, List<WriteOperation.Source> sources) {
    Map<LocalDate, Long> stagedCounts = countStagedRows(table);
    Map<LocalDate, Long> storedCounts = countStoredRows(table);
    Set<LocalDate> reloadedDays = new TreeSet<>();
    Set<String> contentHashes = getContentHashes(sources.stream(), table);
    List<WriteOperation> loads =
        WriteOperation.listAll(runtime.getKafkaRuntime().getMetadataStore());
    for (OpenLoss open : losses) {
      Stream<WriteOperation.Source> earlierSources =
          loads.stream()
              .filter(load -> load.id() <= open.loss().lastLoadId())
              .flatMap(load -> load.sources().stream());
      boolean repeatsFile =
          !Collections.disjoint(contentHashes, getContentHashes(earlierSources, table));
      for (LocalDate day : open.days()) {
        LocalDate key = table.eventTime() == null ? ANY_DAY : day;
        long stagedCount = stagedCounts.getOrDefault(key, 0L);
        Long expectedCount = open.loss().expectedRowCounts().get(day);
        if (stagedCount > 0
            && (expectedCount == null
                ? repeatsFile
                : storedCounts.getOrDefault(key, 0L) >= expectedCount)) {
          reloadedDays.add(day);
        }
      }
    }
    return List.copyOf(reloadedDays);
  }

  private static Set<String> getContentHashes(
      Stream<WriteOperation.Source> sources, TableDefinition table) {
    return sources
        .filter(source -> source.tables().contains(table.name()))
        .flatMap(source -> Stream.ofNullable(source.fingerprint()))
        .map(WriteOperation.Source::getContentHash)
        .collect(Collectors.toSet());
  }

  private Map<LocalDate, Long> countStagedRows(TableDefinition table) {
    Map<LocalDate, Long> counts = new HashMap<>();
    int column = table.indexOf(table.eventTime());
    loadWriter.forEachStaged(
        table,
        row ->
            counts.merge(
                column < 0 ? ANY_DAY : Days.getEventDay(table, row.getEpochMillis(column), zone),
                1L,
                Long::sum));
    return counts;
  }

  /** Waits until the rows that this load has sent are stored, then counts the rows per day. */
  private Map<LocalDate, Long> countStoredRows(TableDefinition table) {
    runtime
        .getKafkaRuntime()
        .getTopologyClient()
        .sendControlMessage(ControlMessage.createSync(Provenance.NO_LOAD));
    try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
      return table.eventTime() == null
          ? Map.of(
              ANY_DAY,
              snapshot.queryLong("SELECT count(*) FROM " + Revisions.getCurrentTableName(table)))
          : snapshot.countEventsByDay(table);
    }
  }
}
