package dev.longview.service.ingest.file;

import static java.util.Objects.requireNonNull;

import dev.longview.config.RetentionPolicy;
import dev.longview.config.TableSettings;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.Rejection;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.RowSink;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.batch.RowPacker;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Validates rows as a load would, counts those that retention would discard, and stores none. */
final class DryRunSink implements RowSink {
  private static final class TableState {
    final RowPacker packer;
    final int eventTimeIndex;
    final RetentionPolicy policy;

    /** The first retained day; null if the policy discards no row by its event time. */
    final @Nullable LocalDate cutoff;

    final long cutoffMillis;
    long rowCount;
    long expiredCount;

    TableState(TableDefinition table, RetentionPolicy policy, Instant now, ZoneId zone) {
      this.policy = policy;
      packer = new RowPacker(table);
      eventTimeIndex = table.indexOf(table.eventTime());
      // A load moves the last-load anchor to today, so both anchors give the same cutoff.
      cutoff =
          policy.basis() == RetentionPolicy.Basis.EVENT && eventTimeIndex >= 0
              ? policy.computeCutoff(LocalDate.ofInstant(now, zone)).orElse(null)
              : null;
      if (cutoff == null) {
        cutoffMillis = Long.MIN_VALUE;
      } else {
        boolean byDate = table.columns().get(eventTimeIndex).type() == ColumnType.DATE;
        cutoffMillis =
            cutoff.atStartOfDay(byDate ? ZoneOffset.UTC : zone).toInstant().toEpochMilli();
      }
    }
  }

  private final Map<String, RetentionPolicy> policies;
  private final Map<String, TableState> tables = new LinkedHashMap<>();
  private final Instant now;
  private final ZoneId zone;

  /** Creates a sink for {@code tableSettings}, which have the policies that a load would apply. */
  DryRunSink(List<TableSettings> tableSettings, Instant now, ZoneId zone) {
    this.now = now;
    this.zone = zone;
    policies =
        tableSettings.stream()
            .collect(
                Collectors.toMap(table -> table.definition().name(), TableSettings::retention));
  }

  @Override
  public void accept(Row row) {
    TableState table =
        tables.computeIfAbsent(
            row.getTable().name(),
            name ->
                new TableState(
                    row.getTable(), policies.getOrDefault(name, RetentionPolicy.UNSET), now, zone));
    table.packer.packMerge(row, now.toEpochMilli(), packed -> {});
    table.rowCount++;
    if (table.cutoff != null
        && !row.isNull(table.eventTimeIndex)
        && row.getEpochMillis(table.eventTimeIndex) < table.cutoffMillis) {
      table.expiredCount++;
    }
  }

  @Override
  public void reject(Rejection rejection) {}

  /** Resets the counts, so that the input can be read again. */
  void clearCounts() {
    tables.clear();
  }

  List<FileInspectionReport.ExpiredRows> listExpiredRows() {
    List<FileInspectionReport.ExpiredRows> expiredRows = new ArrayList<>();
    tables.forEach((name, table) -> {
      if (table.expiredCount > 0) {
        expiredRows.add(
            new FileInspectionReport.ExpiredRows(
                name,
                table.expiredCount,
                table.rowCount,
                requireNonNull(table.cutoff),
                table.policy.describe()));
      }
    });
    return expiredRows;
  }
}
