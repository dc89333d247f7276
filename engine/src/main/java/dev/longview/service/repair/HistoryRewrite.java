package dev.longview.service.repair;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.json.Json;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.registry.LocalSchemaRegistry;
import dev.longview.schema.registry.RestSchemaRegistry;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.schema.table.Rejection;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.TopicSetup;
import dev.longview.storage.metadata.ChangelogIdentity;
import dev.longview.storage.metadata.DataLoss;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.LostInput;
import dev.longview.storage.metadata.MetadataBatch;
import dev.longview.storage.metadata.MetadataRecord;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataType;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.RepairEntry;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.storage.record.DeadLetter;
import dev.longview.streams.policy.ErasureFilter;
import dev.longview.streams.policy.PolicySnapshot;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Writes the merged metadata store, history and dead letters to Kafka. It is safe to run again. */
final class HistoryRewrite {
  private final HistoryRuntime runtime;
  private final SurvivingCopies survivingCopies;
  private final KeyValueMerge metadataMerge;
  private final MetadataStore mergedMetadata;
  private final Instant now;
  private final List<String> otherLosses = new ArrayList<>();

  /**
   * Merges the metadata store, and throws if it lacks an entry that is required to read the
   * history.
   */
  HistoryRewrite(HistoryRuntime runtime, SurvivingCopies survivingCopies) {
    this.runtime = runtime;
    this.survivingCopies = survivingCopies;
    now = runtime.getClock().instant();
    metadataMerge = KeyValueMerge.mergeMetadata(survivingCopies);
    mergedMetadata = KeyValueMerge.toMetadataStore(metadataMerge.merged());
    HistoryManifest.of(mergedMetadata)
        .orElseThrow(() -> Repair.createMissingMetadataException("its first entry"))
        .checkFormat();
    runtime.getStoredSettings().resolveFrom(mergedMetadata);
  }

  /** Reports that some entries of the metadata store are in no surviving copy. */
  void addLostMetadataEntries() {
    addLoss(
        "Entries of the metadata store are lost, and no read model has them. Check `longview loads` and"
            + " `longview cursors`, and repeat every erasure that `longview audit` doesn't list.");
  }

  void addLoss(String message) {
    otherLosses.add(message);
  }

  MetadataStore getMetadataStore() {
    return mergedMetadata;
  }

  void addLostInput(String id, LostInput loss) {
    putEntry(MetadataTypes.LOST_INPUT, id, loss);
    otherLosses.add(loss.formatMessage());
  }

  /** Creates the topics that {@code target} lacks. */
  void createTopics(KafkaClients target) {
    TopicSetup setup =
        new TopicSetup(
            target, runtime.getSettings().kafka(), runtime.getSettings().storageRetention());
    setup.ensureMetadataTopic();
    setup.ensureTopics(
        mergedMetadata.getAll(MetadataTypes.TABLE).stream().map(StoredTable::toTopics).toList(),
        HistoryManifest.of(mergedMetadata).orElseThrow().partitions());
  }

  /**
   * Writes the history first and the metadata store last.
   *
   * @param targetIsEmpty false if {@code target} is the damaged cluster, which then receives only
   *     the records that it lacks
   */
  RepairResult writeTo(KafkaClients target, boolean targetIsEmpty, String damage) {
    ZoneId zone = runtime.getSettings().zone();
    PolicySnapshot policies = new PolicySnapshot(mergedMetadata, zone);
    List<TableOutcome> outcomes;
    try (CheckedProducer producer = new CheckedProducer(target)) {
      outcomes =
          new HistoryMerge(
                  survivingCopies,
                  policies,
                  openRegistry(),
                  zone,
                  now,
                  runtime.getDataDirectory().getScratchDirectory())
              .run((partition, key, revisions) -> {
                int firstIndex =
                    targetIsEmpty ? 0 : KeyHistory.findLastIndex(revisions, Revision::inKafka) + 1;
                for (Revision revision : revisions.subList(firstIndex, revisions.size())) {
                  producer.send(
                      new ProducerRecord<>(
                          partition.topic(),
                          partition.partition(),
                          revision.timestamp(),
                          key,
                          revision.value(),
                          revision.provenance().toHeaders()));
                }
              });
      writeDeadLetters(producer, policies, targetIsEmpty);
    }

    RepairResult result = createResult(damage, outcomes);
    result.gaps().forEach(loss -> putEntry(MetadataTypes.DATA_LOSS, loss.getId(), loss));
    putEntry(
        MetadataTypes.REPAIR,
        UUID.randomUUID().toString(),
        new RepairEntry(now, result.restoredRows(), result.lostRows()));
    // Removing the ChangelogIdentity forces a rebuild of the state from the repaired history.
    metadataMerge.merged().remove(MetadataTypes.CHANGELOG_IDENTITY.formatKey(ChangelogIdentity.ID));
    List<MetadataRecord> records = new ArrayList<>();
    metadataMerge
        .listWrites(targetIsEmpty)
        .forEach((key, json) -> records.add(MetadataRecord.of(key, json)));
    try (KafkaMetadataStore targetMetadata = new KafkaMetadataStore(target)) {
      targetMetadata.write(new MetadataBatch().copyRecords(records));
    }
    return result;
  }

  private void writeDeadLetters(
      CheckedProducer producer, PolicySnapshot policies, boolean targetIsEmpty) {
    KeyValueMerge deadLetters = KeyValueMerge.mergeDeadLetters(survivingCopies);
    Map<String, ErasureFilter> erasures = new HashMap<>();
    policies
        .getTables()
        .forEach(table ->
            erasures.put(table.getName(), policies.createErasureFilter(table.definition())));
    deadLetters
        .merged()
        .values()
        .removeIf(json -> {
          Rejection rejection = DeadLetter.parse(json.getBytes(UTF_8)).rejection();
          ErasureFilter filter = erasures.get(rejection.table());
          return filter == null || filter.rejects(rejection);
        });
    deadLetters
        .listWrites(targetIsEmpty)
        .forEach((key, json) ->
            producer.send(
                new ProducerRecord<>(
                    survivingCopies.topics().getDeadLetterTopic(),
                    key.getBytes(UTF_8),
                    json == null ? null : json.getBytes(UTF_8))));
  }

  private RepairResult createResult(String damage, List<TableOutcome> outcomes) {
    List<RepairResult.Table> tables = new ArrayList<>();
    List<DataLoss> gaps = new ArrayList<>();
    Set<String> gapIds = new HashSet<>();
    long restoredRowCount = 0;
    long lostRowCount = 0;
    for (TableOutcome outcome : outcomes) {
      String name = outcome.table.name();
      tables.add(
          new RepairResult.Table(
              name,
              outcome.rowCount,
              outcome.restoredRowCount,
              outcome.lostRowCount,
              outcome.lostRowExamples));
      gaps.addAll(
          outcome.listLosses(
              WriteOperation.getLastId(mergedMetadata),
              now,
              LocalDate.ofInstant(now, runtime.getSettings().zone())));
      if (outcome.unknownLossStartDay != null) {
        otherLosses.add(
            "The state's changelog has lost records too, so no copy in this data directory tells whether "
                + name
                + " has lost further rows.");
      }
      if (outcome.undeletedRowCount > 0) {
        otherLosses.add(
            "%,d rows of %s are kept although the state doesn't list them. Repeat any undo, truncate or snapshot load that was running when Kafka stopped."
                .formatted(outcome.undeletedRowCount, name));
      }
      if (outcome.table.sourceTable() == null) {
        restoredRowCount += outcome.restoredRowCount;
        lostRowCount += outcome.lostRowCount;
      }
    }
    return new RepairResult(
        damage,
        restoredRowCount,
        lostRowCount,
        tables,
        gaps.stream().filter(gap -> gapIds.add(gap.getId())).toList(),
        otherLosses);
  }

  private SchemaRegistry openRegistry() {
    return runtime
        .getSettings()
        .registry()
        .<SchemaRegistry>map(RestSchemaRegistry::new)
        .orElseGet(() ->
            new LocalSchemaRegistry(
                new LocalSchemaRegistry.Storage() {
                  @Override
                  public Map<String, String> load() {
                    return mergedMetadata.getAllById(MetadataTypes.REGISTRY);
                  }

                  @Override
                  public void put(String key, String value) {
                    putEntry(MetadataTypes.REGISTRY, key, value);
                  }
                }));
  }

  private <T> void putEntry(MetadataType<T> type, String id, T entry) {
    metadataMerge.merged().put(type.formatKey(id), Json.write(entry));
  }
}
