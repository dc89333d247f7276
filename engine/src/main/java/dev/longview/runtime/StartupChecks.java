package dev.longview.runtime;

import dev.longview.common.errors.DataUnavailableException;
import dev.longview.common.errors.LongviewException;
import dev.longview.readmodel.ReadModel;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.TopicSetup;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.RepairEntry;
import dev.longview.storage.record.DamagedHistoryException;
import java.util.List;
import java.util.Set;

/** Checks a newly connected Kafka cluster against the read model, before anything is written. */
record StartupChecks(
    KafkaClients kafkaClients,
    ReadModel model,
    DataDirectory dataDirectory,
    DamageGuard damageGuard) {
  /** Runs when Kafka holds no history. */
  void checkMayCreateHistory(boolean mayCreate) {
    if (HistoryManifest.of(model.getMetadataStore()).isPresent()) {
      // The damage is not recorded, because the configuration may point to the wrong cluster.
      throw new DamagedHistoryException(describeOtherHistory() + " Do that before a repair.");
    }
    if (!mayCreate) {
      throw new DataUnavailableException(
          "This Kafka holds no history under the prefix %s. Check --config, kafka and topics.prefix."
              .formatted(kafkaClients.getTopics().prefix()));
    }
  }

  /**
   * Throws if the read model belongs to another history. It may be that history's last copy, so it
   * is not modified.
   */
  void checkSameHistory(HistoryManifest kafkaManifest) {
    kafkaManifest.checkFormat();
    if (HistoryManifest.of(model.getMetadataStore())
        .filter(localManifest -> !localManifest.id().equals(kafkaManifest.id()))
        .isPresent()) {
      throw new LongviewException(describeOtherHistory());
    }
  }

  /**
   * Throws if Kafka lacks data that the read model or the metadata store references. {@code
   * existingTopics} must have been listed before {@code metadataStore} was read.
   */
  void checkNoDataLoss(MetadataStore metadataStore, TopicSetup topics, Set<String> existingTopics) {
    if (model.isFullyBuilt()
        && RepairEntry.isMissingFrom(model.getMetadataStore(), metadataStore)) {
      throw damageGuard.recordDamage(
          new DamagedHistoryException(
              "It was repaired from another data directory, and this one may hold further rows."));
    }
    damageGuard.checkEndOffsets(kafkaClients, existingTopics, model);
    // Another instance may have added a table since the topics were listed.
    List<String> missing = findMissingHistoryTopics(metadataStore, existingTopics);
    if (!missing.isEmpty()
        && !findMissingHistoryTopics(metadataStore, topics.listExistingTopics()).isEmpty()) {
      throw damageGuard.recordDamage(
          new DamagedHistoryException(
              "These topics are gone: " + String.join(", ", missing) + "."));
    }
  }

  private List<String> findMissingHistoryTopics(
      MetadataStore metadataStore, Set<String> existingTopics) {
    return metadataStore.getJsonById(MetadataTypes.TABLE.name()).keySet().stream()
        .map(kafkaClients.getTopics()::getHistoryTopic)
        .filter(topic -> !existingTopics.contains(topic))
        .toList();
  }

  private String describeOtherHistory() {
    return ("%s belongs to a history that this Kafka doesn't hold. Check --config, kafka and"
            + " topics.prefix, or give --data a new directory.")
        .formatted(dataDirectory.getRoot());
  }
}
