package dev.longview.service.derived;

import dev.longview.common.Notice;
import dev.longview.common.errors.LongviewException;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.Progress;
import dev.longview.service.ingest.LoadWriter;
import dev.longview.service.ingest.Loader;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataBatch;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.RefreshState;
import dev.longview.storage.metadata.RefreshState.Lineage;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.streams.policy.Cutoffs;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Removes erased and expired data from derived tables. A query can rename, transform or aggregate a
 * person's data, so no column shows which rows hold it. The query is therefore run again on the
 * remaining rows, and only what it returns is kept, which is nothing if it can't be run. An erasure
 * also keeps the {@link RetainedMembers}.
 *
 * <p>Unlike a refresh, this adds no identity to a table, and runs even if coverage is missing.
 */
public final class Reevaluation {
  private final HistoryRuntime runtime;
  private final Progress progress;

  public Reevaluation(HistoryRuntime runtime, Progress progress) {
    this.runtime = runtime;
    this.progress = progress;
  }

  /**
   * Erases every revision of a derived table that may hold erased data, and checks the result. Call
   * it in an erasure's load, once the subjects' rows are gone from the other tables.
   *
   * @return the states for {@link #recordCompletion}
   */
  public MetadataBatch applyErasure(LoadWriter loadWriter) {
    List<TableDefinition> tables = listStoredTables(TableDefinition::needsReevaluationOnErasure);
    return tables.isEmpty()
        ? new MetadataBatch()
        : reevaluateTables(tables, TableChanges.Mode.ERASE, work -> work.accept(loadWriter));
  }

  /**
   * Lets the reevaluated tables be delivered again. Call it with the writer lock still held, once
   * the version is committed: until then, no version has the rows that an erasure has rewritten.
   */
  public void recordCompletion(MetadataBatch states) {
    getMetadataStore().write(states);
  }

  /**
   * Reevaluates the derived tables whose sources may have lost rows to retention since they were
   * computed. It commits a version only if a row changes.
   *
   * @param policyChanged whether a policy may now delete more rows without a later cutoff
   */
  public void applyRetention(boolean policyChanged) {
    if (listExpiredTables(policyChanged).isEmpty()) {
      return;
    }
    Loader loader = new Loader(runtime, progress);
    runtime
        .getKafkaRuntime()
        .runAfterBacklog(() -> {
          List<TableDefinition> tables = listExpiredTables(policyChanged);
          recordCompletion(
              reevaluateTables(
                  tables,
                  TableChanges.Mode.EXPIRE,
                  work -> loader.run(WriteOperation.PURGE, work)));
          return tables;
        });
  }

  private List<TableDefinition> listExpiredTables(boolean policyChanged) {
    Map<String, RefreshState> states = getMetadataStore().getAllById(MetadataTypes.REFRESH_STATE);
    if (states.isEmpty()) {
      return List.of();
    }
    Cutoffs cutoffs = new Cutoffs(getMetadataStore(), runtime.getSettings().zone());
    Instant now = runtime.getClock().instant();
    Predicate<Map.Entry<String, LocalDate>> hasExpiredRows =
        source ->
            cutoffs
                .findCutoffDay(source.getKey(), now)
                .filter(cutoff ->
                    cutoff.isAfter(source.getValue())
                        || (policyChanged && cutoff.equals(source.getValue())))
                .isPresent();
    return listStoredTables(table ->
        Stream.ofNullable(states.get(table.name()))
            .flatMap(state -> state.lineage().retainedFrom().entrySet().stream())
            .anyMatch(hasExpiredRows));
  }

  private List<TableDefinition> listStoredTables(Predicate<TableDefinition> filter) {
    return getMetadataStore().getAll(MetadataTypes.TABLE).stream()
        .map(StoredTable::definition)
        .filter(filter)
        .sorted(Comparator.comparing(TableDefinition::name))
        .toList();
  }

  /**
   * Returns the tables' final states.
   *
   * @param runLoad runs its argument in a write operation. It is called only if a row changes.
   */
  private MetadataBatch reevaluateTables(
      List<TableDefinition> tables,
      TableChanges.Mode mode,
      Consumer<Consumer<LoadWriter>> runLoad) {
    List<String> names = tables.stream().map(TableDefinition::name).toList();
    List<TableChanges> changes = new ArrayList<>();
    MetadataBatch runningStates = new MetadataBatch();
    MetadataBatch finalStates = new MetadataBatch();
    try (Evaluation evaluation = Evaluation.run(runtime, names, true, progress)) {
      for (TableDefinition table : tables) {
        RefreshState state =
            getMetadataStore().get(MetadataTypes.REFRESH_STATE, table.name()).orElseThrow();
        Evaluation.Result result =
            Optional.ofNullable(evaluation.getResults().get(table.name()))
                .filter(candidate -> candidate.table().definition().equals(table))
                .orElse(null);
        String relation = result == null ? TableChanges.buildEmptyResult(table) : result.relation();
        Lineage lineage = result == null ? Lineage.NONE : result.lineage();
        RetainedMembers.Rows retained =
            mode == TableChanges.Mode.ERASE
                ? new RetainedMembers(
                        evaluation, table, relation, state.lineage().retainedFrom().keySet())
                    .findRows()
                    .orElse(null)
                : null;
        if (retained != null) {
          relation = "(FROM %s UNION ALL BY NAME FROM %s)".formatted(relation, retained.relation());
          lineage = state.lineage().mergeWith(lineage);
        }
        TableChanges tableChanges =
            TableChanges.compute(evaluation, table, relation, state.lineage(), mode);
        if (!tableChanges.isEmpty()) {
          changes.add(tableChanges);
          RefreshState.Attempt attempt = state.lastAttempt();
          runningStates.put(
              MetadataTypes.REFRESH_STATE,
              table.name(),
              state
                  .withLineage(state.lineage().mergeWith(lineage))
                  .withAttempt(
                      new RefreshState.Attempt(
                          attempt.at(),
                          RefreshState.Outcome.RUNNING,
                          attempt.declarationDigest())));
          LongviewException problem =
              findProblem(evaluation, table.name(), result, retained, state, mode);
          if (problem != null) {
            state = RefreshStates.addProblem(state, problem, evaluation.getTime());
          }
          runtime.reportNotice(createNotice(table.name(), mode, problem));
        }
        finalStates.put(MetadataTypes.REFRESH_STATE, table.name(), state.withLineage(lineage));
      }
      if (!changes.isEmpty()) {
        runLoad.accept(loadWriter -> {
          changes.forEach(tableChanges -> tableChanges.stage(loadWriter));
          evaluation.close();
          getMetadataStore().write(runningStates);
          loadWriter.flush();
        });
      }
    }
    if (mode == TableChanges.Mode.ERASE) {
      checkNoPastRevisions(tables);
    }
    return finalStates;
  }

  /** Returns why the changed table must not be delivered until it is refreshed, if it must not. */
  private static @Nullable LongviewException findProblem(
      Evaluation evaluation,
      String table,
      Evaluation.@Nullable Result result,
      RetainedMembers.@Nullable Rows retained,
      RefreshState state,
      TableChanges.Mode mode) {
    LongviewException problem = evaluation.getProblems().get(table);
    if (result == null) {
      return new LongviewException(
          "%s, because it may have held %s data and its query can't be applied. %s"
              .formatted(
                  retained == null
                      ? "It was emptied"
                      : "It kept only the rows and values that its source tables still have",
                  describeData(mode),
                  problem == null ? "The query's columns have changed." : problem.getMessage()));
    }
    if (problem == null && retained != null && retained.hasClearedValues()) {
      return new LongviewException(
          "It has members that its query no longer returns, and an erasure set some of their values to null.");
    }
    if (problem == null
        && !result
            .table()
            .settings()
            .computeDigest()
            .equals(state.lastAttempt().declarationDigest())) {
      return new LongviewException(
          "Its %s data was removed with a query that has changed since its last refresh."
              .formatted(describeData(mode)));
    }
    return problem;
  }

  private static Notice createNotice(
      String table, TableChanges.Mode mode, @Nullable LongviewException problem) {
    String text =
        "The derived table %s was changed to remove any %s data."
            .formatted(table, describeData(mode));
    return problem == null
        ? Notice.note(text)
        : Notice.warning(
            text + " " + problem.getMessage(),
            "It is not delivered until `longview refresh %s` succeeds.".formatted(table));
  }

  private static String describeData(TableChanges.Mode mode) {
    return mode == TableChanges.Mode.ERASE ? "erased" : "expired";
  }

  private void checkNoPastRevisions(List<TableDefinition> tables) {
    try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
      for (TableDefinition table : tables) {
        if (snapshot.queryLong("SELECT count(*) FROM " + Revisions.getPastTableName(table)) > 0) {
          throw new LongviewException(
              "The erasure is incomplete, so there is no receipt. Earlier rows of %s remain. Run it again; if this recurs, run `longview verify`."
                  .formatted(table.name()));
        }
      }
    }
  }

  private KafkaMetadataStore getMetadataStore() {
    return runtime.getKafkaRuntime().getMetadataStore();
  }
}
