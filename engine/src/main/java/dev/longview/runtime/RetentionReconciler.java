package dev.longview.runtime;

import dev.longview.config.RetentionPolicy;
import dev.longview.config.Settings;
import dev.longview.config.TableSettings;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.metadata.AuditEntry;
import dev.longview.storage.metadata.EffectiveRetention;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.ReplacedTables;
import dev.longview.storage.metadata.RestoreMarker;
import dev.longview.streams.policy.ClockGuard;
import dev.longview.streams.policy.RetentionPolicyWriter;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * Applies the configured retention policies, except those that would delete stored rows sooner than
 * the effective ones.
 */
final class RetentionReconciler {
  private RetentionReconciler() {}

  static void applySafeChanges(
      KafkaMetadataStore metadataStore, Settings settings, KafkaClients kafkaClients, Instant now) {
    ClockGuard.recordClock(metadataStore, settings.zone(), now);
    if (RestoreMarker.find(metadataStore).isPresent()) {
      // The restore compares the configuration with the backup's policies when it ends.
      return;
    }
    Map<String, EffectiveRetention> changes = new HashMap<>();
    for (TableSettings table : ConfiguredRetention.listAll(settings, metadataStore)) {
      String name = table.definition().name();
      // A stated policy is stored before the table is, since its first write may have no
      // configuration.
      boolean isUnused = ReplacedTables.isUnused(metadataStore, table.definition());
      if (isUnused && !table.retention().stated()) {
        continue;
      }
      RetentionPolicy currentPolicy = EffectiveRetention.getPolicy(metadataStore, name);
      boolean needsConfirmation =
          !isUnused
              && EffectiveRetention.deletesSooner(table.retention(), currentPolicy)
              && (hasHistoryRecords(kafkaClients, name)
                  || awaitsSeedRows(metadataStore, kafkaClients, name));
      if (!currentPolicy.equals(table.retention()) && !needsConfirmation) {
        changes.put(name, new EffectiveRetention(table.retention()));
      }
    }
    RetentionPolicyWriter.applyPolicies(
        metadataStore,
        changes,
        metadataStore,
        settings.zone(),
        now,
        AuditEntry.getProcessUser(),
        now);
  }

  private static boolean awaitsSeedRows(
      KafkaMetadataStore metadataStore, KafkaClients kafkaClients, String table) {
    return metadataStore.get(MetadataTypes.TABLE_SEED, table).isPresent()
        && hasHistoryRecords(kafkaClients, BuiltInTables.OPENS.name());
  }

  private static boolean hasHistoryRecords(KafkaClients kafkaClients, String table) {
    List<TopicPartition> partitions =
        kafkaClients.listPartitions(List.of(kafkaClients.getTopics().getHistoryTopic(table)));
    return kafkaClients.fetchEndOffsets(partitions).values().stream().anyMatch(end -> end > 0);
  }
}
