package dev.longview.runtime.maintenance;

import static java.util.Objects.requireNonNull;

import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.InputTopics;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.Topics;
import dev.longview.storage.metadata.ErasureRequest;
import dev.longview.storage.metadata.ErasureRequest.Offsets;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataBatch;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.streams.policy.SubjectNames;
import java.nio.file.Files;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/**
 * Records when the rows of an erasure request have left the data directory. It stores the end
 * offsets of the topics after the erasure, and later checks that no deleted data remains before
 * them. On a cluster it records nothing, because the brokers' disks can't be checked.
 */
final class DeletionCheck {
  /** The id of the {@link Offsets} before which the logs are known to hold no deleted data. */
  private static final String CHECKED_OFFSETS_ID = "checked";

  private final HistoryRuntime runtime;
  private final KafkaClients kafkaClients;
  private final KafkaMetadataStore metadataStore;

  DeletionCheck(HistoryRuntime runtime) {
    this.runtime = runtime;
    kafkaClients = runtime.getKafkaRuntime().getKafkaClients();
    metadataStore = runtime.getKafkaRuntime().getMetadataStore();
  }

  /** Lists the completed requests whose physical deletion has not been recorded. */
  List<ErasureRequest> listPendingRequests() {
    if (!runtime.getSettings().kafka().isEmbedded()) {
      return List.of();
    }
    Set<String> deletedIds =
        metadataStore.getJsonById(MetadataTypes.ERASURE_DELETION.name()).keySet();
    return metadataStore.getAll(MetadataTypes.ERASURE_REQUEST).stream()
        .filter(request -> request.completedAt() != null && !deletedIds.contains(request.id()))
        .toList();
  }

  /** Lists the compacted topics that an erasure changes. */
  List<String> listCompactedTopics() {
    Topics topics = kafkaClients.getTopics();
    return Stream.concat(
            Stream.of(topics.getChangelogTopic(), topics.getMetadataTopic()),
            metadataStore.getAll(MetadataTypes.TABLE).stream()
                .filter(table -> SubjectNames.hasPersonColumn(table.definition()))
                .map(table -> topics.getHistoryTopic(table.getName())))
        .toList();
  }

  /**
   * Lists those of {@code requests} that have no end offsets, or whose topics have been recreated.
   */
  List<ErasureRequest> listUnrecordedRequests(List<ErasureRequest> requests) {
    if (requests.isEmpty()) {
      return List.of();
    }
    Map<String, TopicPartition> partitions = getPartitionsByKey();
    return requests.stream()
        .filter(request -> !isCheckable(getOffsets(request.id()), partitions))
        .toList();
  }

  /**
   * Stores the end offsets for each of {@code requests}. The caller must hold the writer lock, and
   * must have run {@link MetadataScrubber#scrubAll} since the requests were completed.
   */
  void recordEndOffsets(List<ErasureRequest> requests) {
    if (requests.isEmpty()) {
      return;
    }
    Map<String, TopicPartition> partitions = getPartitionsByKey();
    Map<TopicPartition, Long> endOffsets = kafkaClients.fetchEndOffsets(partitions.values());
    Map<String, Long> endOffsetsByKey = new TreeMap<>();
    partitions.forEach((key, partition) -> endOffsetsByKey.put(key, endOffsets.get(partition)));
    endOffsetsByKey.values().removeIf(offset -> offset == 0);
    MetadataBatch batch = new MetadataBatch();
    for (ErasureRequest request : requests) {
      batch.put(MetadataTypes.ERASURE_OFFSETS, request.id(), new Offsets(endOffsetsByKey));
    }
    metadataStore.write(batch);
  }

  /**
   * Records the current time for each of {@code requests} whose rows are in no log. The caller must
   * have removed the deleted rows from RocksDB and the read model since they were completed.
   */
  void recordFinishedDeletions(List<ErasureRequest> requests) {
    if (requests.isEmpty()
        || Files.exists(runtime.getDataDirectory().getReplacedCopiesDirectory())) {
      return;
    }
    // Kafka compacts no record that a retained version may need, so an earlier check would fail.
    Instant latestCompletion =
        runtime
            .getClock()
            .instant()
            .minus(runtime.getSettings().storageRetention().maxVersionAge());
    Map<String, TopicPartition> partitions = getPartitionsByKey();
    List<String> compactedTopics = listCompactedTopics();
    LogResidue residue =
        new LogResidue(kafkaClients, runtime.getDataDirectory().getKafkaDirectory());
    Map<String, Long> checkedOffsets = new TreeMap<>(getOffsets(CHECKED_OFFSETS_ID));
    checkedOffsets.keySet().retainAll(partitions.keySet());
    List<String> finishedIds = new ArrayList<>();
    for (ErasureRequest request : requests) {
      Map<String, Long> endOffsets = getOffsets(request.id());
      if (requireNonNull(request.completedAt()).isAfter(latestCompletion)
          || !isCheckable(endOffsets, partitions)) {
        continue;
      }
      boolean finished = true;
      for (Map.Entry<String, Long> end : endOffsets.entrySet()) {
        TopicPartition partition = requireNonNull(partitions.get(end.getKey()));
        long checkedOffset =
            residue.findFirstResidue(
                partition,
                compactedTopics.contains(partition.topic()),
                checkedOffsets.getOrDefault(end.getKey(), 0L),
                end.getValue());
        checkedOffsets.put(end.getKey(), checkedOffset);
        if (checkedOffset < end.getValue()) {
          finished = false;
          break;
        }
      }
      if (finished) {
        finishedIds.add(request.id());
      }
    }
    MetadataBatch batch = new MetadataBatch();
    if (!checkedOffsets.equals(getOffsets(CHECKED_OFFSETS_ID))) {
      batch.put(MetadataTypes.ERASURE_OFFSETS, CHECKED_OFFSETS_ID, new Offsets(checkedOffsets));
    }
    if (!finishedIds.isEmpty() && residue.awaitFileDeletion(partitions.values())) {
      finishedIds.forEach(
          id -> batch.put(MetadataTypes.ERASURE_DELETION, id, runtime.getClock().instant()));
      batch.removeAll(MetadataTypes.ERASURE_OFFSETS, finishedIds);
    }
    metadataStore.write(batch);
  }

  private static boolean isCheckable(
      Map<String, Long> endOffsets, Map<String, TopicPartition> partitions) {
    return !endOffsets.isEmpty() && partitions.keySet().containsAll(endOffsets.keySet());
  }

  private Map<String, Long> getOffsets(String id) {
    return metadataStore
        .get(MetadataTypes.ERASURE_OFFSETS, id)
        .map(Offsets::byPartition)
        .orElse(Map.of());
  }

  /** Returns the partitions that can hold a person's rows, by their keys in {@link Offsets}. */
  private Map<String, TopicPartition> getPartitionsByKey() {
    List<String> topics = new ArrayList<>(listCompactedTopics());
    topics.addAll(new InputTopics(kafkaClients, metadataStore).listNames());
    topics.add(kafkaClients.getTopics().getDeadLetterTopic());
    topics.add(kafkaClients.getTopics().getPartialRowsTopic());
    Map<String, TopicPartition> partitions = new HashMap<>();
    KafkaClients.await(kafkaClients.getAdmin().describeTopics(topics).allTopicNames())
        .forEach((name, topic) ->
            topic
                .partitions()
                .forEach(info ->
                    partitions.put(
                        topic.topicId() + "/" + info.partition(),
                        new TopicPartition(name, info.partition()))));
    return partitions;
  }
}
