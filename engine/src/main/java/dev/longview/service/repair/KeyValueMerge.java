package dev.longview.service.repair;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.readmodel.Snapshot;
import dev.longview.storage.metadata.MetadataRecord;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.RepairEntry;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Merges the two copies of the metadata store or of the dead letters: the read model's entries, and
 * the records that Kafka has after the read model's offset.
 *
 * @param inKafka the last value of each key among the records that Kafka still has
 */
record KeyValueMerge(Map<String, String> inKafka, Map<String, String> merged) {
  /**
   * The metadata types whose entries are never removed, so that an entry in either copy is valid.
   */
  private static final Set<String> PERMANENT_TYPES =
      Set.of(
          MetadataTypes.ERASURE.name(),
          MetadataTypes.ERASURE_REQUEST.name(),
          MetadataTypes.ERASURE_DIGESTS.name(),
          MetadataTypes.ERASURE_DELETION.name(),
          MetadataTypes.AUDIT.name(),
          MetadataTypes.WRITE_OPERATION.name(),
          MetadataTypes.TABLE.name());

  static KeyValueMerge mergeMetadata(SurvivingCopies survivingCopies) {
    Map<String, String> inReadModel = new HashMap<>();
    survivingCopies
        .readModel()
        .ifPresent(model ->
            model
                .read(Snapshot::listMetadataRecords)
                .forEach(record -> inReadModel.put(record.formatKey(), record.json())));
    KeyValueMerge metadataMerge =
        merge(survivingCopies, survivingCopies.topics().getMetadataTopic(), inReadModel);
    // After a repair from another read model, Kafka's copy is the newer one.
    boolean kafkaIsNewer =
        RepairEntry.isMissingFrom(
            toMetadataStore(inReadModel), toMetadataStore(metadataMerge.inKafka));
    Map<String, String> merged =
        new HashMap<>(kafkaIsNewer ? metadataMerge.inKafka : metadataMerge.merged);
    // An instance that couldn't detect a truncation may have written at offsets that were reused.
    (kafkaIsNewer ? inReadModel : metadataMerge.inKafka)
        .forEach((key, json) -> {
          if (PERMANENT_TYPES.contains(MetadataRecord.of(key, json).kind())) {
            merged.putIfAbsent(key, json);
          }
        });
    return new KeyValueMerge(metadataMerge.inKafka, merged);
  }

  static KeyValueMerge mergeDeadLetters(SurvivingCopies survivingCopies) {
    Map<String, String> inReadModel = new HashMap<>();
    survivingCopies
        .readModel()
        .ifPresent(model ->
            model.read(snapshot ->
                snapshot.forEach(
                    "SELECT key, value FROM " + Snapshot.DEAD_LETTERS_TABLE,
                    row -> inReadModel.put(row.getString(1), row.getString(2)))));
    return merge(survivingCopies, survivingCopies.topics().getDeadLetterTopic(), inReadModel);
  }

  static MetadataStore toMetadataStore(Map<String, String> entries) {
    return MetadataStore.of(
        entries.entrySet().stream().map(e -> MetadataRecord.of(e.getKey(), e.getValue())).toList());
  }

  /**
   * Returns the writes that make a topic contain the merged entries; a null value removes its key.
   *
   * @param topicIsEmpty false if it is the topic that {@link #inKafka} was read from
   */
  Map<String, @Nullable String> listWrites(boolean topicIsEmpty) {
    Map<String, @Nullable String> writes = new TreeMap<>(merged);
    if (!topicIsEmpty) {
      inKafka.forEach((key, value) -> {
        if (!writes.remove(key, value)) {
          writes.put(key, merged.get(key));
        }
      });
    }
    return writes;
  }

  private static KeyValueMerge merge(
      SurvivingCopies survivingCopies, String topic, Map<String, String> inReadModel) {
    TopicPartition partition = new TopicPartition(topic, 0);
    Map<String, String> inKafka = new HashMap<>();
    Map<String, String> merged = new HashMap<>(inReadModel);
    survivingCopies
        .kafkaReader()
        .read(
            partition,
            record -> {
              String key = new String(record.key(), UTF_8);
              String value = record.value() == null ? null : new String(record.value(), UTF_8);
              inKafka.compute(key, (_, _) -> value);
              if (record.offset() >= survivingCopies.getReadModelOffset(partition)) {
                merged.compute(key, (_, _) -> value);
              }
            });
    return new KeyValueMerge(inKafka, merged);
  }
}
