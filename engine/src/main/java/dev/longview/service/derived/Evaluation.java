package dev.longview.service.derived;

import static java.util.Objects.requireNonNull;

import dev.longview.common.Notice;
import dev.longview.common.errors.DataUnavailableException;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.duckdb.DuckDbInstance;
import dev.longview.readmodel.duckdb.QueryException;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.service.Progress;
import dev.longview.service.output.Format;
import dev.longview.service.output.Output;
import dev.longview.service.query.sql.UserQuery;
import dev.longview.storage.metadata.RefreshState.Lineage;
import dev.longview.streams.control.ControlMessage;
import dev.longview.streams.policy.Cutoffs;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The results of some derived tables' queries, all computed from one snapshot. The results are
 * scratch files of the read model, which exist only while the snapshot is open.
 */
final class Evaluation implements AutoCloseable {
  /** Matches the class of a DuckDB error. The rest of its message may quote a row's values. */
  private static final Pattern ERROR_CLASS = Pattern.compile("[A-Z][A-Za-z ]{0,30}? Error");

  /**
   * The checked result of one query.
   *
   * @param relation SQL for its rows, with the table's visible columns and their stored values
   */
  record Result(DerivedTable table, String relation, long rowCount, Lineage lineage) {}

  private final HistoryRuntime runtime;
  private final Instant now;
  private final Cutoffs cutoffs;
  private final RefreshPlan plan;
  private final boolean evaluatesRefusedTables;
  private final Map<String, Result> results = new LinkedHashMap<>();
  private final Map<String, LongviewException> failures;
  private final Map<String, LongviewException> refusals = new LinkedHashMap<>();
  private final List<Path> scratchFiles = new ArrayList<>();
  private @Nullable Snapshot snapshot;

  private Evaluation(
      HistoryRuntime runtime, Collection<String> tableNames, boolean evaluatesRefusedTables) {
    this.runtime = runtime;
    this.evaluatesRefusedTables = evaluatesRefusedTables;
    KafkaRuntime kafkaRuntime = runtime.getKafkaRuntime();
    kafkaRuntime.reconcileRetention();
    now = runtime.getClock().instant();
    cutoffs = new Cutoffs(kafkaRuntime.getMetadataStore(), runtime.getSettings().zone());
    if (cutoffs.hasAnyPeriod()) {
      // The lineage records that no source has a row before these cutoffs.
      kafkaRuntime.getTopologyClient().sendControlMessage(ControlMessage.createPurge());
    }
    plan = new RefreshPlan(runtime, tableNames, now);
    failures = new LinkedHashMap<>(plan.getFailures());
  }

  /**
   * Evaluates {@code tableNames} and the derived tables that they read. Call it with the writer
   * lock held, once the topology has processed every earlier load.
   *
   * @param evaluatesRefusedTables whether a table that lacks its required coverage has a result too
   */
  static Evaluation run(
      HistoryRuntime runtime,
      Collection<String> tableNames,
      boolean evaluatesRefusedTables,
      Progress progress) {
    Evaluation evaluation = new Evaluation(runtime, tableNames, evaluatesRefusedTables);
    try {
      // A failed statement invalidates its snapshot, so the other tables start again in a new one.
      while (!evaluation.evaluateTables(progress)) {
        evaluation.close();
      }
      return evaluation;
    } catch (RuntimeException e) {
      evaluation.close();
      throw e;
    }
  }

  Instant getTime() {
    return now;
  }

  Snapshot getSnapshot() {
    return requireNonNull(snapshot);
  }

  /** Returns the results by table name, each after those of the tables that it reads. */
  Map<String, Result> getResults() {
    return results;
  }

  /** Returns why each table can't be refreshed. Missing coverage is a DataUnavailableException. */
  Map<String, LongviewException> getProblems() {
    Map<String, LongviewException> problems = new LinkedHashMap<>(refusals);
    problems.putAll(failures);
    return problems;
  }

  /** Returns the path for a file that {@link #close} deletes. */
  Path createScratchFile() {
    scratchFiles.add(getSnapshot().createScratchPath());
    return scratchFiles.getLast();
  }

  /** Writes the rows of {@code query} to a scratch file, and returns SQL that reads them. */
  String storeRows(String query) {
    Path file = createScratchFile();
    getSnapshot().writeParquet(query, file);
    return buildScan(file);
  }

  /** Returns false, after recording the failure, if a statement has failed. */
  private boolean evaluateTables(Progress progress) {
    results.clear();
    refusals.clear();
    snapshot = runtime.getReadModel().openSnapshot();
    List<DerivedTable> tables = plan.listTables();
    DerivedQueries queries =
        new DerivedQueries(
            runtime,
            snapshot,
            now,
            tables.stream().map(DerivedTable::definition).toList(),
            Revisions.CURRENT);
    for (DerivedTable table : tables) {
      inheritProblem(table, failures);
      inheritProblem(table, refusals);
      if (failures.containsKey(table.getName())) {
        continue;
      }
      progress.update("Computing " + table.getName(), results.size(), tables.size());
      try {
        evaluateTable(table, queries);
      } catch (LongviewException e) {
        failures.put(table.getName(), e);
        return false;
      }
    }
    return true;
  }

  private static void inheritProblem(DerivedTable table, Map<String, LongviewException> problems) {
    for (String dependency : table.dependencies()) {
      LongviewException problem = problems.get(dependency);
      if (problem != null) {
        problems.putIfAbsent(
            table.getName(), RefreshPlan.createDependentFailure(dependency, problem));
      }
    }
  }

  private void evaluateTable(DerivedTable table, DerivedQueries queries) {
    Set<Notice> warnings = new LinkedHashSet<>(plan.getWarnings(table));
    try {
      warnings.addAll(new SourceTables(getSnapshot(), table, now).checkCoverage(queries));
    } catch (DataUnavailableException e) {
      refusals.putIfAbsent(table.getName(), e);
    }
    if (refusals.containsKey(table.getName()) && !evaluatesRefusedTables) {
      return;
    }
    String relation = storeResult(table, runQuery(table, queries));
    long rowCount = ResultCheck.checkRows(getSnapshot(), table, relation);
    Lineage lineage =
        new Lineage(
            new SourceTables(getSnapshot(), table, now).findFirstRetainedDays(cutoffs),
            table.listColumnNames(),
            List.copyOf(warnings));
    results.put(table.getName(), new Result(table, relation, rowCount, lineage));
  }

  /** Returns a Parquet file with the query's result. */
  private Path runQuery(DerivedTable table, DerivedQueries queries) {
    UserQuery query = queries.prepareQuery(table.settings());
    for (String dependency : table.dependencies()) {
      getSnapshot()
          .execute(
              "CREATE OR REPLACE TEMP VIEW %s AS FROM %s"
                  .formatted(
                      Sql.quoteIdentifier(dependency),
                      requireNonNull(results.get(dependency)).relation()));
    }
    Path file = createScratchFile();
    try {
      query.writeTo(
          Output.to(file, Format.PARQUET, getSnapshot().getZone(), Output.FormulaEscaping.EXACT));
    } catch (InvalidInputException e) {
      Matcher errorClass = ERROR_CLASS.matcher(String.valueOf(e.getMessage()));
      throw new InvalidInputException(
          "The query failed%s. Run it with `longview sql` for the message, which may quote a row."
              .formatted(errorClass.find() ? " (" + errorClass.group() + ")" : ""));
    }
    return file;
  }

  /** Converts the query's result to the stored types, and returns SQL for the converted rows. */
  private String storeResult(DerivedTable table, Path queryResult) {
    StringJoiner aliases = new StringJoiner(", ");
    StringJoiner values = new StringJoiner(", ");
    int index = 0;
    for (ResultColumn column : table.resultColumns()) {
      String alias = "_" + index++;
      aliases.add(alias);
      values.add(column.buildConversion(alias) + " AS " + Sql.quoteIdentifier(column.name()));
    }
    try {
      return storeRows(
          "SELECT %s FROM %s AS result(%s)".formatted(values, buildScan(queryResult), aliases));
    } catch (QueryException e) {
      if (!e.getReason().matches("(?s)(Invalid Input|Conversion|Out of Range) Error.*")) {
        throw e;
      }
      throw new InvalidInputException(
          "The result has an infinite or out-of-range time, or a HUGEINT of 2^53 or more. Filter out such times, and cast such a number to DECIMAL(38, 0).");
    }
  }

  private static String buildScan(Path file) {
    // DuckDB interprets the path as a glob pattern, so escape the wildcards.
    return "read_parquet(%s, hive_partitioning = false)"
        .formatted(Sql.quoteLiteral(file.toString().replaceAll("[*?\\[]", "[$0]")));
  }

  /** Deletes the scratch files and closes the snapshot. A second call does nothing. */
  @Override
  public void close() {
    scratchFiles.forEach(DuckDbInstance::deleteRecursively);
    scratchFiles.clear();
    if (snapshot != null) {
      snapshot.close();
      snapshot = null;
    }
  }
}
