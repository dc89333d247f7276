package dev.longview.service.backup;

import dev.longview.common.Notice;
import dev.longview.config.RetentionPolicy;
import dev.longview.config.TableSettings;
import dev.longview.runtime.ConfiguredRetention;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.AuditEntry;
import dev.longview.storage.metadata.EffectiveRetention;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.record.Provenance;
import dev.longview.streams.control.ControlMessage;
import dev.longview.streams.policy.RetentionPolicyWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Applies the retention policies of a backup, once its rows have been restored. */
final class RestoredRetention {
  private RestoredRetention() {}

  /**
   * Makes the policies effective, and waits until the topology applies them. A configured retention
   * that deletes sooner than the backup's stays pending until it is confirmed.
   */
  static void applyPolicies(
      HistoryRuntime runtime,
      MetadataStore backupMetadata,
      Manifest manifest,
      Consumer<Notice> noticeListener) {
    KafkaRuntime kafkaRuntime = runtime.getKafkaRuntime();
    Map<String, EffectiveRetention> retention = backupMetadata.getAllById(MetadataTypes.RETENTION);
    List<String> retentionRemovedTables = new ArrayList<>();
    for (TableSettings table : ConfiguredRetention.of(runtime.getSettings(), backupMetadata)) {
      String name = table.definition().name();
      RetentionPolicy backupPolicy = EffectiveRetention.getPolicy(backupMetadata, name);
      if (!EffectiveRetention.deletesSooner(table.retention(), backupPolicy)) {
        retention.put(name, new EffectiveRetention(table.retention()));
      }
      if (backupPolicy.period() != null && table.retention().period() == null) {
        retentionRemovedTables.add(name);
      }
    }

    RetentionPolicyWriter.applyPolicies(
        kafkaRuntime.getMetadataStore(),
        retention,
        backupMetadata,
        runtime.getSettings().zone(),
        manifest.createdAt(),
        AuditEntry.getProcessUser(),
        runtime.getClock().instant());
    if (BuiltInTables.ALL.stream()
        .filter(TableDefinition::isEventTable)
        .map(table -> EffectiveRetention.getPolicy(backupMetadata, table.name()))
        .anyMatch(
            policy -> policy.period() != null && policy.basis() == RetentionPolicy.Basis.LOAD)) {
      // Only a rebuilt state store records that old events may have been purged and must not be
      // readmitted.
      kafkaRuntime.rebuildState();
    }
    kafkaRuntime
        .getTopologyClient()
        .sendControlMessage(ControlMessage.createSync(Provenance.NO_LOAD));
    if (!retentionRemovedTables.isEmpty()) {
      noticeListener.accept(
          Notice.note(
              "The backup had a retention period for %s, and this configuration sets `forever`. Nothing expires there."
                  .formatted(String.join(", ", retentionRemovedTables))));
    }
  }
}
