package dev.longview.config;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The Kafka connection and topic settings.
 *
 * @param clientProperties passed unchanged to every Kafka client; empty in embedded mode
 * @param partitionCount the partition count, used when the topics are first created; never changed
 *     afterwards
 * @param replicationFactor the replication factor; empty for the cluster's default
 * @param inputTables the on-demand tables that get an input topic, and so are added at startup
 */
public record KafkaSettings(
    Map<String, String> clientProperties,
    String prefix,
    int partitionCount,
    Optional<Integer> replicationFactor,
    Set<String> inputTables) {
  public static final String BOOTSTRAP_SERVERS = "bootstrap.servers";

  private static final Pattern PREFIX_PATTERN = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,99}");

  static KafkaSettings read(Section root) {
    Section kafka = root.getSection("kafka");
    Map<String, String> clientProperties = new HashMap<>();
    kafka
        .listKeys()
        .forEach(key -> kafka.readText(key).ifPresent(value -> clientProperties.put(key, value)));
    // Falling back to the embedded broker would silently store the history outside the intended
    // cluster.
    if (!kafka.isEmpty() && !kafka.has(BOOTSTRAP_SERVERS)) {
      kafka.addError(BOOTSTRAP_SERVERS, "is missing; leave out all of kafka for embedded mode");
    }
    Section topics = root.getSection("topics");
    String prefix = topics.readText("prefix").orElse("longview.");
    if (!PREFIX_PATTERN.matcher(prefix).matches()) {
      topics.addError("prefix", "must be letters, digits, dots, underscores and hyphens");
    }
    return new KafkaSettings(
        Map.copyOf(clientProperties),
        prefix,
        topics.readInt("partitions", 1, 1024).orElse(4),
        topics.readInt("replication", 1, 9),
        readInputTables(topics));
  }

  private static Set<String> readInputTables(Section topics) {
    List<String> candidates = BuiltInTables.ON_DEMAND.stream().map(TableDefinition::name).toList();
    List<String> names = topics.readStringList("inputs");
    if (!candidates.containsAll(names)) {
      topics.addError(
          "inputs",
          "can list only " + String.join(", ", candidates) + "; other tables need no entry");
    }
    return Set.copyOf(names);
  }

  public boolean isEmbedded() {
    return clientProperties.isEmpty();
  }

  // Omits the values, which may contain passwords.
  @Override
  public String toString() {
    return "KafkaSettings" + clientProperties.keySet();
  }
}
