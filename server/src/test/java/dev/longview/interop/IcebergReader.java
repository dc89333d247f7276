package dev.longview.interop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.common.json.Json;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A process of {@code interop/iceberg/reader.py}, which reads with pyiceberg or Spark. */
final class IcebergReader implements AutoCloseable {
  /** The programs of {@code interop/iceberg/environment.yml}. */
  static final Path PROGRAM_DIRECTORY =
      Path.of(
          System.getenv()
              .getOrDefault(
                  "LONGVIEW_TEST_ENV",
                  TestEnvironment.PROJECT_ROOT.resolve("interop/iceberg/env").toString()),
          "bin");

  private final Path directory;
  private final Path stderrFile;
  private final Process process;

  IcebergReader(Path directory, String... arguments) throws IOException {
    this.directory = directory;
    Path python = PROGRAM_DIRECTORY.resolve("python");
    if (!Files.isExecutable(python)) {
      TestEnvironment.skipOrFail("pyiceberg is not installed in " + PROGRAM_DIRECTORY.getParent());
    }
    stderrFile = Files.createTempFile(directory, "reader", ".err");
    ProcessBuilder builder =
        new ProcessBuilder(
            python.toString(),
            TestEnvironment.PROJECT_ROOT.resolve("interop/iceberg/reader.py").toString());
    builder.command().addAll(List.of(arguments));
    // Spark 4.1 does not run on Java 25, so it uses the older JDK that is installed with it.
    builder
        .environment()
        .putAll(
            Map.of(
                "AWS_EC2_METADATA_DISABLED",
                "true",
                "SPARK_LOCAL_IP",
                "127.0.0.1",
                "JAVA_HOME",
                PROGRAM_DIRECTORY.resolveSibling("lib/jvm").toString(),
                "PYSPARK_PYTHON",
                python.toString()));
    process = builder.directory(directory.toFile()).redirectError(stderrFile.toFile()).start();
  }

  /**
   * Returns a directory with a file {@code TABLE.parquet} for each of {@code tables}.
   *
   * @param warehouse pyiceberg's catalog properties
   * @param tag empty for the current snapshot
   */
  Path readTables(Map<String, String> warehouse, List<String> tables, String tag)
      throws IOException {
    return sendRequest(Map.of("warehouse", warehouse, "tables", tables, "tag", tag));
  }

  /** Returns a Parquet file with the result of a Spark SQL query. */
  Path runQuery(String query) throws IOException {
    return sendRequest(Map.of("query", query)).resolve("query.parquet");
  }

  /** Returns a directory with a copy of every object of an S3 warehouse. */
  Path downloadFiles(Map<String, String> warehouse) throws IOException {
    return sendRequest(Map.of("warehouse", warehouse));
  }

  private Path sendRequest(Map<String, Object> fields) throws IOException {
    Path outputDirectory = Files.createTempDirectory(directory, "read");
    Map<String, Object> request = new HashMap<>(fields);
    request.put("output_directory", outputDirectory.toString());
    Writer input = process.outputWriter(UTF_8);
    input.write(Json.write(request) + "\n");
    input.flush();
    boolean isAcknowledged =
        CompletableFuture.supplyAsync(
                () -> process.inputReader(UTF_8).lines().anyMatch("ok"::equals))
            .completeOnTimeout(false, TestEnvironment.TIMEOUT.toSeconds(), TimeUnit.SECONDS)
            .join();
    assertThat(isAcknowledged).as("%s", Files.readString(stderrFile)).isTrue();
    return outputDirectory;
  }

  @Override
  public void close() {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly().onExit().join();
  }
}
