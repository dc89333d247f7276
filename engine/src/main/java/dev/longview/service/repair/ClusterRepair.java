package dev.longview.service.repair;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.config.Settings;
import dev.longview.readmodel.ReadModel;
import dev.longview.runtime.DamageGuard;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.TopicReader;
import dev.longview.storage.kafka.TopicSetup;
import dev.longview.storage.kafka.Topics;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.RepairEntry;
import dev.longview.streams.recovery.Changelog;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Repairs a history on a cluster by appending the records that its topics lack. */
final class ClusterRepair {
  private ClusterRepair() {}

  static RepairResult appendMissingRecords(
      HistoryRuntime runtime, Optional<ReadModel> model, String damage) {
    Settings settings = runtime.getSettings();
    Topics topics = new Topics(settings.kafka().prefix());
    try (KafkaClients kafkaClients =
        new KafkaClients(settings.kafka().clientProperties(), topics)) {
      if (kafkaClients.hasMembers(topics.getApplicationId())) {
        throw new InvalidInputException(
            "Another instance is still writing this history. Stop every instance, then run `longview repair` again.");
      }
      Changelog.abortOpenTransactions(kafkaClients);
      Set<String> existingTopics =
          new TopicSetup(kafkaClients, settings.kafka(), settings.storageRetention())
              .listExistingTopics();
      SurvivingCopies survivingCopies =
          new SurvivingCopies(
              topics,
              (partition, action) -> {
                if (existingTopics.contains(partition.topic())) {
                  try (TopicReader reader = new TopicReader(kafkaClients, List.of(partition))) {
                    reader.readToEnd(action);
                  }
                }
              },
              model
                  .map(readModel ->
                      DamageGuard.findTruncatedLogs(kafkaClients, existingTopics, readModel)
                          .keySet())
                  .orElse(Set.of()),
              model,
              model.map(ReadModel::readOffsets).orElse(Map.of()),
              false,
              false);
      boolean modelIsObsolete =
          model.isPresent() && isObsolete(model.get(), kafkaClients, existingTopics, settings);
      HistoryRewrite rewrite =
          new HistoryRewrite(
              runtime, modelIsObsolete ? survivingCopies.withoutReadModel() : survivingCopies);
      if (modelIsObsolete) {
        rewrite.addLoss(
            "This data directory's read model is too old to have applied every delete, so none of its rows was restored.");
      }
      rewrite.createTopics(kafkaClients);
      return rewrite.writeTo(kafkaClients, false, damage);
    }
  }

  /**
   * Whether {@code model} may have missed deletes. After another instance has repaired the history
   * and resumed, compaction may remove tombstones that it has not read.
   */
  private static boolean isObsolete(
      ReadModel model, KafkaClients kafkaClients, Set<String> topics, Settings settings) {
    if (!topics.contains(kafkaClients.getTopics().getMetadataTopic())
        || !model.mayHaveMissedDeletes(settings.storageRetention())) {
      return false;
    }
    try (KafkaMetadataStore metadataStore = new KafkaMetadataStore(kafkaClients)) {
      return RepairEntry.isMissingFrom(model.getMetadataStore(), metadataStore);
    }
  }
}
