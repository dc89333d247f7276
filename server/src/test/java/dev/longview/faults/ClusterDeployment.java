package dev.longview.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.embedded.Ports;
import dev.longview.embedded.registry.RegistryEndpoint;
import dev.longview.faults.Brokers.Listener;
import dev.longview.runtime.DataDirectory;
import dev.longview.schema.registry.LocalSchemaRegistry;
import dev.longview.testing.TestHistory.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/** Two instances of the service on three brokers, with a registry that runs in this process. */
final class ClusterDeployment extends Deployment {
  private static final List<Listener> INSTANCE_LISTENERS =
      List.of(Listener.INSTANCE_A, Listener.INSTANCE_B);

  /**
   * Short timeouts, so that a network partition of a few seconds exceeds them and failover is fast.
   */
  private static final String CLUSTER_SETTINGS =
      """
      topics: {partitions: 2}
      registry: {url: "%s"}
      kafka:
        bootstrap.servers: "%s"
        session.timeout.ms: 6000
        heartbeat.interval.ms: 500
        producer.transaction.timeout.ms: 12000
      """;

  private final Brokers brokers;
  private final LocalSchemaRegistry schemas = new LocalSchemaRegistry();
  private final int registryPort = Ports.findFree();
  private final List<Instance> instances = new ArrayList<>();
  private final LogDamage logDamage = new LogDamage(random, true);
  private final ShuffledCycle<Fault> logFaults = new ShuffledCycle<>(LogDamage.FAULTS, random);
  private final ShuffledCycle<Fault> brokerFaults =
      new ShuffledCycle<>(
          List.of(
              Fault.KILL_BROKER,
              Fault.KILL_BROKER,
              Fault.LOSE_BROKER,
              Fault.PARTITION_BROKERS,
              Fault.PARTITION_BROKERS),
          random);
  private RegistryEndpoint registry = new RegistryEndpoint(schemas, registryPort);
  private int schemaCount;

  ClusterDeployment(Path directory, Random random, Consumer<Fault> faultListener) throws Exception {
    super(directory, random, faultListener);
    brokers = new Brokers(directory);
    for (Listener listener : INSTANCE_LISTENERS) {
      String name = listener.name().toLowerCase(Locale.ROOT);
      Path configFile =
          Files.writeString(
              directory.resolve(name + ".yaml"),
              SETTINGS
                  + CLUSTER_SETTINGS.formatted(
                      registry.getUrl(), brokers.getBootstrapServers(listener)));
      instances.add(new Instance(this, directory.resolve(name), configFile));
    }
  }

  @Override
  void recover() throws IOException {
    brokers.startStoppedBrokers();
    brokers.awaitInSync();
    for (Instance instance : instances) {
      instance.startUnlessRunning();
    }
    for (Instance instance : instances) {
      instance.awaitReady();
    }
  }

  /** At most one broker is faulty at a time, which a replication factor of 3 must tolerate. */
  @Override
  RoundPlan planRound() {
    List<Fault> faults = new ArrayList<>(List.of(brokerFaults.getNext()));
    if (faults.contains(Fault.KILL_BROKER)) {
      // Partitions recover independently, so one damaged file does not mask another.
      Stream.generate(logFaults::getNext).limit(random.nextInt(5)).forEach(faults::add);
    }
    faults.add(random.nextInt(3) == 0 ? Fault.ZOMBIE : Fault.KILL_SERVICE);
    // In one round of four no instance is killed or paused, so that its running tasks are exposed
    // to the other faults.
    if (random.nextInt(4) == 0) {
      faults.removeLast();
    }
    Stream.of(Fault.PARTITION_INSTANCE, Fault.REGISTRY_DOWN, Fault.REVOKE_TASKS, Fault.REVIVE_TASK)
        .filter(fault -> random.nextInt(3) < (fault == Fault.PARTITION_INSTANCE ? 2 : 1))
        .forEach(faults::add);
    return new RoundPlan(faults, 1, false);
  }

  @Override
  void runWithFaults(List<Task> tasks, RoundPlan plan, Callable<?> concurrentFault)
      throws Exception {
    recover();
    Instance targetInstance = chooseRandom(instances);
    int broker = random.nextInt(Brokers.BROKER_COUNT);
    FaultTrigger trigger = new FaultTrigger(brokers.getLogDirectory(broker), random);
    if (plan.includes(Fault.REGISTRY_DOWN)) {
      // Stop the registry before the live events are sent, because instances cache each schema that
      // they fetch.
      registry.close();
      faultListener.accept(Fault.REGISTRY_DOWN);
    }
    CompletableFuture<Void> running = Task.startAll(tasks, () -> chooseRandom(instances));
    // A registry outage blocks the topology, so the trigger's topic may not grow until it ends.
    trigger.await(
        plan.includes(Fault.REGISTRY_DOWN)
            ? running.copy().completeOnTimeout(null, 30, TimeUnit.SECONDS)
            : running);
    Map<Fault, List<TcpProxy>> partitions = partitionNetwork(plan, broker);
    concurrentFault.call();
    injectInstanceFault(plan, targetInstance);
    List<LogDamage.Injection> damagedLogs = injectBrokerFault(plan, broker);
    if (!partitions.isEmpty() || plan.includes(Fault.REGISTRY_DOWN)) {
      // The duration may be shorter or longer than the session, replica lag and transaction
      // timeouts.
      Thread.sleep(random.nextInt(1000, 15_000));
    }
    partitions.forEach((fault, proxies) -> {
      if (proxies.stream().map(TcpProxy::unblock).toList().contains(true)) {
        faultListener.accept(fault);
      }
    });
    if (plan.includes(Fault.REGISTRY_DOWN)) {
      registry = new RegistryEndpoint(schemas, registryPort);
    }
    if (plan.includes(Fault.ZOMBIE)) {
      Instance other = instances.get(1 - instances.indexOf(targetInstance));
      assertActionableError(other.run("purge"));
      targetInstance.getProcess().sendSignal("CONT");
    }
    running.join();
    if (!damagedLogs.isEmpty() && !brokers.recoverDamagedBroker(broker)) {
      log("broker %d halted on its damaged files, and was restarted without them", broker);
    }
    for (LogDamage.Injection injection : damagedLogs) {
      readFromReplica(injection.partitionDirectory(), broker);
    }
  }

  private Map<Fault, List<TcpProxy>> partitionNetwork(RoundPlan plan, int broker) {
    Map<Fault, List<TcpProxy>> partitions = new EnumMap<>(Fault.class);
    if (plan.includes(Fault.PARTITION_INSTANCE)) {
      List<TcpProxy> proxies = brokers.getProxies(chooseRandom(INSTANCE_LISTENERS));
      partitions.put(
          Fault.PARTITION_INSTANCE,
          random.nextInt(3) == 0 ? List.of(chooseRandom(proxies)) : proxies);
    }
    if (plan.includes(Fault.PARTITION_BROKERS)) {
      TcpProxy replication = brokers.getProxies(Listener.REPLICATION).get(broker);
      TcpProxy controller = brokers.getProxies(Listener.CONTROLLER).get(broker);
      partitions.put(
          Fault.PARTITION_BROKERS,
          random.nextBoolean() ? List.of(replication) : List.of(replication, controller));
    }
    partitions.forEach((fault, proxies) -> {
      TcpProxy.Mode mode = random.nextBoolean() ? TcpProxy.Mode.STALL : TcpProxy.Mode.DROP;
      log("%s: %s on %d links", fault, mode, proxies.size());
      proxies.forEach(proxy -> proxy.block(mode));
    });
    return partitions;
  }

  private void injectInstanceFault(RoundPlan plan, Instance targetInstance) throws Exception {
    if (plan.includes(Fault.KILL_SERVICE)) {
      assertThat(targetInstance.getProcess().kill())
          .as("the service was alive to be killed")
          .isTrue();
      faultListener.accept(Fault.KILL_SERVICE);
      DataDirectoryDamage.damageState(targetInstance.getDataDirectory(), random, faultListener);
      if (!plan.damagesLogs()) {
        DataDirectoryDamage.damageReadModel(
            targetInstance.getDataDirectory(), random, faultListener);
      }
      targetInstance.startUnlessRunning();
    } else if (plan.includes(Fault.ZOMBIE)) {
      targetInstance.getProcess().sendSignal("STOP");
      faultListener.accept(Fault.ZOMBIE);
    }
  }

  private List<LogDamage.Injection> injectBrokerFault(RoundPlan plan, int broker)
      throws IOException {
    if (plan.includes(Fault.LOSE_BROKER)) {
      brokers.killBroker(broker);
      DataDirectory.deleteTree(brokers.getLogDirectory(broker));
      faultListener.accept(Fault.LOSE_BROKER);
    } else if (plan.includes(Fault.KILL_BROKER)) {
      brokers.killBroker(broker);
      faultListener.accept(Fault.KILL_BROKER);
      List<LogDamage.Injection> injections =
          injectLogFaults(logDamage, brokers.getLogDirectory(broker), plan);
      brokers.startStoppedBrokers();
      return injections;
    }
    return List.of();
  }

  /**
   * Makes {@code broker} the partition's leader, so that the round's checks read the damaged
   * replica, which a healthy leader would mask.
   */
  private void readFromReplica(Path partitionDirectory, int broker) {
    String name = partitionDirectory.getFileName().toString();
    int separator = name.lastIndexOf('-');
    if (!name.startsWith("__cluster_metadata")) {
      brokers.awaitInSync();
      brokers.moveLeadership(
          new TopicPartition(
              name.substring(0, separator), Integer.parseInt(name.substring(separator + 1))),
          broker);
    }
  }

  @Override
  FaultClients createClients() {
    return brokers.createClients();
  }

  @Override
  Result run(String... arguments) {
    return chooseRandom(instances).run(arguments);
  }

  /**
   * Registers a new schema for each round's producer, so that the instances must query the
   * registry.
   */
  @Override
  Optional<LiveInput> createLiveInput() {
    int schemaId =
        schemas.register("producer-" + schemaCount, LiveInput.createSchema("Open" + schemaCount++));
    return Optional.of(new LiveInput(brokers.createClients(), schemaId));
  }

  @Override
  public void close() throws IOException {
    try (brokers;
        var _ = registry) {
      for (Instance instance : instances) {
        instance.close();
      }
    }
  }
}
