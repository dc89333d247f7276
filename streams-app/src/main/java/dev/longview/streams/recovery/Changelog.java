package dev.longview.streams.recovery;

import dev.longview.common.errors.LongviewException;
import dev.longview.common.retry.Polling;
import dev.longview.config.Settings;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.LeaderElection;
import dev.longview.storage.kafka.TopicSetup;
import dev.longview.storage.metadata.ChangelogIdentity;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.Version;
import dev.longview.streams.policy.PolicySnapshot;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.ListTransactionsOptions;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Validates and rebuilds the state store's changelog topic, from which every RocksDB directory is
 * restored.
 */
public final class Changelog {
  private static final Logger LOG = LoggerFactory.getLogger(Changelog.class);
  private static final Duration WAIT_TIMEOUT = Duration.ofMinutes(3);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(100);

  private final KafkaClients kafkaClients;
  private final KafkaMetadataStore metadataStore;
  private final Settings settings;
  private final StateRebuild stateRebuild;
  private final String topic;

  public Changelog(
      KafkaClients kafkaClients,
      KafkaMetadataStore metadataStore,
      SchemaRegistry registry,
      Settings settings,
      Path scratchDirectory,
      InstantSource clock) {
    this.kafkaClients = kafkaClients;
    this.metadataStore = metadataStore;
    this.settings = settings;
    stateRebuild = new StateRebuild(kafkaClients, registry, scratchDirectory, clock);
    topic = kafkaClients.getTopics().getChangelogTopic();
  }

  /**
   * Returns the stored identity of the changelog, if the topic has that id and every partition has
   * records.
   */
  public Optional<ChangelogIdentity> findValidIdentity() {
    metadataStore.refresh();
    return ChangelogIdentity.of(metadataStore)
        .filter(identity -> findTopicId().equals(Optional.of(identity.changelogId())))
        .filter(identity -> countNonEmptyPartitions() == getPartitionCount());
  }

  /**
   * Removes {@code identity} from the metadata store to force a rebuild, unless a rebuild has
   * already replaced it. Every instance detects the removal, and stops.
   */
  public void invalidate(ChangelogIdentity identity) {
    metadataStore.refresh();
    if (ChangelogIdentity.of(metadataStore).equals(Optional.of(identity))) {
      metadataStore.remove(MetadataTypes.CHANGELOG_IDENTITY, List.of(ChangelogIdentity.ID));
    }
  }

  /**
   * Rebuilds the changelog unless it is valid. The topology must not be running in this process.
   */
  public ChangelogIdentity ensureValid() {
    return findValidIdentity()
        .orElseGet(settings.kafka().isEmbedded() ? this::rebuild : this::rebuildAsLeader);
  }

  /**
   * Aborts the transactions that terminated processes left open, which would otherwise block
   * consumers for a minute.
   */
  public static void abortOpenTransactions(KafkaClients kafkaClients) {
    // This call waits for the transaction coordinator, which lists no transaction until it has
    // loaded its log.
    KafkaClients.await(
        kafkaClients
            .getAdmin()
            .fenceProducers(List.of(kafkaClients.getTopics().getSegmentRollerId()))
            .all());
    ListTransactionsOptions ongoingOnly =
        new ListTransactionsOptions().filterStates(List.of(TransactionState.ONGOING));
    // Kafka Streams appends its process id and the thread number to the application id, and
    // UniqueIdProducer adds a suffix.
    String streamsIdPattern =
        Pattern.quote(kafkaClients.getTopics().getApplicationId()) + "-[0-9a-f-]{36}-\\d+(\\..+)?";
    List<String> transactionalIds =
        KafkaClients.await(kafkaClients.getAdmin().listTransactions(ongoingOnly).all()).stream()
            .map(TransactionListing::transactionalId)
            .filter(id -> id.matches(streamsIdPattern))
            .toList();
    KafkaClients.await(kafkaClients.getAdmin().fenceProducers(transactionalIds).all());
  }

  private ChangelogIdentity rebuildAsLeader() {
    try (LeaderElection election = new LeaderElection(kafkaClients, "rebuild")) {
      election.awaitLeadership();
      return findValidIdentity().orElseGet(this::rebuild);
    }
  }

  private ChangelogIdentity rebuild() {
    PolicySnapshot policies = new PolicySnapshot(metadataStore, settings.zone());
    List<TopicPartition> historyPartitions =
        kafkaClients.listPartitions(
            policies.getTables().stream()
                .map(table -> kafkaClients.getTopics().getHistoryTopic(table.getName()))
                .toList());
    if (kafkaClients.fetchEndOffsets(historyPartitions).values().stream()
        .anyMatch(end -> end > 0)) {
      LOG.warn("Rebuilding the deduplication state from the history topics.");
    }
    if (!settings.kafka().isEmbedded()) {
      waitUntil(
          () -> !kafkaClients.hasMembers(kafkaClients.getTopics().getApplicationId()),
          "The state must be rebuilt, and another instance is still using it. Stop it, then run `longview rebuild`.");
      abortOpenTransactions(kafkaClients);
    }
    Map<TopicPartition, Long> endOffsets = kafkaClients.fetchEndOffsets(historyPartitions);
    ChangelogIdentity identity = new ChangelogIdentity(ensureEmptyTopic());
    stateRebuild.writeAllPartitions(policies, HistoryManifest.of(metadataStore).orElseThrow());
    if (!kafkaClients.fetchEndOffsets(historyPartitions).equals(endOffsets)) {
      throw new LongviewException(
          "The history changed while its state was being rebuilt. Run `longview rebuild` again.");
    }
    metadataStore.put(MetadataTypes.CHANGELOG_IDENTITY, ChangelogIdentity.ID, identity);
    return identity;
  }

  /**
   * Returns the id of an empty changelog topic from which no RocksDB directory has been restored,
   * recreating the topic if necessary.
   */
  private String ensureEmptyTopic() {
    Optional<String> existingTopicId = findTopicId();
    boolean isNew =
        ChangelogIdentity.of(metadataStore).isEmpty()
            && Version.findCurrent(metadataStore).isEmpty();
    if (existingTopicId.isPresent() && isNew && countNonEmptyPartitions() == 0) {
      return existingTopicId.get();
    }
    String timeoutMessage =
        "Kafka is slow to replace " + topic + ". Check the brokers, then run `longview rebuild`.";
    if (existingTopicId.isPresent()) {
      KafkaClients.await(kafkaClients.getAdmin().deleteTopics(List.of(topic)).all());
      waitUntil(() -> !findTopicId().equals(existingTopicId), timeoutMessage);
    }
    String id =
        new TopicSetup(kafkaClients, settings.kafka(), settings.storageRetention())
            .createChangelog(getPartitionCount());
    waitUntil(() -> findTopicId().equals(Optional.of(id)), timeoutMessage);
    return id;
  }

  private Optional<String> findTopicId() {
    try {
      return KafkaClients.await(
              kafkaClients.getAdmin().describeTopics(List.of(topic)).allTopicNames())
          .values()
          .stream()
          .map(description -> description.topicId().toString())
          .findFirst();
    } catch (LongviewException e) {
      if (e.getCause() instanceof UnknownTopicOrPartitionException) {
        return Optional.empty();
      }
      throw e;
    }
  }

  private long countNonEmptyPartitions() {
    return kafkaClients
        .fetchEndOffsets(kafkaClients.listPartitions(List.of(topic)))
        .values()
        .stream()
        .filter(end -> end > 0)
        .count();
  }

  private int getPartitionCount() {
    return HistoryManifest.of(metadataStore).orElseThrow().partitions();
  }

  private static void waitUntil(BooleanSupplier condition, String timeoutMessage) {
    if (!Polling.waitUntil(condition::getAsBoolean, WAIT_TIMEOUT, POLL_INTERVAL)) {
      throw new LongviewException(timeoutMessage);
    }
  }
}
