package dev.longview.service.derived;

import static java.util.Objects.requireNonNull;

import dev.longview.common.errors.LongviewException;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.service.Progress;
import dev.longview.service.ingest.Loader;
import dev.longview.service.ingest.identity.LiveReconciler;
import dev.longview.storage.metadata.Counts;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataBatch;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.RefreshState;
import dev.longview.storage.metadata.RefreshState.Outcome;
import dev.longview.storage.metadata.Version;
import dev.longview.storage.metadata.WriteOperation;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/**
 * Runs one refresh. A table's state is {@code RUNNING} from before its first change is sent until
 * the version is committed and its row count is checked, so an interrupted refresh is never taken
 * for a complete one.
 */
final class Refresh {
  private final HistoryRuntime runtime;
  private final Progress progress;
  private final Loader loader;
  private final KafkaMetadataStore metadataStore;
  private final Map<String, RefreshState> states = new HashMap<>();

  Refresh(HistoryRuntime runtime, Progress progress) {
    this.runtime = runtime;
    this.progress = progress;
    loader = new Loader(runtime, progress);
    metadataStore = runtime.getKafkaRuntime().getMetadataStore();
  }

  /**
   * Refreshes {@code tableNames} and the derived tables that they read.
   *
   * @param alwaysCommits whether to commit a version even if no row changes
   */
  RefreshResult run(Collection<String> tableNames, boolean alwaysCommits) {
    return runtime
        .getKafkaRuntime()
        .runAfterBacklog(() -> {
          new LiveReconciler(runtime).reconcileNewRows();
          states.putAll(metadataStore.getAllById(MetadataTypes.REFRESH_STATE));
          try (Evaluation evaluation = Evaluation.run(runtime, tableNames, false, progress)) {
            return storeResults(evaluation, alwaysCommits);
          }
        });
  }

  private RefreshResult storeResults(Evaluation evaluation, boolean alwaysCommits) {
    Collection<Evaluation.Result> results = evaluation.getResults().values();
    // After any outcome but success, the current rows may be in no version.
    boolean needsVersion =
        results.stream()
            .map(result -> states.get(result.table().getName()))
            .anyMatch(state ->
                alwaysCommits
                    || state == null
                    || state.lastAttempt().outcome() != Outcome.SUCCEEDED);
    recordAttempts(evaluation);
    WriteOperation load;
    try {
      load = writeChanges(evaluation, needsVersion);
      checkRowCounts(results);
    } catch (RuntimeException e) {
      recordFailure(results, e);
      throw e;
    }
    long version = Version.getCurrentNumber(metadataStore);
    Instant now = runtime.getClock().instant();
    List<RefreshResult.Table> outcomes = new ArrayList<>();
    for (Evaluation.Result result : results) {
      String name = result.table().getName();
      states.put(
          name,
          getState(name)
              .withSuccess(new RefreshState.Success(now, version, result.rowCount()))
              .withLineage(result.lineage()));
      Counts counts = load == null ? Counts.NONE : load.getCounts(name);
      outcomes.add(
          new RefreshResult.Table(
              name,
              RefreshResult.Outcome.REFRESHED,
              result.rowCount(),
              counts.inserted(),
              counts.updated(),
              counts.deleted(),
              null));
    }
    writeStates(evaluation.getResults().keySet());
    runtime.getKafkaRuntime().getIndexer().catchUp();
    evaluation
        .getProblems()
        .forEach((name, problem) ->
            outcomes.add(
                new RefreshResult.Table(
                    name, RefreshResult.Outcome.of(problem), 0, 0, 0, 0, problem.getMessage())));
    return new RefreshResult(version, load == null ? null : load.id(), List.copyOf(outcomes));
  }

  /** Records each problem, and marks the other tables as running. */
  private void recordAttempts(Evaluation evaluation) {
    Instant now = evaluation.getTime();
    evaluation
        .getResults()
        .forEach((name, result) -> {
          RefreshState state = beginAttempt(name, now);
          states.put(name, state.withLineage(state.lineage().mergeWith(result.lineage())));
        });
    Set<String> names = new HashSet<>(evaluation.getResults().keySet());
    evaluation
        .getProblems()
        .forEach((name, problem) -> {
          states.put(name, RefreshStates.addProblem(beginAttempt(name, now), problem, now));
          names.add(name);
        });
    writeStates(names);
  }

  private RefreshState beginAttempt(String name, Instant now) {
    String digest = runtime.getSettings().findDerivedTable(name).orElseThrow().computeDigest();
    RefreshState state = states.get(name);
    return state == null
        ? RefreshState.create(now, digest)
        : state.withAttempt(new RefreshState.Attempt(now, Outcome.RUNNING, digest));
  }

  /** Returns null if nothing had to be written. It closes {@code evaluation}. */
  private @Nullable WriteOperation writeChanges(Evaluation evaluation, boolean needsVersion) {
    progress.update("Comparing", 0, 0);
    List<TableChanges> changes = new ArrayList<>();
    evaluation
        .getResults()
        .forEach((name, result) ->
            changes.add(
                TableChanges.compute(
                    evaluation,
                    result.table().definition(),
                    result.relation(),
                    getState(name).lineage(),
                    TableChanges.Mode.REFRESH)));
    Runnable defineTables =
        () -> {
          evaluation.close();
          runtime
              .getKafkaRuntime()
              .getTableDefiner()
              .defineTables(changes.stream().map(TableChanges::getTable).toList());
        };
    if (!needsVersion && changes.stream().allMatch(TableChanges::isEmpty)) {
      defineTables.run();
      return null;
    }
    return loader.run(
        WriteOperation.REFRESH,
        loadWriter -> {
          changes.forEach(tableChanges -> tableChanges.stage(loadWriter));
          defineTables.run();
        });
  }

  private void checkRowCounts(Collection<Evaluation.Result> results) {
    try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
      for (Evaluation.Result result : results) {
        long rowCount =
            snapshot.queryLong(
                "SELECT count(*) FROM "
                    + Revisions.getCurrentTableName(result.table().definition()));
        if (rowCount != result.rowCount()) {
          throw new LongviewException(
              "Table %s has %,d rows, and its query returned %,d. Run `longview verify`, then refresh it again."
                  .formatted(result.table().getName(), rowCount, result.rowCount()));
        }
      }
    }
  }

  private void recordFailure(Collection<Evaluation.Result> results, RuntimeException failure) {
    Instant now = runtime.getClock().instant();
    List<String> names = results.stream().map(result -> result.table().getName()).toList();
    String reason = Objects.requireNonNullElse(failure.getMessage(), failure.toString());
    names.forEach(
        name -> states.put(name, getState(name).withProblem(Outcome.FAILED, now, reason)));
    try {
      writeStates(names);
    } catch (LongviewException | KafkaException _) {
      // The states remain RUNNING, which also blocks delivery.
    }
  }

  private RefreshState getState(String name) {
    return requireNonNull(states.get(name));
  }

  private void writeStates(Collection<String> names) {
    MetadataBatch batch = new MetadataBatch();
    names.forEach(name -> batch.put(MetadataTypes.REFRESH_STATE, name, getState(name)));
    metadataStore.write(batch);
  }
}
