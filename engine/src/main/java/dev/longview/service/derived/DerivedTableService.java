package dev.longview.service.derived;

import dev.longview.common.Notice;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.text.TerminalEscaper;
import dev.longview.config.DerivedTableSettings;
import dev.longview.config.Settings;
import dev.longview.runtime.HistoryPresence.Requirement;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.service.OperationResult;
import dev.longview.service.Operations;
import dev.longview.service.Progress;
import dev.longview.service.ResultBuilder;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.RefreshState;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Refreshes the derived tables, and reports their state. */
public final class DerivedTableService {
  /** The longest delay before a refused or failed scheduled refresh is attempted again. */
  private static final Duration MAX_RETRY_DELAY = Duration.ofMinutes(15);

  private final HistoryRuntime runtime;

  public DerivedTableService(HistoryRuntime runtime) {
    this.runtime = runtime;
  }

  /**
   * Recomputes {@code tableNames} and the derived tables that they read from one snapshot, and
   * commits their changes as one version. A table that can't be refreshed keeps its rows, has a
   * warning, and sets the result's status. The other tables are still refreshed.
   *
   * @param tableNames empty for every declared derived table
   * @throws InvalidInputException if a name is not that of a declared derived table, or there is no
   *     such table
   */
  public OperationResult<RefreshResult> refresh(List<String> tableNames, Progress progress) {
    List<String> names = resolveNames(tableNames);
    return Operations.run(
        runtime, Requirement.USED, result -> refreshTables(names, true, progress, result));
  }

  /**
   * Refreshes the tables whose {@code refresh} interval has passed, or whose declaration has
   * changed. It commits a version only if a table changes or recovers. Empty if none was due.
   */
  public Optional<OperationResult<RefreshResult>> refreshDueTables() {
    KafkaMetadataStore metadataStore = runtime.getKafkaRuntime().getMetadataStore();
    metadataStore.refresh();
    if (listDueTables(metadataStore).isEmpty()) {
      return Optional.empty();
    }
    // A refresh that holds the lock is RUNNING, and must not be taken for an interrupted one.
    try (var _ = runtime.getKafkaRuntime().getWriterLock().acquire()) {
      List<String> names = listDueTables(metadataStore);
      return names.isEmpty()
          ? Optional.empty()
          : Optional.of(
              Operations.run(
                  runtime,
                  Requirement.NONE,
                  result -> refreshTables(names, false, Progress.NONE, result)));
    }
  }

  /** Lists the declared and the stored derived tables by name, with their warnings as notices. */
  public OperationResult<List<DerivedTableStatus>> listTables() {
    return Operations.run(
        runtime,
        Requirement.CREATED,
        result -> {
          List<DerivedTableStatus> tables =
              runtime
                  .getReadModel()
                  .read(snapshot ->
                      DerivedTableStatus.listAll(
                          snapshot, runtime.getSettings(), runtime.getClock().instant()));
          tables.forEach(table -> table.notices().forEach(result::addNotice));
          return tables;
        });
  }

  private List<String> resolveNames(List<String> tableNames) {
    Settings settings = runtime.getConfiguredSettings();
    List<String> declaredNames =
        settings.derivedTables().stream().map(DerivedTableSettings::name).toList();
    if (declaredNames.isEmpty()) {
      throw new InvalidInputException(
          "The configuration declares no derived table. Add one with `query` or `segment` under `tables`.");
    }
    List<String> names = new ArrayList<>();
    for (String name : tableNames) {
      names.add(
          settings
              .findDerivedTable(name)
              .orElseThrow(() ->
                  new InvalidInputException(
                      "%s is not a declared derived table. Those are %s."
                          .formatted(
                              TerminalEscaper.escapeLine(name), String.join(", ", declaredNames))))
              .name());
    }
    return names.isEmpty() ? declaredNames : names;
  }

  private List<String> listDueTables(MetadataStore metadataStore) {
    Instant now = runtime.getClock().instant();
    return runtime.getSettings().derivedTables().stream()
        .filter(table ->
            isDue(
                table,
                metadataStore.get(MetadataTypes.REFRESH_STATE, table.name()).orElse(null),
                now))
        .map(DerivedTableSettings::name)
        .toList();
  }

  private static boolean isDue(
      DerivedTableSettings table, @Nullable RefreshState state, Instant now) {
    Duration interval = table.refreshInterval();
    if (interval == null || state == null) {
      return interval != null;
    }
    RefreshState.Attempt attempt = state.lastAttempt();
    Duration delay =
        switch (attempt.outcome()) {
          case RUNNING -> Duration.ZERO;
          case SUCCEEDED -> interval;
          case REFUSED, FAILED -> Collections.min(List.of(interval, MAX_RETRY_DELAY));
        };
    // The absolute value keeps an attempt that a wrong clock dated in the future from delaying it.
    return Duration.between(attempt.at(), now).abs().compareTo(delay) >= 0
        || !attempt.declarationDigest().equals(table.computeDigest());
  }

  private RefreshResult refreshTables(
      List<String> names, boolean alwaysCommits, Progress progress, ResultBuilder result) {
    RefreshResult refreshed = new Refresh(runtime, progress).run(names, alwaysCommits);
    MetadataStore metadataStore = runtime.getKafkaRuntime().getMetadataStore();
    for (RefreshResult.Table table : refreshed.tables()) {
      if (table.outcome() == RefreshResult.Outcome.REFRESHED) {
        RefreshState.listWarnings(metadataStore, table.table()).forEach(result::addNotice);
      } else {
        String text =
            "%s was not refreshed, and keeps its rows. %s".formatted(table.table(), table.reason());
        result.addNotice(new Notice(Notice.Level.WARNING, text, null));
      }
    }
    result.setStatus(
        switch (Collections.max(
            refreshed.tables().stream().map(RefreshResult.Table::outcome).toList())) {
          case REFRESHED -> OperationResult.Status.OK;
          case REFUSED -> OperationResult.Status.HISTORY_INCOMPLETE;
          case INVALID -> OperationResult.Status.QUERY_INVALID;
          case FAILED -> OperationResult.Status.REFRESH_FAILED;
        });
    new Reevaluation(runtime, progress).applyRetention(false);
    return refreshed;
  }
}
