package dev.longview.benchmarks.stream;

import dev.longview.benchmarks.harness.BenchmarkContext;
import dev.longview.benchmarks.harness.TempDirectory;
import dev.longview.benchmarks.workload.Tables;
import dev.longview.config.Settings;
import dev.longview.config.SettingsFile;
import dev.longview.embedded.Ports;
import dev.longview.embedded.broker.EmbeddedBroker;
import dev.longview.embedded.registry.RegistryEndpoint;
import dev.longview.schema.registry.LocalSchemaRegistry;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.TopicSetup;
import dev.longview.storage.kafka.Topics;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/**
 * A new in-process broker and schema registry, with Longview's topics, for one run of a contender.
 */
final class BenchmarkEnvironment implements AutoCloseable {
  static final Topics TOPICS = new Topics("longview.");
  static final int PARTITION_COUNT = 4;

  private static final int ABORT_INDEX_ENTRY_BYTES = 34;

  private final TempDirectory tempDirectory;
  private final EmbeddedBroker broker;
  private final LocalSchemaRegistry registry = new LocalSchemaRegistry();
  private final RegistryEndpoint endpoint;
  private final KafkaClients kafkaClients;
  private final ProgressMonitor progressMonitor;
  private final List<TableDefinition> inputs;

  BenchmarkEnvironment(BenchmarkContext context, List<TableDefinition> inputs) throws IOException {
    this.inputs = inputs;
    tempDirectory = context.createTempDirectory();
    broker =
        EmbeddedBroker.start(
            tempDirectory.resolve("kafka"),
            Ports.findFree(),
            Map.of(
                "transaction.max.timeout.ms", Integer.toString(InputProducer.MAX_BLOCKING_MILLIS)));
    endpoint = new RegistryEndpoint(registry, Ports.findFree());
    Settings settings = SettingsFile.parse(formatConfiguration());
    kafkaClients = new KafkaClients(settings.kafka().clientProperties(), TOPICS);
    new TopicSetup(kafkaClients, settings.kafka(), settings.storageRetention())
        .ensureTopics(settings.listDefinitions(), PARTITION_COUNT);
    progressMonitor = new ProgressMonitor(kafkaClients, inputs);
  }

  /** Writes Longview's configuration for this broker, followed by {@code extraConfiguration}. */
  Path writeConfiguration(String extraConfiguration) throws IOException {
    return Files.writeString(
        resolvePath("longview.yaml"), formatConfiguration() + extraConfiguration);
  }

  private String formatConfiguration() {
    return Tables.CONFIGURATION
        + """
        kafka: {bootstrap.servers: "%s"}
        registry: {url: "%s"}
        topics: {prefix: %s, partitions: %d}
        """
            .formatted(getBootstrapServers(), endpoint.getUrl(), TOPICS.prefix(), PARTITION_COUNT);
  }

  String getBootstrapServers() {
    return broker.getBootstrapServers();
  }

  KafkaClients getKafkaClients() {
    return kafkaClients;
  }

  SchemaRegistry getRegistry() {
    return registry;
  }

  List<TableDefinition> getInputs() {
    return inputs;
  }

  Path resolvePath(String name) {
    return tempDirectory.resolve(name);
  }

  /** Returns Longview's data directory. */
  Path getDataDirectory() {
    return resolvePath("data");
  }

  /** Returns the directory that contains a contender's state and nothing else. */
  Path getStateDirectory() {
    return getDataDirectory().resolve("state");
  }

  ProgressMonitor getProgressMonitor() {
    return progressMonitor;
  }

  static List<String> listHistoryTopics(List<TableDefinition> tables) {
    return tables.stream().map(table -> TOPICS.getHistoryTopic(table.name())).toList();
  }

  List<TopicPartition> listHistoryPartitions(List<TableDefinition> tables) {
    return kafkaClients.listPartitions(listHistoryTopics(tables));
  }

  /**
   * Counts the markers of aborted transactions: on the input topics if {@code onInput} is true,
   * otherwise on all other topics.
   */
  long countAbortMarkers(boolean onInput) throws IOException {
    try (Stream<Path> files = Files.walk(resolvePath("kafka"), 2)) {
      return files
              .filter(file -> file.toString().endsWith(".txnindex"))
              .filter(file -> file.toString().contains(TOPICS.getInputTopic("")) == onInput)
              .mapToLong(file -> file.toFile().length())
              .sum()
          / ABORT_INDEX_ENTRY_BYTES;
    }
  }

  @Override
  public void close() throws IOException {
    try (tempDirectory;
        broker;
        endpoint;
        kafkaClients) {
      progressMonitor.close();
    }
  }
}
