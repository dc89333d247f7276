package dev.longview.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.embedded.Ports;
import dev.longview.runtime.DataDirectory;
import dev.longview.storage.kafka.KafkaClients;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PrimitiveIterator;
import java.util.Properties;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.metadata.storage.Formatter;

/**
 * Three broker processes on loopback, whose controller runs in the current process. Each instance
 * has its own listener on each broker, so that a proxy can partition a single instance.
 */
final class Brokers implements AutoCloseable {
  static final int BROKER_COUNT = 3;

  private static final int CONTROLLER_NODE_ID = BROKER_COUNT;

  /**
   * The listeners, one per type of client. Every listener except {@code HARNESS} is reached through
   * a proxy.
   */
  enum Listener {
    HARNESS,
    INSTANCE_A,
    INSTANCE_B,
    REPLICATION,
    /** The controller's only listener, which has a proxy for each broker. */
    CONTROLLER
  }

  private final Path directory;
  private final String clusterId = Uuid.randomUuid().toString();
  private final Map<Listener, List<Integer>> ports = new EnumMap<>(Listener.class);
  private final Map<Listener, List<TcpProxy>> proxiesByListener = new EnumMap<>(Listener.class);
  private final int controllerPort;
  private final Jvm[] processes = new Jvm[BROKER_COUNT];
  private final KafkaRaftServer controller;
  private final KafkaClients kafkaClients;

  Brokers(Path directory) throws Exception {
    this.directory = directory;
    // Ports are below the ephemeral range, so that no outgoing connection takes a stopped broker's
    // port.
    PrimitiveIterator.OfInt freePorts =
        new Random()
            .ints(10_000, 32_000)
            .distinct()
            .filter(port -> Ports.findFreePreferring(port) == port)
            .iterator();
    controllerPort = freePorts.nextInt();
    for (Listener listener : Listener.values()) {
      ports.put(
          listener,
          IntStream.range(0, BROKER_COUNT)
              .mapToObj(_ -> listener == Listener.CONTROLLER ? controllerPort : freePorts.nextInt())
              .toList());
      if (listener != Listener.HARNESS) {
        proxiesByListener.put(listener, ports.get(listener).stream().map(TcpProxy::new).toList());
      }
    }
    controller = startNode(writeSettingsFile(CONTROLLER_NODE_ID));
    kafkaClients = createClients().openKafkaClients();
  }

  /** Runs the node configured by the properties file {@code arguments[0]}. */
  public static void main(String[] arguments) throws Exception {
    startNode(Path.of(arguments[0])).awaitShutdown();
  }

  String getBootstrapServers(Listener listener) {
    return IntStream.range(0, BROKER_COUNT)
        .mapToObj(node -> getAdvertisedAddress(listener, node))
        .collect(Collectors.joining(","));
  }

  FaultClients createClients() {
    return new FaultClients(Map.of("bootstrap.servers", getBootstrapServers(Listener.HARNESS)));
  }

  /** Returns the listener's proxies, indexed by broker. */
  List<TcpProxy> getProxies(Listener listener) {
    return proxiesByListener.get(listener);
  }

  Path getLogDirectory(int node) {
    return directory.resolve("node-" + node);
  }

  void killBroker(int node) throws IOException {
    assertThat(processes[node].kill()).as("the broker was running before the kill").isTrue();
  }

  void startStoppedBrokers() throws IOException {
    for (int node = 0; node < BROKER_COUNT; node++) {
      if (processes[node] == null || !processes[node].isAlive()) {
        processes[node] =
            new Jvm(
                directory,
                "broker-" + node,
                Brokers.class,
                List.of(writeSettingsFile(node).toString()));
      }
    }
  }

  /**
   * Starts a broker whose log files have been damaged, and waits until it is in sync. Kafka halts
   * on some damage, such as an invalid transaction index. The broker then starts with an empty log
   * directory, as it would after an operator's intervention.
   *
   * @return whether the broker started on its damaged files
   */
  boolean recoverDamagedBroker(int node) throws IOException {
    Jvm.waitUntil("broker " + node + " in sync", () -> !processes[node].isAlive() || isInSync());
    if (processes[node].isAlive()) {
      return true;
    }
    DataDirectory.deleteTree(getLogDirectory(node));
    startStoppedBrokers();
    return false;
  }

  /**
   * Waits until every partition has all replicas in sync, so that the next broker fault is the only
   * one in effect.
   */
  void awaitInSync() {
    Jvm.waitUntil("three brokers in sync", this::isInSync);
  }

  private boolean isInSync() throws InterruptedException {
    try {
      Admin admin = kafkaClients.getAdmin();
      Set<String> topics =
          admin.listTopics(new ListTopicsOptions().listInternal(true)).names().get();
      return admin.describeCluster().nodes().get().size() == BROKER_COUNT
          && admin.describeTopics(topics).allTopicNames().get().values().stream()
              .flatMap(topic -> topic.partitions().stream())
              .allMatch(partition -> partition.isr().size() == BROKER_COUNT);
    } catch (ExecutionException e) {
      return false;
    }
  }

  /**
   * Makes broker {@code node} the leader of {@code partition}, so that clients read its replica.
   */
  void moveLeadership(TopicPartition partition, int node) {
    List<Integer> replicas = List.of(node, (node + 1) % BROKER_COUNT, (node + 2) % BROKER_COUNT);
    Admin admin = kafkaClients.getAdmin();
    Jvm.waitUntil(
        "broker %d to lead %s".formatted(node, partition),
        () -> {
          try {
            admin
                .alterPartitionReassignments(
                    Map.of(partition, Optional.of(new NewPartitionReassignment(replicas))))
                .all()
                .get();
            admin.electLeaders(ElectionType.PREFERRED, Set.of(partition)).partitions().get();
            Node leader =
                admin
                    .describeTopics(List.of(partition.topic()))
                    .allTopicNames()
                    .get()
                    .get(partition.topic())
                    .partitions()
                    .get(partition.partition())
                    .leader();
            return leader != null && leader.id() == node;
          } catch (ExecutionException e) {
            return false;
          }
        });
  }

  private String getAdvertisedAddress(Listener listener, int node) {
    return "127.0.0.1:"
        + (listener == Listener.HARNESS
            ? ports.get(listener).get(node)
            : getProxies(listener).get(node).getPort());
  }

  private String formatRoleSettings(int node) {
    if (node == CONTROLLER_NODE_ID) {
      return """
      process.roles=controller
      listeners=CONTROLLER://127.0.0.1:%2$d
      controller.quorum.voters=%1$d@127.0.0.1:%2$d
      """
          .formatted(CONTROLLER_NODE_ID, controllerPort);
    }
    Set<Listener> listeners = EnumSet.complementOf(EnumSet.of(Listener.CONTROLLER));
    return """
    process.roles=broker
    listeners=%s
    advertised.listeners=%s
    listener.security.protocol.map=%s
    inter.broker.listener.name=REPLICATION
    controller.quorum.voters=%d@%s
    """
        .formatted(
            listeners.stream()
                .map(name -> name + "://127.0.0.1:" + ports.get(name).get(node))
                .collect(Collectors.joining(",")),
            listeners.stream()
                .map(name -> name + "://" + getAdvertisedAddress(name, node))
                .collect(Collectors.joining(",")),
            Stream.of(Listener.values())
                .map(name -> name + ":PLAINTEXT")
                .collect(Collectors.joining(",")),
            CONTROLLER_NODE_ID,
            getAdvertisedAddress(Listener.CONTROLLER, node));
  }

  private Path writeSettingsFile(int node) throws IOException {
    return Files.writeString(
        directory.resolve("node-" + node + ".properties"),
        """
        %s
        node.id=%d
        cluster.id=%s
        log.dirs=%s
        controller.listener.names=CONTROLLER
        auto.create.topics.enable=false
        default.replication.factor=3
        min.insync.replicas=2
        offsets.topic.num.partitions=1
        transaction.state.log.num.partitions=1
        group.initial.rebalance.delay.ms=0
        broker.heartbeat.interval.ms=500
        broker.session.timeout.ms=4000
        replica.lag.time.max.ms=4000
        replica.fetch.backoff.ms=200
        transaction.abort.timed.out.transaction.cleanup.interval.ms=1000
        num.network.threads=1
        num.io.threads=4
        log.cleaner.dedupe.buffer.size=8000000
        log.index.size.max.bytes=100000
        metric.reporters=
        """
            .formatted(formatRoleSettings(node), node, clusterId, getLogDirectory(node)));
  }

  private static KafkaRaftServer startNode(Path file) throws Exception {
    Properties settings = Utils.loadProps(file.toString());
    String logDirectory = settings.getProperty("log.dirs");
    new Formatter()
        .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8))
        .setIgnoreFormatted(true)
        .setNodeId(Integer.parseInt(settings.getProperty("node.id")))
        .setClusterId(settings.getProperty("cluster.id"))
        .setControllerListenerName("CONTROLLER")
        .addDirectory(logDirectory)
        .setMetadataLogDirectory(logDirectory)
        .run();
    KafkaRaftServer server =
        new KafkaRaftServer(KafkaConfig.fromProps(settings, false), Time.SYSTEM);
    server.startup();
    return server;
  }

  @Override
  public void close() throws IOException {
    kafkaClients.getAdmin().close(Duration.ZERO);
    for (Jvm process : processes) {
      if (process != null) {
        process.close();
      }
    }
    controller.shutdown();
    for (List<TcpProxy> proxies : proxiesByListener.values()) {
      for (TcpProxy proxy : proxies) {
        proxy.close();
      }
    }
  }
}
