package dev.longview.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.cli.command.LongviewCommand;
import dev.longview.cli.output.Terminal;
import dev.longview.common.json.Json;
import dev.longview.engine.Longview;
import dev.longview.readmodel.Revisions;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.config.RuntimeSettings;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.Progress;
import dev.longview.service.coverage.Gap;
import dev.longview.service.coverage.OpenLoss;
import dev.longview.service.coverage.OpenLosses;
import dev.longview.service.ingest.Loader;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.metadata.DataLoss;
import dev.longview.storage.metadata.Days;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.streams.policy.ClockGuard;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * A real embedded history in a directory, which stays open across commands as it does in the
 * service. Starting one takes seconds, so a test class shares one.
 */
public final class TestHistory implements AutoCloseable {
  /** The exit status, standard output and standard error of a command. */
  public record Result(int status, String out, String err) {
    public JsonNode parseJson() {
      return Json.read(out, JsonNode.class);
    }

    /**
     * Asserts that the exit status is {@code expectedStatus}. The failure message includes the
     * standard error.
     */
    public Result expectStatus(int expectedStatus) {
      assertThat(status).as("exit status, after:%n%s", err).isEqualTo(expectedStatus);
      return this;
    }
  }

  private final Path directory;
  private volatile Duration clockOffset = Duration.ZERO;
  private HistoryRuntime runtime;

  /**
   * Opens the history in the {@code longview-data} subdirectory of {@code directory}, which is the
   * working directory of the commands.
   */
  public TestHistory(Path directory, String yaml) {
    this.directory = directory;
    runtime = openRuntime(yaml);
  }

  public Longview getLongview() {
    return new Longview(runtime);
  }

  /** Returns the days of each gap that {@code status} reports for {@code table}. */
  public List<Days> listGaps(String table) {
    return getLongview().getStatusService().getStatus().value().getTable(table).gaps().stream()
        .map(Gap::days)
        .toList();
  }

  /** Returns the cause of each recorded loss of {@code table} that still leaves a gap. */
  public List<DataLoss.Cause> listOpenLossCauses(String table) {
    return OpenLosses.find(
            runtime.getReadModel().getMetadataStore(),
            runtime.getSettings().zone(),
            runtime.getClock().instant())
        .stream()
        .map(OpenLoss::loss)
        .filter(loss -> loss.table().equals(table))
        .map(DataLoss::cause)
        .toList();
  }

  public HistoryRuntime getRuntime() {
    return runtime;
  }

  /**
   * Sets Longview's clock to {@code now}, from which it keeps advancing. The broker uses the system
   * clock.
   */
  public TestHistory setClock(Instant now) {
    clockOffset = Duration.between(Instant.now(), now);
    return this;
  }

  /**
   * Confirms the clock as {@code purge --confirm} does, but runs no write operation and commits no
   * version.
   */
  public TestHistory confirmClock() {
    ClockGuard.recordConfirmation(
        runtime.getKafkaRuntime().getMetadataStore(),
        runtime.getSettings().zone(),
        runtime.getClock().instant());
    return this;
  }

  /**
   * Closes the runtime, and reopens the same data directory with the configuration {@code yaml}.
   */
  public void restart(String yaml) {
    runtime.close();
    runtime = openRuntime(yaml);
  }

  public Result run(String... arguments) {
    return runWithInput(new byte[0], arguments);
  }

  public Result runWithInput(byte[] input, String... arguments) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    Terminal terminal =
        new Terminal(
            new ByteArrayInputStream(input),
            new PrintStream(out, false, UTF_8),
            new PrintStream(err, true, UTF_8),
            directory,
            Map.of(),
            false,
            "tester");
    int status = LongviewCommand.execute(terminal, runtime, arguments);
    return new Result(status, out.toString(UTF_8), err.toString(UTF_8));
  }

  /** Creates an empty row of {@code table}, to be populated and passed to {@link #load}. */
  public Row createRow(String table) {
    return new Row(runtime.getSettings().getTable(table).definition().toPlaintext());
  }

  public WriteOperation load(List<Row> rows) {
    return new Loader(runtime, Progress.NONE)
        .run(
            "load",
            loadWriter -> {
              loadWriter.addSource(new WriteOperation.Source("test", null, List.of()));
              rows.forEach(loadWriter::accept);
            });
  }

  /** Returns the current rows of {@code table} from the read model, without their null columns. */
  public List<Map<String, Object>> queryRows(String table) {
    List<Map<String, Object>> rows = new ArrayList<>();
    TableDefinition definition = runtime.getSettings().getTable(table).definition();
    runtime
        .getReadModel()
        .read(model ->
            model.forEachRevision(
                definition, Revisions.CURRENT, "true", r -> rows.add(r.row().toMap())));
    return rows;
  }

  /** Returns the end offset of every partition of the history topics. */
  public Map<TopicPartition, Long> getHistoryEndOffsets() {
    KafkaClients kafkaClients = runtime.getKafkaRuntime().getKafkaClients();
    List<String> topics =
        runtime.getKafkaRuntime().getMetadataStore().getAll(MetadataTypes.TABLE).stream()
            .map(t -> kafkaClients.getTopics().getHistoryTopic(t.getName()))
            .toList();
    return kafkaClients.fetchEndOffsets(kafkaClients.listPartitions(topics));
  }

  private HistoryRuntime openRuntime(String yaml) {
    return new HistoryRuntime(
        directory.resolve("longview-data"),
        RuntimeSettings.parse(yaml),
        () -> Instant.now().plus(clockOffset),
        message -> {});
  }

  @Override
  public void close() {
    runtime.close();
  }
}
