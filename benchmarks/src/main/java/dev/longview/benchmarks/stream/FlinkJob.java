package dev.longview.benchmarks.stream;

import static java.util.Objects.requireNonNull;

import dev.longview.benchmarks.harness.BenchmarkContext;
import dev.longview.benchmarks.harness.ChildProcess;
import dev.longview.benchmarks.workload.Tables;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.TableDefinition;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Longview's deduplication implemented in Flink SQL, with RocksDB state and exactly-once delivery.
 */
final class FlinkJob {
  private FlinkJob() {}

  static ChildProcess start(
      BenchmarkContext context, BenchmarkEnvironment environment, int parallelism)
      throws IOException {
    List<String> script = new ArrayList<>();
    for (TableDefinition input : environment.getInputs()) {
      script.add(formatSourceTable(environment, input));
      for (TableDefinition table : Tables.listOutputTables(input)) {
        script.add(formatSinkTable(environment, table));
        script.add(formatInsert(input, table));
      }
    }
    return context.startJvmInModule(
        "benchmarks/flink",
        "dev.longview.benchmarks.flink.FlinkScript",
        List.of(
            Files.write(environment.resolvePath("job.sql"), script).toString(),
            "parallelism.default=" + parallelism,
            "pipeline.object-reuse=true",
            "state.backend.type=rocksdb",
            "state.backend.rocksdb.use-bloom-filter=true",
            "state.backend.rocksdb.compression.per.level=LZ4_COMPRESSION",
            "state.backend.rocksdb.options-factory=dev.longview.benchmarks.flink.MemtableFilters",
            // Keys are hashed, so each levelled compaction would rewrite a whole level.
            "state.backend.rocksdb.compaction.style=UNIVERSAL",
            "state.backend.rocksdb.localdir=" + environment.resolvePath("rocksdb"),
            "taskmanager.memory.managed.size=512m",
            "execution.checkpointing.mode=EXACTLY_ONCE",
            // Each checkpoint flushes every memtable. A longer interval would delay the last
            // commit.
            "execution.checkpointing.interval=5s",
            "execution.checkpointing.min-pause=2s",
            "execution.checkpointing.incremental=true",
            "execution.checkpointing.dir=" + environment.getStateDirectory().toUri(),
            "execution.checkpointing.externalized-checkpoint-retention=RETAIN_ON_CANCELLATION",
            // The sink's primary key equals the PARTITION BY key of the ranking, so its rows cannot
            // arrive out of order.
            "table.exec.sink.upsert-materialize=NONE",
            "restart-strategy.type=none",
            "rest.address=127.0.0.1",
            "rest.bind-address=127.0.0.1",
            "jobmanager.bind-host=127.0.0.1",
            "taskmanager.bind-host=127.0.0.1"));
  }

  private static String formatSourceTable(BenchmarkEnvironment environment, TableDefinition table) {
    Map<String, Object> options = createClientOptions(environment, PeerClientConfig.CONSUMER);
    options.put("connector", "kafka");
    options.put("topic", BenchmarkEnvironment.TOPICS.getInputTopic(table.name()));
    options.put("format", "avro");
    options.put("scan.startup.mode", "earliest-offset");
    options.put("properties.group.id", BenchmarkEnvironment.TOPICS.getApplicationId());
    options.put("properties.isolation.level", "read_committed");
    return formatCreateTable(
        "input_" + table.name(),
        joinWithCommas(table.listVisibleColumns(), FlinkJob::formatColumnDefinition),
        options);
  }

  private static String formatSinkTable(BenchmarkEnvironment environment, TableDefinition table) {
    Map<String, Object> options = createClientOptions(environment, PeerClientConfig.PRODUCER);
    options.put("connector", "upsert-kafka");
    options.put("topic", BenchmarkEnvironment.TOPICS.getHistoryTopic(table.name()));
    options.put("key.format", "avro");
    options.put("value.format", "avro");
    options.put("sink.delivery-guarantee", "exactly-once");
    options.put("sink.transactional-id-prefix", table.name());
    options.put("properties.transaction.timeout.ms", 600_000);
    String primaryKeyClause =
        ", PRIMARY KEY ("
            + joinWithCommas(table.primaryKey(), FlinkJob::quoteIdentifier)
            + ") NOT ENFORCED";
    return formatCreateTable(
        "history_" + table.name(),
        joinWithCommas(table.listExternalColumns(), FlinkJob::formatColumnDefinition)
            + primaryKeyClause,
        options);
  }

  /** Among rows with the same date, the row with fewer null columns wins. */
  private static String formatInsert(TableDefinition input, TableDefinition table) {
    String nullCountExpression =
        table.listVisibleColumns().stream()
            .filter(column -> !column.required())
            .map(column -> "IF(" + quoteIdentifier(column.name()) + " IS NULL, 1, 0)")
            .collect(Collectors.joining(" + "));
    String selectList =
        joinWithCommas(
            table.listExternalColumns(),
            column ->
                (column.isVisible() ? "" : "COALESCE(SUBSTRING(SHA256(`URL`), 1, 32), '') AS ")
                    + quoteIdentifier(column.name()));
    return ("INSERT INTO history_%s SELECT %s FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY %s"
            + " ORDER BY %s %s, blanks) AS place FROM (SELECT %s, %s AS blanks FROM input_%s)) WHERE place = 1")
        .formatted(
            table.name(),
            joinWithCommas(table.listExternalColumns(), column -> quoteIdentifier(column.name())),
            joinWithCommas(table.primaryKey(), FlinkJob::quoteIdentifier),
            quoteIdentifier(requireNonNull(table.mergeRule().by())),
            table.mergeRule().descending() ? "DESC" : "ASC",
            selectList,
            nullCountExpression,
            input.name());
  }

  private static Map<String, Object> createClientOptions(
      BenchmarkEnvironment environment, Map<String, Object> clientConfig) {
    Map<String, Object> options = new TreeMap<>();
    options.put("properties.bootstrap.servers", environment.getBootstrapServers());
    clientConfig.forEach(
        (primaryKeyClause, value) -> options.put("properties." + primaryKeyClause, value));
    return options;
  }

  private static String formatCreateTable(
      String name, String columns, Map<String, Object> options) {
    String withClause =
        joinWithCommas(
            options.entrySet(),
            option -> "'" + option.getKey() + "' = '" + option.getValue() + "'");
    return "CREATE TABLE %s (%s) WITH (%s)".formatted(name, columns, withClause);
  }

  /** Timestamps stay epoch milliseconds, which is all that ordering needs. */
  private static String formatColumnDefinition(Column column) {
    String type =
        switch (column.type()) {
          case LONG, TIMESTAMP -> "BIGINT";
          case STRING, BOOLEAN, DOUBLE, DATE, DECIMAL -> column.type().name();
        };
    return quoteIdentifier(column.name()) + " " + type + (column.required() ? " NOT NULL" : "");
  }

  private static String quoteIdentifier(String name) {
    return "`" + name + "`";
  }

  private static <T> String joinWithCommas(Collection<T> items, Function<T, String> formatter) {
    return items.stream().map(formatter).collect(Collectors.joining(", "));
  }
}
