package dev.longview.benchmarks.commands;

import dev.longview.benchmarks.harness.BenchmarkContext;
import dev.longview.benchmarks.harness.ChildProcess;
import dev.longview.benchmarks.harness.Sample;
import dev.longview.benchmarks.workload.CsvVariant;
import dev.longview.benchmarks.workload.Tables;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.TableDefinition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Loads with COPY into a temporary table, then INSERT … ON CONFLICT, using one concurrent session
 * per file.
 */
final class PostgresStore implements Store {
  private final PostgresServer server;

  PostgresStore(BenchmarkContext context, List<TableDefinition> inputs) throws Exception {
    server = new PostgresServer(context);
    server
        .startSession(
            Tables.listOutputTables(inputs).stream().map(PostgresStore::formatCreateTable).toList())
        .awaitExit();
  }

  PostgresServer getServer() {
    return server;
  }

  ChildProcess startSession(String... statements) throws IOException {
    return server.startSession(List.of(statements));
  }

  @Override
  public Sample load(CsvVariant.Extract extract) throws IOException, InterruptedException {
    long startNanos = System.nanoTime();
    List<ChildProcess> sessions = new ArrayList<>();
    for (TableDefinition input : extract.tables()) {
      List<String> statements = new ArrayList<>();
      statements.add("BEGIN");
      statements.add(
          "CREATE TEMPORARY TABLE staged ("
              + PortableSql.formatColumnDefinitions(input.listVisibleColumns())
              + ")");
      statements.add(
          "\\copy staged FROM '" + extract.resolveFile(input) + "' (FORMAT csv, HEADER)");
      Tables.listOutputTables(input).forEach(table -> statements.add(formatUpsert(table)));
      statements.add("COMMIT");
      sessions.add(server.startSession(statements));
    }
    for (ChildProcess session : sessions) {
      session.awaitExit();
    }
    return Sample.since(startNanos);
  }

  private static String formatCreateTable(TableDefinition table) {
    return "CREATE TABLE %s (%s, PRIMARY KEY (%s))"
        .formatted(
            table.name(),
            PortableSql.formatColumnDefinitions(table.listExternalColumns()),
            PortableSql.formatPrimaryKey(table));
  }

  /**
   * The incoming row wins if its date sorts first by the merge rule, or if the date is equal, the
   * row differs and it sets no stored column to null.
   */
  private static String formatUpsert(TableDefinition table) {
    List<String> nonKeyColumns =
        table.listExternalColumns().stream()
            .map(Column::name)
            .filter(name -> !table.primaryKey().contains(name))
            .toList();
    String clearsColumnCondition =
        PortableSql.streamOptionalColumnNames(table)
            .map(name -> "(excluded.%1$s IS NULL AND kept.%1$s IS NOT NULL)".formatted(name))
            .collect(Collectors.joining(" OR "));
    return """
    INSERT INTO %1$s AS kept %2$s
    ON CONFLICT (%3$s) DO UPDATE SET %4$s
    WHERE excluded.%5$s %6$s kept.%5$s
      OR (excluded.%5$s = kept.%5$s AND excluded IS DISTINCT FROM kept AND NOT (%7$s))
    """
        .formatted(
            table.name(),
            PortableSql.formatDeduplicationQuery(table),
            PortableSql.formatPrimaryKey(table),
            PortableSql.joinWithCommas(nonKeyColumns, name -> name + " = excluded." + name),
            table.mergeRule().by(),
            table.mergeRule().descending() ? ">" : "<",
            clearsColumnCondition);
  }

  @Override
  public List<String> query(String sql) throws IOException, InterruptedException {
    return startSession(sql).awaitOutput();
  }

  @Override
  public String formatHexConversion(String digits) {
    return "('x' || " + digits + ")::bit(32)::bigint";
  }

  @Override
  public void close() throws IOException, InterruptedException {
    server.close();
  }
}
