package dev.longview.server;

import dev.longview.common.errors.LongviewException;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.runtime.StreamsSupervisor;
import dev.longview.server.http.CommandExecutor;
import dev.longview.server.http.Probes;
import dev.longview.server.http.WebServer;
import dev.longview.server.metrics.Health;
import dev.longview.server.metrics.Metrics;
import dev.longview.server.remote.ConfigFile;
import dev.longview.server.remote.ServiceAddress;
import dev.longview.server.remote.ServiceFile;
import dev.longview.server.scheduler.ScheduledTask;
import dev.longview.server.scheduler.TaskRunner;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** One instance of the service, on a history that its caller opens and closes. */
public final class Service implements AutoCloseable {
  private static final Duration HEALTH_CHECK_INTERVAL = Duration.ofMillis(200);
  private static final Duration TASK_SHUTDOWN_TIMEOUT = Duration.ofSeconds(10);

  private final HistoryRuntime runtime;
  private final Health health;
  private final Metrics metrics;
  private final List<TaskRunner> taskRunners;
  private final ServiceFile serviceFile;
  private final WebServer webServer;

  /** Locks the data directory and starts the web server, while Kafka starts in the background. */
  public Service(
      HistoryRuntime runtime,
      String bindAddress,
      int port,
      ConfigFile config,
      CommandExecutor commandExecutor,
      List<ScheduledTask> tasks)
      throws IOException {
    this.runtime = runtime;
    health = new Health(runtime.getDamageGuard());
    taskRunners = tasks.stream().map(task -> new TaskRunner(runtime, task)).toList();
    runtime.startServing();
    serviceFile = new ServiceFile(runtime.getDataDirectory().getRoot());
    try {
      metrics = new Metrics(runtime, health);
      webServer = new WebServer(runtime, bindAddress, port, commandExecutor, createProbes());
    } catch (RuntimeException e) {
      serviceFile.close();
      throw e;
    }
    try {
      serviceFile.publishAddress(
          new ServiceAddress(webServer.getUrl(), webServer.getOwnerToken(), config));
    } catch (IOException e) {
      close();
      throw e;
    }
  }

  public WebServer getWebServer() {
    return webServer;
  }

  /**
   * Runs the topology and the scheduled tasks until {@code stopRequested} is counted down.
   *
   * @param onReady called once, when the service first becomes ready
   * @throws LongviewException if the liveness check fails, so that the process exits and its
   *     supervisor restarts it
   */
  public void serve(CountDownLatch stopRequested, Runnable onReady) throws InterruptedException {
    KafkaRuntime kafkaRuntime = runtime.getKafkaRuntime();
    StreamsSupervisor streams = kafkaRuntime.getTopologyClient().getStreams();
    streams.enableRetryOnOutage();
    streams.start();
    kafkaRuntime.getIndexer().catchUp();
    metrics.registerKafkaMetrics(kafkaRuntime, taskRunners);
    health.markStarted(kafkaRuntime);
    boolean readyReported = false;
    while (!stopRequested.await(HEALTH_CHECK_INTERVAL.toMillis(), TimeUnit.MILLISECONDS)) {
      Optional<String> livenessFailure = health.findLivenessFailure();
      if (livenessFailure.isPresent()) {
        runtime.getDamageGuard().checkNoDamageRecorded();
        streams.checkHealth();
        throw new LongviewException(
            livenessFailure.get() + ". Nothing committed is lost: start it again.");
      }
      if (!readyReported && health.findReadinessFailure().isEmpty()) {
        readyReported = true;
        taskRunners.forEach(TaskRunner::start);
        onReady.run();
      }
    }
  }

  private Probes createProbes() {
    return new Probes() {
      @Override
      public Optional<String> findLivenessFailure() {
        return health.findLivenessFailure();
      }

      @Override
      public Optional<String> findReadinessFailure() {
        return health.findReadinessFailure();
      }

      @Override
      public String scrapeMetrics() {
        return metrics.scrape();
      }
    };
  }

  /**
   * Waits up to {@code TASK_SHUTDOWN_TIMEOUT} for running tasks. An interrupted load completes when
   * it is run again.
   */
  @Override
  public void close() throws IOException {
    long deadlineNanos = System.nanoTime() + TASK_SHUTDOWN_TIMEOUT.toNanos();
    health.markStopping();
    taskRunners.forEach(TaskRunner::requestStop);
    try (serviceFile) {
      serviceFile.deleteAddress();
      webServer.close();
      for (TaskRunner taskRunner : taskRunners) {
        taskRunner.awaitTermination(deadlineNanos);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
