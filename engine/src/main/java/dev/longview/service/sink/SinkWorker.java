package dev.longview.service.sink;

import dev.longview.connect.ConnectApi;
import dev.longview.connect.Connector;
import dev.longview.connect.LocalWorker;
import dev.longview.connect.SinkSupervisor;
import java.net.URI;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.function.Consumer;

/** A running local Kafka Connect worker with its sinks. Closing it stops the worker's process. */
public final class SinkWorker implements AutoCloseable {
  private final LocalWorker worker;
  private final ConnectApi api;
  private final List<String> connectorNames;

  private final Path dataDirectory;

  private SinkWorker(LocalWorker worker, List<String> connectorNames, Path dataDirectory) {
    this.dataDirectory = dataDirectory;
    this.worker = worker;
    this.connectorNames = connectorNames;
    api = new ConnectApi(worker.getUrl(), worker.getUserInfo());
  }

  /**
   * Stores the login of {@code worker} in {@code dataDirectory}, and waits until {@code connectors}
   * run on it. A failure closes {@code worker}.
   */
  static SinkWorker startSinks(LocalWorker worker, List<Connector> connectors, Path dataDirectory) {
    try {
      WorkerLogin.store(dataDirectory, worker.getUrl(), worker.getUserInfo());
      SinkWorker started =
          new SinkWorker(worker, connectors.stream().map(Connector::name).toList(), dataDirectory);
      connectors.forEach(started.api::putConnector);
      started.connectorNames.forEach(started.api::awaitRunning);
      started.connectorNames.forEach(
          name -> new SinkRegistration(name, worker.getUrl(), null).store(dataDirectory));
      return started;
    } catch (RuntimeException e) {
      worker.close();
      throw e;
    }
  }

  public URI getUrl() {
    return worker.getUrl();
  }

  /**
   * Blocks until the worker stops, and restarts failed sinks until then.
   *
   * @param messageListener receives a message about each failed sink
   */
  public void superviseSinks(Consumer<String> messageListener) throws InterruptedException {
    worker.supervise(
        new SinkSupervisor(api, connectorNames, messageListener, this::recordFailure)
            ::restartFailedSinks);
  }

  private void recordFailure(String name, String cause) {
    new SinkRegistration(
            name,
            getUrl(),
            new SinkStatus.Failure(Instant.now().truncatedTo(ChronoUnit.SECONDS), cause))
        .store(dataDirectory);
  }

  @Override
  public void close() {
    worker.close();
  }
}
