package dev.longview.service.query.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.utils.Utils;

/**
 * Runs a {@link QueryWorker} in a child process, and kills it at its memory limit or its deadline.
 * DuckDB's own limit does not cover the values of expressions, and an interrupt does not stop a
 * function that is allocating them. Closing deletes the process's directory.
 */
final class QueryProcess implements AutoCloseable {
  private static final long MAX_RESIDENT_BYTES = 2L << 30;
  private static final Semaphore PROCESS_PERMITS = new Semaphore(2, true);

  /** The exit statuses after ExitOnOutOfMemoryError, and after SIGKILL. */
  private static final List<Integer> OUT_OF_MEMORY_STATUSES = List.of(3, 128 + 9);

  private final Path directory;
  private final QueryLimits limits;

  QueryProcess(Path directory, QueryLimits limits) {
    this.directory = directory;
    this.limits = limits;
    try {
      Files.createDirectories(directory);
    } catch (IOException e) {
      throw new LongviewException("Can't create " + directory + ": " + e, e);
    }
  }

  Path resolveFile(String name) {
    return directory.resolve(name);
  }

  /** Returns the response, once the process has exited. */
  <T> T sendRequest(QueryWorker.Request request, Class<T> responseType) {
    Object response = limits.runWithPermits(PROCESS_PERMITS, 1, () -> exchangeWithWorker(request));
    if (response instanceof QueryWorker.Failure(String message, boolean invalidInput)) {
      throw invalidInput ? new InvalidInputException(message) : new LongviewException(message);
    }
    return responseType.cast(response);
  }

  private Object exchangeWithWorker(QueryWorker.Request request) {
    try {
      try (ObjectOutputStream output = RowSpool.openOutput(resolveFile(QueryWorker.REQUEST_FILE))) {
        output.writeObject(request);
      }
      runWorker();
      try (ObjectInputStream input = RowSpool.openInput(resolveFile(QueryWorker.RESPONSE_FILE))) {
        return input.readObject();
      }
    } catch (IOException | ClassNotFoundException e) {
      throw new LongviewException("Can't run the query's process: " + e, e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new LongviewException("Interrupted while waiting for the query's process.", e);
    }
  }

  private void runWorker() throws IOException, InterruptedException {
    Path log = resolveFile("log");
    Process process =
        new ProcessBuilder(buildCommand())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try (MemoryWatchdog _ =
        new MemoryWatchdog(
            () -> ResidentMemory.readBytes(process.toHandle()) > MAX_RESIDENT_BYTES,
            process::destroyForcibly)) {
      if (!process.waitFor(limits.getRemainingMillis(), TimeUnit.MILLISECONDS)) {
        throw limits.createTimeoutError();
      }
    } finally {
      process.destroyForcibly().onExit().join();
    }
    if (OUT_OF_MEMORY_STATUSES.contains(process.exitValue())) {
      throw QueryLimits.createMemoryError();
    }
    if (process.exitValue() != 0) {
      try (InputStream messages = Files.newInputStream(log)) {
        throw new LongviewException(
            "The query's process failed with exit status %d: %s"
                .formatted(process.exitValue(), new String(messages.readNBytes(300), UTF_8)));
      }
    }
  }

  private List<String> buildCommand() {
    return List.of(
        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
        "-Xmx768m",
        "-XX:+UseSerialGC",
        "-XX:TieredStopAtLevel=1",
        "-XX:-UsePerfData",
        "-XX:+ExitOnOutOfMemoryError",
        "-XX:-CreateCoredumpOnCrash",
        "-XX:ErrorFile=" + resolveFile("crash"),
        "--enable-native-access=ALL-UNNAMED",
        // Without the launcher's cache, the driver extracts its native library here, and a killed
        // process doesn't delete it.
        "-Djava.io.tmpdir=" + directory,
        "-Djava.library.path=" + System.getProperty("java.library.path"),
        "-cp",
        System.getProperty("java.class.path"),
        QueryWorker.class.getName(),
        directory.toString());
  }

  @Override
  public void close() {
    try {
      Utils.delete(directory.toFile());
    } catch (IOException e) {
      throw new LongviewException("Can't delete " + directory + ": " + e, e);
    }
  }
}
