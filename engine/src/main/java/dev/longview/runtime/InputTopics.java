package dev.longview.runtime;

import dev.longview.storage.kafka.ConsumerLag;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.LostInput;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.StoredTable;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The topics that the topology consumes: their lag, trimming and loss detection. */
public final class InputTopics {
  private static final Logger LOG = LoggerFactory.getLogger(InputTopics.class);

  private final KafkaClients kafkaClients;
  private final KafkaMetadataStore metadataStore;

  public InputTopics(KafkaClients kafkaClients, KafkaMetadataStore metadataStore) {
    this.kafkaClients = kafkaClients;
    this.metadataStore = metadataStore;
  }

  public List<String> listNames() {
    return Stream.concat(
            Stream.of(kafkaClients.getTopics().getKeyedTopic()),
            metadataStore.getAll(MetadataTypes.TABLE).stream()
                .filter(StoredTable::hasInputTopic)
                .map(table -> kafkaClients.getTopics().getInputTopic(table.getName())))
        .toList();
  }

  /** Deletes the records of {@code topics} that are below the topology's committed offsets. */
  public void trimProcessed(List<String> topics) {
    Map<TopicPartition, RecordsToDelete> processed = new HashMap<>();
    fetchCommittedOffsets()
        .forEach((partition, offset) -> {
          if (topics.contains(partition.topic())) {
            processed.put(partition, RecordsToDelete.beforeOffset(offset));
          }
        });
    KafkaClients.await(kafkaClients.getAdmin().deleteRecords(processed).all());
  }

  /**
   * Records input that Kafka deleted before it was processed. Kafka Streams would skip it silently.
   */
  public void recordLosses(Instant now) {
    // Start offsets are read first. Both offsets only increase, so a concurrent trim is not
    // reported as a loss.
    Map<TopicPartition, Long> startOffsets =
        kafkaClients.fetchStartOffsets(kafkaClients.listPartitions(listNames()));
    Map<TopicPartition, Long> committedOffsets = fetchCommittedOffsets();
    startOffsets.forEach((partition, start) -> {
      long processedOffset = committedOffsets.getOrDefault(partition, 0L);
      String id = partition + "@" + processedOffset;
      if (start > processedOffset
          && metadataStore
              .get(MetadataTypes.LOST_INPUT, id)
              .filter(l -> l.to() == start)
              .isEmpty()) {
        LostInput loss = new LostInput(partition.toString(), processedOffset, start, now);
        metadataStore.put(MetadataTypes.LOST_INPUT, id, loss);
        LOG.warn(loss.formatMessage());
      }
    });
  }

  /** Returns the number of unprocessed records per topic. */
  public Map<String, Long> computeLag() {
    return new ConsumerLag(kafkaClients, listNames(), fetchCommittedOffsets())
        .countRecordsByTopic();
  }

  private Map<TopicPartition, Long> fetchCommittedOffsets() {
    return new OffsetMirror(kafkaClients, listNames()).getProcessedOffsets();
  }
}
