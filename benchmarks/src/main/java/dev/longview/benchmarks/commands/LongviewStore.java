package dev.longview.benchmarks.commands;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.benchmarks.harness.BenchmarkContext;
import dev.longview.benchmarks.harness.ChildProcess;
import dev.longview.benchmarks.harness.Sample;
import dev.longview.benchmarks.harness.TempDirectory;
import dev.longview.benchmarks.workload.CsvVariant;
import dev.longview.benchmarks.workload.Tables;
import dev.longview.common.json.Json;
import dev.longview.config.Secrets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** An embedded history, used only through bin/longview. */
final class LongviewStore implements Store {
  /** The timing sample and the JSON output of a command that committed a version. */
  record WriteResult(Sample sample, JsonNode summary) {
    long getCount(String name) {
      return summary.required(name).asLong();
    }
  }

  private final BenchmarkContext context;
  private final TempDirectory directory;
  private final String configuration;
  private final String token = Secrets.generateToken();

  LongviewStore(BenchmarkContext context) throws IOException {
    this(context, Tables.CONFIGURATION);
  }

  LongviewStore(BenchmarkContext context, String configuration) throws IOException {
    this.context = context;
    this.configuration = configuration;
    directory = context.createTempDirectory();
    writeConfiguration("");
  }

  void writeConfiguration(String extraConfiguration) throws IOException {
    String serviceConfiguration =
        "service: {max_result_mb: 65536, tokens: {benchmark: {sha256: \"%s\"}}}\n"
            .formatted(Secrets.computeSha256(token));
    Files.writeString(
        directory.resolve("longview.yaml"),
        configuration + serviceConfiguration + extraConfiguration);
  }

  Path getWorkingDirectory() {
    return directory.path();
  }

  /** Returns the path of {@code name}, such as {@code state}, in the data directory. */
  Path resolveDataPath(String name) {
    return directory.resolve("longview-data").resolve(name);
  }

  ChildProcess startTimedCommand(String... arguments) throws IOException {
    return context.startLongview(directory.path(), true, arguments);
  }

  ChildProcess startTimedCommand(List<String> arguments, String format) throws IOException {
    return startTimedCommand(
        Stream.concat(arguments.stream(), Stream.of("--format", format)).toArray(String[]::new));
  }

  WriteResult runWriteCommand(String... arguments) throws IOException, InterruptedException {
    ChildProcess childProcess = startTimedCommand(List.of(arguments), "json");
    return new WriteResult(
        childProcess.awaitExit(), Json.MAPPER.readTree(childProcess.getStdoutFile().toFile()));
  }

  WriteResult loadWithCounts(CsvVariant.Extract extract) throws IOException, InterruptedException {
    return runWriteCommand("load", extract.directory().toString(), "--range", "all");
  }

  @Override
  public Sample load(CsvVariant.Extract extract) throws IOException, InterruptedException {
    return loadWithCounts(extract).sample();
  }

  ServiceProcess startService() throws Exception {
    return new ServiceProcess(this, token);
  }

  @Override
  public List<String> query(String sql) throws IOException, InterruptedException {
    ChildProcess childProcess =
        context.startLongview(directory.path(), false, "sql", sql, "--format", "csv");
    return childProcess.awaitOutput().stream().skip(1).toList();
  }

  @Override
  public void close() throws IOException {
    directory.close();
  }
}
