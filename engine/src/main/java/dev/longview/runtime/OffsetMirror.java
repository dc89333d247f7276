package dev.longview.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.errors.LongviewException;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.OffsetMirroringProducer;
import dev.longview.storage.kafka.TopicReader;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.UnknownMemberIdException;

/**
 * A copy of the topology's committed offsets in a compacted topic, since a cluster drops the
 * offsets of a group that has been empty for {@code offsets.retention.minutes}. Each offset is
 * written in the transaction that commits it, so the copy is exact after a crash too, and an idle
 * service writes nothing. Keys hold topic ids, so a recreated topic is read from its start.
 *
 * <p>The embedded broker never drops offsets, and has no such topic.
 */
final class OffsetMirror {
  /** Initial copies use separate keys, so that a delayed one can't overwrite a newer offset. */
  private static final String INITIAL_KEY_SUFFIX = "/initial";

  private final KafkaClients kafkaClients;
  private final List<String> sourceTopics;
  private final TopicPartition mirrorPartition;

  OffsetMirror(KafkaClients kafkaClients, List<String> sourceTopics) {
    this.kafkaClients = kafkaClients;
    this.sourceTopics = sourceTopics;
    mirrorPartition = new TopicPartition(kafkaClients.getTopics().getOffsetsTopic(), 0);
  }

  /**
   * Returns the group's committed offsets, plus the mirrored offset of each non-empty partition for
   * which the group has none.
   */
  Map<TopicPartition, Long> getProcessedOffsets() {
    Map<TopicPartition, Long> offsets = kafkaClients.getCommittedOffsets();
    offsets.putAll(readMissingOffsets(offsets));
    return offsets;
  }

  /**
   * Commits the mirrored offsets that the group has lost. Call it before this process joins the
   * group.
   */
  void restoreGroupOffsets() {
    Map<TopicPartition, Long> committed = kafkaClients.getCommittedOffsets();
    Map<TopicPartition, Long> missing = readMissingOffsets(committed);
    if (!missing.isEmpty()) {
      commitOffsets(missing);
    }
    committed.keySet().removeIf(partition -> !sourceTopics.contains(partition.topic()));
    if (!committed.isEmpty() && !hasRecords()) {
      writeInitialCopy(committed);
    }
  }

  /** Returns the encoder with which the topology's producers keep the copy current. */
  OffsetMirroringProducer.Encoder createEncoder() {
    Map<String, Uuid> topicIds = getTopicIds();
    return (partition, offset) -> createRecord(formatKey(partition, topicIds), offset);
  }

  private Map<TopicPartition, Long> readMissingOffsets(Map<TopicPartition, Long> committed) {
    Collection<TopicPartition> uncommitted =
        kafkaClients.listPartitions(sourceTopics).stream()
            .filter(partition -> !committed.containsKey(partition))
            .toList();
    Map<TopicPartition, Long> endOffsets = kafkaClients.fetchEndOffsets(uncommitted);
    endOffsets.values().removeIf(end -> end == 0);
    if (endOffsets.isEmpty() || !hasRecords()) {
      return new HashMap<>();
    }
    Map<String, Long> offsetsByKey = new HashMap<>();
    try (TopicReader reader = new TopicReader(kafkaClients, List.of(mirrorPartition))) {
      reader.readToEnd(record ->
          offsetsByKey.put(
              new String(record.key(), UTF_8), Long.valueOf(new String(record.value(), UTF_8))));
    }
    Map<String, Uuid> topicIds = getTopicIds();
    Map<TopicPartition, Long> missing = new HashMap<>();
    for (TopicPartition partition : endOffsets.keySet()) {
      String key = formatKey(partition, topicIds);
      Long offset = offsetsByKey.getOrDefault(key, offsetsByKey.get(key + INITIAL_KEY_SUFFIX));
      if (offset != null) {
        missing.put(partition, offset);
      }
    }
    return missing;
  }

  private void commitOffsets(Map<TopicPartition, Long> offsets) {
    Map<TopicPartition, OffsetAndMetadata> request = new HashMap<>();
    offsets.forEach((partition, offset) -> request.put(partition, new OffsetAndMetadata(offset)));
    String group = kafkaClients.getTopics().getApplicationId();
    try {
      KafkaClients.await(kafkaClients.getAdmin().alterConsumerGroupOffsets(group, request).all());
    } catch (LongviewException e) {
      // The group has a member, which restored the offsets before it joined.
      if (!(e.getCause() instanceof UnknownMemberIdException)) {
        throw e;
      }
    }
  }

  /**
   * Initializes the mirror for a history whose offsets were committed before the mirror topic
   * existed.
   */
  private void writeInitialCopy(Map<TopicPartition, Long> committed) {
    Map<String, Uuid> topicIds = getTopicIds();
    try (KafkaProducer<byte[], byte[]> producer = kafkaClients.createProducer()) {
      committed.entrySet().stream()
          .map(entry ->
              createRecord(
                  formatKey(entry.getKey(), topicIds) + INITIAL_KEY_SUFFIX, entry.getValue()))
          .map(producer::send)
          .toList()
          .forEach(KafkaClients::await);
    }
  }

  private boolean hasRecords() {
    return KafkaClients.await(kafkaClients.getAdmin().listTopics().names())
            .contains(mirrorPartition.topic())
        && kafkaClients.fetchEndOffsets(List.of(mirrorPartition)).getOrDefault(mirrorPartition, 0L)
            > 0;
  }

  private Map<String, Uuid> getTopicIds() {
    return KafkaClients.await(kafkaClients.getAdmin().describeTopics(sourceTopics).allTopicNames())
        .values()
        .stream()
        .collect(Collectors.toMap(topic -> topic.name(), topic -> topic.topicId()));
  }

  private static String formatKey(TopicPartition partition, Map<String, Uuid> topicIds) {
    return topicIds.get(partition.topic()) + "/" + partition.partition();
  }

  private ProducerRecord<byte[], byte[]> createRecord(String key, long offset) {
    return new ProducerRecord<>(
        mirrorPartition.topic(), 0, key.getBytes(UTF_8), Long.toString(offset).getBytes(UTF_8));
  }
}
