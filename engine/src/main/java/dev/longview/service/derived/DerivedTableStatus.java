package dev.longview.service.derived;

import static java.util.Objects.requireNonNull;

import dev.longview.common.Notice;
import dev.longview.config.DerivedTableSettings;
import dev.longview.config.Settings;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.RefreshState;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The state of one derived table, declared or only stored.
 *
 * @param rowCount its current rows, which an erasure or retention may have reduced since a refresh
 * @param refreshInterval null unless the service refreshes it
 * @param lastProblem the latest refusal or failure, even if a refresh has succeeded since
 * @param history the latest successful refreshes, oldest first
 * @param notices the warnings and notes that {@code status} reports for it
 */
public record DerivedTableStatus(
    String table,
    State state,
    long rowCount,
    @Nullable Duration refreshInterval,
    RefreshState.@Nullable Success lastSuccess,
    RefreshState.@Nullable Problem lastProblem,
    List<RefreshState.Success> history,
    List<Notice> notices) {

  /** The first condition that applies to a table. */
  public enum State {
    /** It is stored, but the configuration no longer declares it. */
    UNDECLARED,
    NEVER_REFRESHED,
    /** A refresh is writing its rows, or was interrupted. */
    UNFINISHED,
    REFUSED,
    FAILED,
    /** Its declaration has changed since its last refresh. */
    CHANGED,
    /** Its last refresh was more than two refresh intervals ago. */
    STALE,
    OK
  }

  /** Lists the derived tables by name. */
  public static List<DerivedTableStatus> listAll(
      Snapshot snapshot, Settings settings, Instant now) {
    Map<String, RefreshState> states =
        snapshot.getMetadataStore().getAllById(MetadataTypes.REFRESH_STATE);
    Map<String, TableDefinition> storedTables =
        snapshot.listTables().stream()
            .filter(TableDefinition::derived)
            .collect(Collectors.toMap(TableDefinition::name, table -> table));
    Set<String> names = new TreeSet<>(storedTables.keySet());
    settings.derivedTables().forEach(table -> names.add(table.name()));
    List<DerivedTableStatus> statuses = new ArrayList<>();
    for (String name : names) {
      TableDefinition stored = storedTables.get(name);
      long rowCount =
          stored == null
              ? 0
              : snapshot.queryLong("SELECT count(*) FROM " + Revisions.getCurrentTableName(stored));
      DerivedTableSettings declaration = settings.findDerivedTable(name).orElse(null);
      RefreshState refreshes = states.get(name);
      State state = computeState(declaration, refreshes, now);
      statuses.add(
          new DerivedTableStatus(
              name,
              state,
              rowCount,
              declaration == null ? null : declaration.refreshInterval(),
              refreshes == null ? null : refreshes.findLastSuccess().orElse(null),
              refreshes == null ? null : refreshes.lastProblem(),
              refreshes == null ? List.of() : refreshes.successes(),
              listNotices(name, state, refreshes, rowCount)));
    }
    return statuses;
  }

  private static State computeState(
      @Nullable DerivedTableSettings declaration, @Nullable RefreshState refreshes, Instant now) {
    if (declaration == null) {
      return State.UNDECLARED;
    }
    if (refreshes == null) {
      return State.NEVER_REFRESHED;
    }
    RefreshState.Attempt attempt = refreshes.lastAttempt();
    Duration interval = declaration.refreshInterval();
    return switch (attempt.outcome()) {
      case RUNNING -> State.UNFINISHED;
      case REFUSED -> State.REFUSED;
      case FAILED -> State.FAILED;
      case SUCCEEDED -> {
        if (!attempt.declarationDigest().equals(declaration.computeDigest())) {
          yield State.CHANGED;
        }
        yield interval != null && attempt.at().plus(interval.multipliedBy(2)).isBefore(now)
            ? State.STALE
            : State.OK;
      }
    };
  }

  private static List<Notice> listNotices(
      String table, State state, @Nullable RefreshState refreshes, long rowCount) {
    String remedy = "Run `longview refresh %s`.".formatted(table);
    String subject = "The derived table " + table;
    return switch (state) {
      case OK -> List.of();
      case UNDECLARED ->
          rowCount == 0
              ? List.of()
              : List.of(
                  new Notice(
                      Notice.Level.NOTE,
                      subject + " is not declared, so an erasure or retention may empty it.",
                      "Declare it again, or run `longview truncate %s`.".formatted(table)));
      case NEVER_REFRESHED ->
          List.of(new Notice(Notice.Level.NOTE, subject + " has not been refreshed yet.", remedy));
      case UNFINISHED, REFUSED, FAILED ->
          requireNonNull(refreshes).findBlockingWarning(table).stream().toList();
      case CHANGED ->
          List.of(Notice.warning(subject + " has the rows of an earlier declaration.", remedy));
      case STALE ->
          List.of(
              Notice.warning(
                  subject + " is stale: its last refresh was over two intervals ago.",
                  remedy + " For the schedule, keep `longview run` running."));
    };
  }
}
