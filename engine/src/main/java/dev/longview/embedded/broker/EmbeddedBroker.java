package dev.longview.embedded.broker;

import static dev.longview.config.KafkaSettings.BOOTSTRAP_SERVERS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.longview.common.errors.LongviewException;
import dev.longview.embedded.Credentials;
import dev.longview.embedded.Ports;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import java.util.function.Supplier;
import kafka.server.KafkaConfig;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.internals.Exit;
import org.apache.kafka.metadata.storage.Formatter;
import org.slf4j.LoggerFactory;

/**
 * A real KRaft broker inside this process, on loopback. The broker's classes are not public API, so
 * no other package touches them.
 */
public final class EmbeddedBroker implements AutoCloseable {
  static final String CONTROLLER = "CONTROLLER";

  private final KraftNode server;
  private final Map<String, String> clientSettings;

  private EmbeddedBroker(KraftNode server, Map<String, String> clientSettings) {
    this.server = server;
    this.clientSettings = clientSettings;
  }

  /**
   * Initializes Kafka's {@code ConfigDef} on a background thread. That takes about 0.2 s, which
   * then overlaps the caller's startup.
   */
  public static void preloadConfigDefinition() {
    new Thread(KafkaConfig::configDef, "longview-prepare").start();
  }

  /**
   * Starts a data directory's broker, all of whose listeners require a password.
   *
   * @param logDirectory formatted if it is new
   * @param port where other processes connect, with the {@link Credentials} of {@code
   *     dataDirectory}
   */
  public static EmbeddedBroker startAuthenticated(Path logDirectory, int port, Path dataDirectory) {
    BrokerListeners listeners = new BrokerListeners();
    int controllerPort = Ports.findFreeExcluding(port);
    Map<String, String> overrides =
        listeners.createBrokerSettings(dataDirectory, port, controllerPort);
    KraftNode server = startNode(logDirectory, port, controllerPort, overrides);
    return new EmbeddedBroker(
        server,
        listeners.createInternalClientSettings(server.getBoundPort(BrokerListeners.INTERNAL)));
  }

  /** Like {@link #start(Path, int, Map)}, on any free port. */
  public static EmbeddedBroker start(Path logDirectory) {
    return start(logDirectory, Ports.findFree(), Map.of());
  }

  /**
   * Starts a broker without authentication, unless {@code overrides} configure it. It substitutes
   * for a user's cluster in tests and benchmarks, and must never store a data directory's history.
   */
  public static EmbeddedBroker start(Path logDirectory, int port, Map<String, String> overrides) {
    return new EmbeddedBroker(
        startNode(logDirectory, port, Ports.findFreeExcluding(port), overrides),
        Map.of(BOOTSTRAP_SERVERS, Ports.HOST + ":" + port));
  }

  private static KraftNode startNode(
      Path logDirectory, int port, int controllerPort, Map<String, String> overrides) {
    Properties settings = createBrokerProperties(logDirectory, port, controllerPort);
    settings.putAll(overrides);
    KafkaConfig config = KafkaConfig.fromProps(settings, false);
    if (!Files.exists(logDirectory.resolve("meta.properties"))) {
      formatLogDirectory(logDirectory);
    }
    KraftNode server = new KraftNode(config);
    try {
      server.start();
    } catch (RuntimeException e) {
      server.stop();
      throw new LongviewException("The embedded broker didn't start: " + e.getMessage(), e);
    }
    return server;
  }

  /**
   * Logs {@code advice} before the broker halts the process. A broker that can't write to its disk
   * would otherwise halt silently, because its loggers are disabled.
   */
  public static void installHaltHandler(Supplier<String> advice) {
    Exit.Procedure exitProcedure =
        (status, message) -> {
          LoggerFactory.getLogger(EmbeddedBroker.class)
              .error(
                  "The embedded broker has stopped. Nothing committed is lost. {}", advice.get());
          Runtime.getRuntime().halt(1);
        };
    Exit.setHaltProcedure(exitProcedure);
    Exit.setExitProcedure(exitProcedure);
  }

  /** Returns the connection settings for a client in this process. They may contain a password. */
  public Map<String, String> getClientSettings() {
    return clientSettings;
  }

  public String getBootstrapServers() {
    return requireNonNull(clientSettings.get(BOOTSTRAP_SERVERS));
  }

  private static Properties createBrokerProperties(
      Path logDirectory, int port, int controllerPort) {
    String controllerAddress = Ports.HOST + ":" + controllerPort;
    Properties settings = new Properties();
    settings.put("process.roles", "broker,controller");
    settings.put("node.id", "1");
    settings.put("log.dirs", logDirectory.toAbsolutePath().toString());
    settings.put(
        "listeners",
        "PLAINTEXT://%s:%d,%s://%s".formatted(Ports.HOST, port, CONTROLLER, controllerAddress));
    settings.put("controller.listener.names", CONTROLLER);
    settings.put("controller.quorum.voters", "1@" + controllerAddress);
    settings.put("auto.create.topics.enable", "false");

    // With no replica, only an fsync makes a write durable. Syncing each append also keeps a
    // transaction atomic across a power failure, which one sync at the end of a load would not.
    settings.put("log.flush.interval.messages", "1");
    // Every batch then has an index entry, which the start-up check of the log files compares with
    // the segment. Kafka omits only the first batch that it appends after opening a segment.
    settings.put("log.index.interval.bytes", "0");
    // Never expire committed offsets: weeks may pass between two commands, and Streams must resume
    // from them.
    settings.put("offsets.retention.minutes", Integer.toString(Integer.MAX_VALUE));

    settings.put("offsets.topic.num.partitions", "1");
    settings.put("offsets.topic.replication.factor", "1");
    settings.put("transaction.state.log.num.partitions", "1");
    settings.put("transaction.state.log.replication.factor", "1");
    settings.put("transaction.state.log.min.isr", "1");

    // A single node need not wait for peers at startup, at shutdown or after a crash.
    settings.put("group.initial.rebalance.delay.ms", "0");
    settings.put("group.min.session.timeout.ms", "1000");
    settings.put("broker.heartbeat.interval.ms", "200");
    settings.put("broker.session.timeout.ms", "4000");
    // By default the controller appends and syncs a no-op record twice a second, so that other
    // nodes can measure their lag.
    settings.put("metadata.max.idle.interval.ms", "0");

    // The broker retries a produce request while the previous commit is completing. If it returned
    // the error, the producer would retry in a busy loop.
    settings.put("add.partitions.to.txn.retry.backoff.ms", "10");
    settings.put("add.partitions.to.txn.retry.backoff.max.ms", "2000");

    // Most commands finish in seconds, and pending deletions must complete within that time.
    settings.put("log.initial.task.delay.ms", "0");
    settings.put("log.retention.check.interval.ms", "2000");
    settings.put("log.segment.delete.delay.ms", "1000");
    settings.put("log.cleaner.backoff.ms", "1000");

    settings.put("num.network.threads", "2");
    settings.put("num.io.threads", "4");
    // Recovery threads also open and close the logs, which is I/O-bound.
    settings.put("num.recovery.threads.per.data.dir", "8");
    settings.put("socket.send.buffer.bytes", "-1");
    settings.put("socket.receive.buffer.bytes", "-1");
    settings.put("log.cleaner.dedupe.buffer.size", Integer.toString(32 << 20));
    settings.put("log.index.size.max.bytes", Integer.toString(1 << 20));
    settings.put("metric.reporters", "");
    return settings;
  }

  private static void formatLogDirectory(Path logDirectory) {
    String directory = logDirectory.toAbsolutePath().toString();
    try {
      new Formatter()
          .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8))
          .setNodeId(1)
          .setClusterId(Uuid.randomUuid().toString())
          .setControllerListenerName(CONTROLLER)
          .addDirectory(directory)
          .setMetadataLogDirectory(directory)
          .run();
    } catch (Exception e) {
      throw new LongviewException("Can't prepare " + logDirectory + ": " + e.getMessage(), e);
    }
  }

  @Override
  public void close() {
    server.stop();
  }
}
