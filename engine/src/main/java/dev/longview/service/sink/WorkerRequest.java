package dev.longview.service.sink;

import dev.longview.common.errors.InvalidInputException;
import java.nio.file.Path;
import java.util.List;

/**
 * The options of a local Kafka Connect worker.
 *
 * @param installationDirectory Longview's installation, which contains the worker and its plugins
 * @param tableNames the tables to copy; empty for all, or for none if {@code target} has no URL
 * @param port the port of the worker's API, on loopback
 */
public record WorkerRequest(
    Path installationDirectory, SinkTarget target, List<String> tableNames, int port) {
  public static final int DEFAULT_PORT = 8083;
  private static final int MAX_PORT = 65_535;

  public WorkerRequest {
    if (port < 1 || port > MAX_PORT) {
      throw new InvalidInputException("--port must be from 1 to " + MAX_PORT + ".");
    }
    if (!tableNames.isEmpty() && target.url() == null) {
      throw new InvalidInputException("Name the database to copy to with --database.");
    }
    tableNames = List.copyOf(tableNames);
  }

  /** Returns a request for every table, on the default port. */
  public static WorkerRequest of(Path installationDirectory, SinkTarget target) {
    return new WorkerRequest(installationDirectory, target, List.of(), DEFAULT_PORT);
  }

  public WorkerRequest withTableNames(List<String> newTableNames) {
    return new WorkerRequest(installationDirectory, target, newTableNames, port);
  }

  public WorkerRequest withPort(int newPort) {
    return new WorkerRequest(installationDirectory, target, tableNames, newPort);
  }
}
