package dev.longview.storage.kafka;

import static java.util.Objects.requireNonNull;
import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_COMPACT;
import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_DELETE;
import static org.apache.kafka.common.config.TopicConfig.DELETE_RETENTION_MS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MAX_COMPACTION_LAG_MS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MAX_MESSAGE_BYTES_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MESSAGE_TIMESTAMP_AFTER_MAX_MS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MESSAGE_TIMESTAMP_TYPE_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MIN_COMPACTION_LAG_MS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.RETENTION_BYTES_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.RETENTION_MS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.SEGMENT_BYTES_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.SEGMENT_MS_CONFIG;

import dev.longview.common.errors.LongviewException;
import dev.longview.common.retry.Polling;
import dev.longview.config.KafkaSettings;
import dev.longview.config.StorageRetentionConfig;
import dev.longview.schema.table.TableDefinition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** Creates Longview's topics with safe settings, and checks those that exist. */
public final class TopicSetup {
  private static final String UNLIMITED = "-1";

  private final KafkaClients kafkaClients;
  private final KafkaSettings kafka;
  private final StorageRetentionConfig storageRetention;

  /** The table {@code name}, which has a history topic, and an input topic if {@code hasInput}. */
  public record TableTopics(String name, boolean hasInput) {}

  public TopicSetup(
      KafkaClients kafkaClients, KafkaSettings kafka, StorageRetentionConfig storageRetention) {
    this.kafkaClients = kafkaClients;
    this.kafka = kafka;
    this.storageRetention = storageRetention;
  }

  public Set<String> listExistingTopics() {
    return KafkaClients.await(kafkaClients.getAdmin().listTopics().names());
  }

  /**
   * The metadata topic is created first, because it stores the partition count of the other topics.
   */
  public void ensureMetadataTopic() {
    ensureTopics(
        List.of(
            buildTopic(
                kafkaClients.getTopics().getMetadataTopic(),
                1,
                buildCompactedConfig(Duration.ZERO))));
  }

  /**
   * Creates missing topics, and updates the compaction and retention settings of existing ones.
   *
   * @throws LongviewException if a topic's {@code cleanup.policy} would delete history, or its
   *     partition count differs
   */
  public void ensureTopics(Collection<TableTopics> tables, int partitionCount) {
    ensureTopics(listDesiredTopics(tables, partitionCount));
  }

  /**
   * Like {@link #ensureTopics(Collection, int)}, with an input topic for each table that allows
   * one.
   */
  public void ensureTopics(List<TableDefinition> tables, int partitionCount) {
    ensureTopics(
        tables.stream()
            .map(table -> new TableTopics(table.name(), allowsInputTopic(table)))
            .toList(),
        partitionCount);
  }

  /** Creates the missing topics, and leaves the others as they are. */
  public void createMissingTopics(Collection<TableTopics> tables, int partitionCount) {
    Set<String> existing = listExistingTopics();
    createTopics(
        listDesiredTopics(tables, partitionCount).stream()
            .filter(topic -> !existing.contains(topic.name()))
            .toList());
  }

  private List<NewTopic> listDesiredTopics(Collection<TableTopics> tables, int partitionCount) {
    Topics names = kafkaClients.getTopics();
    List<NewTopic> desiredTopics = new ArrayList<>();
    desiredTopics.add(buildTopic(names.getKeyedTopic(), partitionCount, buildInputConfig()));
    desiredTopics.add(buildTopic(names.getPartialRowsTopic(), 1, buildInputConfig()));
    desiredTopics.add(buildChangelogTopic(partitionCount));
    desiredTopics.add(
        buildTopic(
            names.getControlResponseTopic(),
            1,
            buildExpiringConfig(storageRetention.inputRetention())));
    if (!kafka.isEmbedded()) {
      desiredTopics.add(
          buildTopic(names.getOffsetsTopic(), 1, buildCompactedConfig(Duration.ZERO)));
    }
    // Not compacted: the log cleaner would merge old dead letters into newer segments, so they
    // would never expire.
    desiredTopics.add(
        buildTopic(
            names.getDeadLetterTopic(),
            1,
            buildExpiringConfig(storageRetention.deadLetterRetention())));
    // The records of a retained version must not be compacted, or the read model couldn't be
    // rebuilt.
    Duration versionRetention =
        storageRetention.maxVersionAge().plus(storageRetention.getCompactionStep().dividedBy(2));
    desiredTopics.add(
        buildTopic(names.getDuplicatesTopic(), 1, buildExpiringConfig(versionRetention)));
    for (TableTopics table : tables) {
      desiredTopics.add(
          buildTopic(
              names.getHistoryTopic(table.name()),
              partitionCount,
              buildCompactedConfig(versionRetention)));
      if (table.hasInput()) {
        desiredTopics.add(
            buildTopic(names.getInputTopic(table.name()), partitionCount, buildInputConfig()));
      }
    }
    return desiredTopics;
  }

  /** Creates the changelog, which must be missing, and returns its id. */
  public String createChangelog(int partitionCount) {
    NewTopic topic = buildChangelogTopic(partitionCount);
    String id =
        KafkaClients.await(
                kafkaClients.getAdmin().createTopics(List.of(topic)).topicId(topic.name()))
            .toString();
    awaitLeaders(List.of(topic));
    return id;
  }

  /**
   * A table with secure columns has no input topic, because that would store its values in
   * plaintext.
   */
  public static boolean allowsInputTopic(TableDefinition table) {
    return table.sourceTable() == null && !table.derived() && !table.hasSecureColumns();
  }

  private void ensureTopics(List<NewTopic> desiredTopics) {
    Set<String> existing = listExistingTopics();
    Map<Boolean, List<NewTopic>> byExistence =
        desiredTopics.stream().collect(Collectors.partitioningBy(t -> existing.contains(t.name())));
    validateAndUpdateTopics(requireNonNull(byExistence.get(true)));
    createTopics(requireNonNull(byExistence.get(false)));
  }

  private void createTopics(List<NewTopic> topics) {
    for (Future<Void> creation : kafkaClients.getAdmin().createTopics(topics).values().values()) {
      try {
        KafkaClients.await(creation);
      } catch (LongviewException e) {
        // Another instance may be creating the topic concurrently.
        if (!(e.getCause() instanceof TopicExistsException)) {
          throw e;
        }
      }
    }
    awaitLeaders(topics);
  }

  /** Topic metadata reaches the brokers shortly after the creation is acknowledged. */
  private void awaitLeaders(List<NewTopic> topics) {
    List<TopicPartition> topicPartitions = new ArrayList<>();
    for (NewTopic topic : topics) {
      IntStream.range(0, topic.numPartitions())
          .forEach(partition -> topicPartitions.add(new TopicPartition(topic.name(), partition)));
    }
    if (!Polling.waitUntil(
        () -> topicPartitions.isEmpty() || hasLeaders(topicPartitions),
        Duration.ofMinutes(1),
        Duration.ofMillis(20))) {
      throw new LongviewException(
          "The new topics %s have no leaders after a minute. Check the brokers, then run the command again."
              .formatted(topics.stream().map(NewTopic::name).toList()));
    }
  }

  private boolean hasLeaders(List<TopicPartition> topicPartitions) {
    try {
      kafkaClients.fetchEndOffsets(topicPartitions);
      return true;
    } catch (LongviewException e) {
      if (e.getCause() instanceof UnknownTopicOrPartitionException) {
        return false;
      }
      throw e;
    }
  }

  private void validateAndUpdateTopics(List<NewTopic> topics) {
    Map<String, Long> partitionCounts =
        kafkaClients.listPartitions(topics.stream().map(NewTopic::name).toList()).stream()
            .collect(Collectors.groupingBy(TopicPartition::topic, Collectors.counting()));
    List<ConfigResource> resources = topics.stream().map(TopicSetup::toConfigResource).toList();
    Map<ConfigResource, Config> configs =
        KafkaClients.await(kafkaClients.getAdmin().describeConfigs(resources).all());
    Map<ConfigResource, Collection<AlterConfigOp>> changes = new HashMap<>();
    for (NewTopic topic : topics) {
      Config config = requireNonNull(configs.get(toConfigResource(topic)));
      checkPartitionCount(topic, partitionCounts.getOrDefault(topic.name(), 0L));
      checkCleanupPolicy(topic, config.get(CLEANUP_POLICY_CONFIG).value());
      topic
          .configs()
          .forEach((key, value) -> {
            if (config.get(key) != null && !value.equals(config.get(key).value())) {
              changes
                  .computeIfAbsent(toConfigResource(topic), _ -> new ArrayList<>())
                  .add(new AlterConfigOp(new ConfigEntry(key, value), AlterConfigOp.OpType.SET));
            }
          });
    }
    if (!changes.isEmpty()) {
      KafkaClients.await(kafkaClients.getAdmin().incrementalAlterConfigs(changes).all());
    }
  }

  private void checkPartitionCount(NewTopic topic, long actual) {
    boolean isInput = topic.name().startsWith(kafkaClients.getTopics().getInputTopic(""));
    if (actual != topic.numPartitions() && !isInput) {
      throw new LongviewException(
          ("Topic %s has %d partitions, but this history was made with %d, so updates and deletes"
                  + " would miss their rows. Restore a backup under a new topics.prefix.")
              .formatted(topic.name(), actual, topic.numPartitions()));
    }
  }

  private static void checkCleanupPolicy(NewTopic topic, String actual) {
    if (CLEANUP_POLICY_COMPACT.equals(topic.configs().get(CLEANUP_POLICY_CONFIG))
        && !actual.equals(CLEANUP_POLICY_COMPACT)) {
      throw new LongviewException(
          ("Topic %s has cleanup.policy=%s, so Kafka would delete its records by age."
                  + " Set it to compact with kafka-configs, then run `longview verify`.")
              .formatted(topic.name(), actual));
    }
  }

  private NewTopic buildChangelogTopic(int partitionCount) {
    return buildTopic(
        kafkaClients.getTopics().getChangelogTopic(),
        partitionCount,
        buildCompactedConfig(Duration.ZERO));
  }

  private Map<String, String> buildCompactedConfig(Duration minCompactionLag) {
    Map<String, String> config = buildCommonConfig();
    config.put(CLEANUP_POLICY_CONFIG, CLEANUP_POLICY_COMPACT);
    // Retains the records even if cleanup.policy is changed to delete.
    config.put(RETENTION_MS_CONFIG, UNLIMITED);
    config.put(MIN_COMPACTION_LAG_MS_CONFIG, formatMillis(minCompactionLag));
    config.put(
        MAX_COMPACTION_LAG_MS_CONFIG,
        formatMillis(minCompactionLag.plus(storageRetention.getCompactionStep())));
    config.put(DELETE_RETENTION_MS_CONFIG, formatMillis(storageRetention.getTombstoneRetention()));
    return config;
  }

  /**
   * Longview deletes input once it is processed. The embedded broker runs only while Longview does,
   * so there {@code retention.ms} could only delete events that were about to be processed.
   */
  private Map<String, String> buildInputConfig() {
    Map<String, String> config = buildExpiringConfig(storageRetention.inputRetention());
    if (kafka.isEmbedded()) {
      config.put(RETENTION_MS_CONFIG, UNLIMITED);
    }
    return config;
  }

  private Map<String, String> buildExpiringConfig(Duration retention) {
    Map<String, String> config = buildCommonConfig();
    config.put(CLEANUP_POLICY_CONFIG, CLEANUP_POLICY_DELETE);
    config.put(RETENTION_MS_CONFIG, formatMillis(retention));
    config.put(SEGMENT_BYTES_CONFIG, Integer.toString(64 << 20));
    // A producer may use an old event time as the record timestamp, and Kafka would then delete the
    // record unread.
    config.put(MESSAGE_TIMESTAMP_TYPE_CONFIG, "LogAppendTime");
    return config;
  }

  private Map<String, String> buildCommonConfig() {
    Map<String, String> config = new HashMap<>();
    config.put(RETENTION_BYTES_CONFIG, UNLIMITED);
    config.put(SEGMENT_MS_CONFIG, formatMillis(storageRetention.getCompactionStep()));
    config.put(MAX_MESSAGE_BYTES_CONFIG, Integer.toString(KafkaClients.MAX_RECORD_BYTES));
    config.put(MESSAGE_TIMESTAMP_TYPE_CONFIG, "CreateTime");
    config.put(MESSAGE_TIMESTAMP_AFTER_MAX_MS_CONFIG, Long.toString(Long.MAX_VALUE));
    return config;
  }

  private NewTopic buildTopic(String name, int partitionCount, Map<String, String> config) {
    return new NewTopic(
            name, Optional.of(partitionCount), kafka.replicationFactor().map(Integer::shortValue))
        .configs(config);
  }

  private static ConfigResource toConfigResource(NewTopic topic) {
    return new ConfigResource(ConfigResource.Type.TOPIC, topic.name());
  }

  private static String formatMillis(Duration duration) {
    return Long.toString(duration.toMillis());
  }
}
