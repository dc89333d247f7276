package dev.longview.service.status;

import static java.util.Objects.requireNonNull;

import dev.longview.readmodel.BusinessUnits;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.coverage.Coverage;
import dev.longview.service.coverage.Gap;
import dev.longview.service.coverage.TableCoverage;
import dev.longview.service.coverage.Watermarks;
import dev.longview.storage.metadata.WriteOperation;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads each table's {@link TableStatus} from the read model. */
final class TableStatusReader {
  private TableStatusReader() {}

  static List<TableStatus> readAll(
      Snapshot snapshot, List<TableDefinition> tables, Coverage coverage) {
    Watermarks watermarks = new Watermarks(snapshot);
    List<WriteOperation> loads = WriteOperation.listAll(snapshot.getMetadataStore());
    return tables.stream()
        .filter(table -> !table.onDemand() || snapshot.hasTable(table))
        .map(table -> readTableStatus(snapshot, table, coverage, watermarks, loads))
        .toList();
  }

  private static TableStatus readTableStatus(
      Snapshot snapshot,
      TableDefinition table,
      Coverage coverage,
      Watermarks watermarks,
      List<WriteOperation> loads) {
    if (!snapshot.hasTable(table)) {
      return new TableStatus(
          table.name(),
          TableStatus.State.UNUSED,
          0,
          null,
          null,
          null,
          null,
          false,
          List.of(),
          List.of(),
          Map.of());
    }
    Long unit = table.eventTime() == null ? null : coverage.getSelectedUnit();
    String relation =
        Sql.quoteIdentifier(table.name())
            + (unit == null ? "" : " WHERE " + BusinessUnits.buildExpression(table) + " = " + unit);
    long rowCount = snapshot.queryLong("SELECT count(*) FROM " + relation);
    Optional<Instant> firstEventTime =
        Optional.ofNullable(table.eventTime())
            .map(column ->
                "SELECT min(%s)::TIMESTAMPTZ FROM %s"
                    .formatted(Sql.quoteIdentifier(column), relation))
            .flatMap(query -> snapshot.queryInstant(query));
    Optional<Instant> loadedAt =
        loads.stream()
            .filter(load -> load.hasSucceeded() && load.hasSources())
            .filter(load -> load.tables().containsKey(table.name()))
            .flatMap(load -> Stream.ofNullable(load.finishedAt()))
            .max(Comparator.naturalOrder());
    Optional<TableCoverage> tableCoverage = coverage.findTable(table.name());
    boolean stale = tableCoverage.filter(TableCoverage::isStale).isPresent();
    List<Gap> gaps = coverage.listGaps(table.name());
    TableStatus.State state;
    // A secondary table lacks whatever its source table lacks.
    String sourceName = Objects.requireNonNullElse(table.sourceTable(), table.name());
    if (!coverage.listGaps(sourceName).isEmpty()) {
      state = TableStatus.State.GAPS;
    } else if (coverage.findTable(sourceName).filter(TableCoverage::isStale).isPresent()) {
      state = TableStatus.State.STALE;
    } else {
      state =
          rowCount > 0 || tableCoverage.isPresent()
              ? TableStatus.State.OK
              : TableStatus.State.UNUSED;
    }
    return new TableStatus(
        table.name(),
        state,
        rowCount,
        firstEventTime.orElse(null),
        (unit == null
                ? watermarks.findWatermark(table)
                : snapshot.queryInstant(
                    "SELECT max(%s)::TIMESTAMPTZ FROM %s"
                        .formatted(
                            Sql.quoteIdentifier(requireNonNull(table.eventTime())), relation)))
            .orElse(null),
        loadedAt.orElse(null),
        tableCoverage.map(TableCoverage::getCoveredDays).orElse(null),
        stale,
        gaps,
        coverage.listEvidence(table.name()),
        tableCoverage.map(TableCoverage::getLatestEventsByUnit).orElse(Map.of()));
  }
}
