package dev.longview.service.derived;

import dev.longview.common.Notice;
import dev.longview.common.errors.DataUnavailableException;
import dev.longview.config.DerivedTableSettings;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.query.QueryCoverage;
import dev.longview.service.query.SegmentQuery;
import dev.longview.storage.metadata.RefreshState;
import dev.longview.streams.policy.Cutoffs;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;

/** The coverage and the age of the tables from which {@code table} is computed. */
record SourceTables(Snapshot snapshot, DerivedTable table, Instant now) {
  /**
   * Checks the coverage that the table requires, and returns warnings about the remaining gaps.
   *
   * @throws DataUnavailableException if the required coverage is missing
   */
  List<Notice> checkCoverage(DerivedQueries queries) {
    if (table.settings().source() instanceof DerivedTableSettings.Segment(var definition)) {
      SegmentQuery segment = queries.getSegment(table.getName(), definition);
      List<Notice> warnings = segment.checkCoverage();
      checkRequirement(
          segment.getRequirement().tables().stream()
              .filter(source -> source.eventTime() != null)
              .toList());
      return warnings;
    }
    List<TableDefinition> sources = List.copyOf(table.sourceTables().values());
    checkRequirement(sources);
    return QueryCoverage.checkTables(snapshot, now, sources, null).stream()
        .map(gap ->
            Notice.warning(
                "%s has a %s, %s.".formatted(gap.table(), gap.formatKind(), gap.days()),
                "See `longview status`."))
        .toList();
  }

  private void checkRequirement(List<TableDefinition> defaultTables) {
    DerivedTableSettings.Requirement requirement = table.settings().requirement();
    if (requirement != null) {
      List<TableDefinition> sources =
          requirement.tables().isEmpty()
              ? defaultTables
              : table.sourceTables().values().stream()
                  .filter(source -> requirement.tables().contains(source.name()))
                  .toList();
      var _ = QueryCoverage.checkTables(snapshot, now, sources, requirement.period());
    }
  }

  /**
   * Returns {@link RefreshState.Lineage#retainedFrom} for the sources that have rows. It holds for
   * either basis of retention, because a policy can change.
   *
   * @param cutoffs the cutoffs up to which the sources have been purged
   */
  Map<String, LocalDate> findFirstRetainedDays(Cutoffs cutoffs) {
    Map<String, LocalDate> days = new TreeMap<>();
    for (TableDefinition source : snapshot.listTables()) {
      if (table.sourceTables().containsKey(source.name())) {
        LocalDate cutoff = cutoffs.findCutoffDay(source.name(), now).orElse(LocalDate.MIN);
        findOldestDay(source)
            .ifPresent(day -> days.put(source.name(), day.isAfter(cutoff) ? day : cutoff));
      }
    }
    return days;
  }

  private Optional<LocalDate> findOldestDay(TableDefinition source) {
    String eventTime = Objects.requireNonNullElse(source.eventTime(), "_loaded_at");
    return snapshot.queryFirst(
        "SELECT least(min(_loaded_at)::DATE, min(%s)::DATE) FROM %s"
            .formatted(Sql.quoteIdentifier(eventTime), Revisions.getCurrentTableName(source)),
        row -> row.getObject(1, LocalDate.class));
  }
}
