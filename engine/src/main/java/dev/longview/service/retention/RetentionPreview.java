package dev.longview.service.retention;

import static java.util.Objects.requireNonNull;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.config.RetentionPolicy;
import dev.longview.config.Settings;
import dev.longview.config.TableSettings;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.runtime.ConfiguredRetention;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.table.TableDefinition;
import dev.longview.streams.control.ControlMessage;
import dev.longview.streams.control.ControlResponse;
import dev.longview.streams.policy.Cutoffs;
import dev.longview.streams.policy.ExpiryThreshold;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Counts the rows that retention would delete, without deleting them. */
final class RetentionPreview {
  private static final int MAX_YEAR = 9999;

  private RetentionPreview() {}

  static List<ExpiryPreview> compute(HistoryRuntime runtime, RetentionPreviewRequest request) {
    Settings settings = runtime.getSettings();
    Instant now = runtime.getClock().instant();
    Instant asOf = request.day() == null ? now : toStartOfDay(request.day(), settings.zone());
    // Reject an invalid request before the history is opened.
    var _ = applyProposal(request, settings, settings.tables());

    Map<String, Long> renewableCutoffs = new HashMap<>();
    List<ExpiryPreview> previews = new ArrayList<>();
    try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
      Cutoffs cutoffs = new Cutoffs(snapshot.getMetadataStore(), settings.zone());
      Set<String> unconfirmedTables = UnconfirmedRetention.listTables(snapshot, settings);
      List<TableSettings> configuredTables =
          request.table() == null
              ? ConfiguredRetention.of(settings, snapshot.getMetadataStore())
              : ConfiguredRetention.listAll(settings, snapshot.getMetadataStore());
      for (TableSettings table : applyProposal(request, settings, configuredTables)) {
        TableDefinition definition = table.definition();
        RetentionPolicy policy = table.retention();
        LocalDate cutoff = cutoffs.findCutoffDay(policy, asOf).orElse(null);
        long rowCount = 0;
        if (cutoff != null && snapshot.hasTable(definition)) {
          ExpiryThreshold threshold = cutoffs.createThreshold(cutoff, definition, policy.basis());
          rowCount = countExpiredRows(snapshot, definition, threshold);
          if (rowCount > 0 && isRenewable(table)) {
            renewableCutoffs.put(definition.name(), threshold.bucket());
          }
        }
        ExpiryPreview.State state = ExpiryPreview.State.IN_FORCE;
        if (!configuredTables.contains(table)) {
          state = ExpiryPreview.State.PROPOSED;
        } else if (unconfirmedTables.contains(definition.name()) || cutoffs.isHeld(policy, now)) {
          state = ExpiryPreview.State.UNCONFIRMED;
        }
        previews.add(new ExpiryPreview(definition.name(), policy, cutoff, rowCount, state));
      }
    }
    return renewableCutoffs.isEmpty()
        ? List.copyOf(previews)
        : recountInStateStore(runtime, previews, renewableCutoffs);
  }

  private static Instant toStartOfDay(LocalDate day, ZoneId zone) {
    if (day.getYear() < 1 || day.getYear() > MAX_YEAR) {
      throw new InvalidInputException(
          "--at must be in the years 1 to %d, not %s.".formatted(MAX_YEAR, day));
    }
    return day.atStartOfDay(zone).toInstant();
  }

  /** Returns the requested tables among {@code tables}, each with the policy to preview. */
  private static List<TableSettings> applyProposal(
      RetentionPreviewRequest request, Settings settings, List<TableSettings> tables) {
    String tableName = request.table();
    return tableName == null
        ? request.proposedPolicy().applyToAll(tables)
        : request.proposedPolicy().applyToTable(settings.getTable(tableName).definition(), tables);
  }

  private static long countExpiredRows(
      Snapshot snapshot, TableDefinition table, ExpiryThreshold threshold) {
    String timeColumn =
        switch (threshold.basis()) {
          case EVENT -> Sql.quoteIdentifier(requireNonNull(table.eventTime()));
          case LOAD -> "_loaded_at";
        };
    // An untyped literal takes the column's type. As a DATE it is the day in UTC, as in the state
    // store.
    return snapshot.queryLong(
        "SELECT count(*) FROM %s WHERE %s < '%s'"
            .formatted(
                Revisions.getCurrentTableName(table),
                timeColumn,
                threshold.getFirstRetainedTime()));
  }

  /**
   * Reloading an identical row updates its load time without a history record, so only the state
   * store has that time.
   */
  private static boolean isRenewable(TableSettings table) {
    return table.definition().mergeRule().isLastLoaded()
        && table.retention().basis() == RetentionPolicy.Basis.LOAD;
  }

  private static List<ExpiryPreview> recountInStateStore(
      HistoryRuntime runtime, List<ExpiryPreview> previews, Map<String, Long> cutoffBuckets) {
    Map<String, Long> rowCounts = new HashMap<>();
    for (ControlResponse response :
        runtime
            .getKafkaRuntimeWithoutApplyingSettings()
            .getTopologyClient()
            .sendControlMessage(ControlMessage.createPreview(cutoffBuckets))) {
      response.purged().forEach((table, count) -> rowCounts.merge(table, count, Long::sum));
    }
    return previews.stream()
        .map(preview ->
            preview.withRowCount(rowCounts.getOrDefault(preview.table(), preview.rowCount())))
        .toList();
  }
}
