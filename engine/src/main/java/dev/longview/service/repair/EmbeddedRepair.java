package dev.longview.service.repair;

import dev.longview.common.bytes.ByteInput;
import dev.longview.embedded.Ports;
import dev.longview.embedded.broker.EmbeddedBroker;
import dev.longview.embedded.logfile.CommittedRecordReader;
import dev.longview.embedded.logfile.LogChecker;
import dev.longview.embedded.logfile.LogDirectory;
import dev.longview.readmodel.ReadModel;
import dev.longview.runtime.DataDirectory;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.storage.batch.BatchHeader;
import dev.longview.storage.batch.PartialRows;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.Topics;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.LostInput;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.storage.record.Provenance;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Repairs an embedded history by writing a new log directory next to the damaged one. No broker
 * opens the damaged files.
 */
final class EmbeddedRepair {
  private final HistoryRuntime runtime;
  private final DataDirectory dataDirectory;
  private final Topics topics;
  private final LogDirectory logs;
  private final CommittedRecordReader reader;

  EmbeddedRepair(HistoryRuntime runtime) {
    this.runtime = runtime;
    dataDirectory = runtime.getDataDirectory();
    topics = new Topics(runtime.getSettings().kafka().prefix());
    logs = new LogDirectory(dataDirectory.getKafkaDirectory());
    reader = new CommittedRecordReader(logs);
  }

  /** Returns the path of the new log directory, until it replaces the damaged one. */
  static Path getNewLogDirectory(DataDirectory dataDirectory) {
    return dataDirectory.getRoot().resolve("kafka.repaired");
  }

  RepairResult writeNewLogs(Optional<ReadModel> model, String damage) throws IOException {
    Map<TopicPartition, Long> modelOffsets = model.map(ReadModel::readOffsets).orElse(Map.of());
    Set<TopicPartition> damagedPartitions =
        new HashSet<>(runtime.getDamageGuard().scanAllLogs().keySet());
    LogChecker checker = new LogChecker(logs, false, Map.of());
    modelOffsets.forEach((partition, offset) -> {
      if (checker.findKnownEndOffset(partition) < offset) {
        damagedPartitions.add(partition);
      }
    });
    SurvivingCopies survivingCopies =
        new SurvivingCopies(
            topics,
            (partition, action) -> reader.read(partition, 0, action),
            damagedPartitions,
            model,
            modelOffsets,
            dataDirectory.wasCleanShutdown(),
            true);
    HistoryRewrite rewrite = new HistoryRewrite(runtime, survivingCopies);

    TopicPartition metadataPartition = new TopicPartition(topics.getMetadataTopic(), 0);
    if (damagedPartitions.contains(metadataPartition)
        && (modelOffsets.getOrDefault(metadataPartition, 0L) == 0
            || reader.countUnreadableOffsets(
                    metadataPartition,
                    survivingCopies.getReadModelOffset(metadataPartition),
                    checker.findKnownEndOffset(metadataPartition))
                > 0)) {
      rewrite.addLostMetadataEntries();
    }

    Path newLogs = getNewLogDirectory(dataDirectory);
    DataDirectory.deleteTree(newLogs);
    try (EmbeddedBroker broker =
            EmbeddedBroker.startAuthenticated(newLogs, Ports.findFree(), dataDirectory.getRoot());
        KafkaClients target = new KafkaClients(broker.getClientSettings(), topics)) {
      rewrite.createTopics(target);
      copyUnprocessedInput(target, rewrite, damagedPartitions, checker);
      copyPendingMerges(target, rewrite, damagedPartitions, checker);
      return rewrite.writeTo(target, true, damage);
    }
  }

  /** Copies the duplicates topic, and the live events that were acknowledged and not yet stored. */
  private void copyUnprocessedInput(
      KafkaClients target,
      HistoryRewrite rewrite,
      Set<TopicPartition> damagedPartitions,
      LogChecker checker) {
    Map<TopicPartition, Long> unprocessedOffsets =
        reader.readUnprocessedOffsets(topics.getApplicationId());
    int partitionCount = HistoryManifest.of(rewrite.getMetadataStore()).orElseThrow().partitions();
    Set<TopicPartition> partitions = new HashSet<>(logs.listPartitions());
    partitions.addAll(damagedPartitions);
    Set<String> inputTopics = new HashSet<>(Set.of(topics.getKeyedTopic()));
    rewrite
        .getMetadataStore()
        .getAll(MetadataTypes.TABLE)
        .forEach(table -> inputTopics.add(topics.getInputTopic(table.getName())));
    partitions.removeIf(partition -> !inputTopics.contains(partition.topic()));

    try (CheckedProducer producer = new CheckedProducer(target)) {
      TopicPartition duplicates = new TopicPartition(topics.getDuplicatesTopic(), 0);
      // An undo treats missing records as unknown duplicates only if they are the oldest records of
      // the topic.
      if (!damagedPartitions.contains(duplicates)) {
        reader.read(
            duplicates,
            0,
            record ->
                producer.send(new ProducerRecord<>(record.topic(), record.key(), record.value())));
      }
      for (TopicPartition partition : partitions) {
        long startOffset = unprocessedOffsets.getOrDefault(partition, 0L);
        long replayFromMillis =
            damagedPartitions.contains(LogDirectory.GROUP_OFFSETS)
                ? findSafeReplayTime(rewrite.getMetadataStore(), partition.topic())
                : Long.MIN_VALUE;
        AtomicLong skippedCount = new AtomicLong();
        long lostCount =
            reader.read(
                partition,
                startOffset,
                record -> {
                  if (record.timestamp() < replayFromMillis) {
                    skippedCount.incrementAndGet();
                  } else if (!partition.topic().equals(topics.getKeyedTopic())
                      || isBatchOfLiveEvents(record.value())) {
                    producer.send(
                        new ProducerRecord<>(
                            partition.topic(),
                            partition.partition() % partitionCount,
                            record.key(),
                            record.value(),
                            record.headers()));
                  }
                });
        lostCount += skippedCount.get();
        if (damagedPartitions.contains(partition)) {
          lostCount +=
              reader.countUnreadableOffsets(
                  partition, startOffset, checker.findKnownEndOffset(partition));
        }
        if (lostCount > 0) {
          rewrite.addLostInput(
              UUID.randomUUID().toString(),
              new LostInput(
                  partition.toString(),
                  startOffset,
                  startOffset + lostCount,
                  runtime.getClock().instant()));
        }
      }
    }
  }

  /** Copies the records of the partial-rows topic whose merges have not been completed. */
  private void copyPendingMerges(
      KafkaClients target,
      HistoryRewrite rewrite,
      Set<TopicPartition> damagedPartitions,
      LogChecker checker) {
    TopicPartition partition = new TopicPartition(topics.getPartialRowsTopic(), 0);
    Optional<Long> knownStartOffset = reader.findStartOffset(partition);
    long startOffset = knownStartOffset.orElse(0L);
    // Repeating a completed merge could restore a row that has been deleted since.
    long minLoadTime =
        knownStartOffset.isPresent()
            ? Long.MIN_VALUE
            : findLastMergeTime(rewrite.getMetadataStore());
    long lostCount;
    try (CheckedProducer producer = new CheckedProducer(target)) {
      lostCount =
          reader.read(
              partition,
              startOffset,
              record -> {
                if (PartialRows.readLoadTime(record.value()) >= minLoadTime) {
                  producer.send(new ProducerRecord<>(record.topic(), record.key(), record.value()));
                }
              });
    }
    if (damagedPartitions.contains(partition)) {
      lostCount +=
          reader.countUnreadableOffsets(
              partition, startOffset, checker.findKnownEndOffset(partition));
    }
    if (lostCount > 0) {
      rewrite.addLoss(
          "Records of %s are unreadable, so pending column merges may be lost. Load the latest files of events again, and resend the latest live events."
              .formatted(partition.topic()));
    }
  }

  /**
   * Returns the start, in epoch millis, of the last successful write operation without sources,
   * such as an erasure or a truncation. It has completed every earlier merge.
   */
  private static long findLastMergeTime(MetadataStore metadataStore) {
    return WriteOperation.listAll(metadataStore).stream()
        .filter(operation -> operation.hasSucceeded() && operation.sources().isEmpty())
        .mapToLong(operation -> operation.startedAt().toEpochMilli())
        .max()
        .orElse(Long.MIN_VALUE);
  }

  /**
   * Returns the earliest timestamp that is safe to replay from {@code topic}. Without the consumer
   * group's offsets, processed input would be replayed, and an earlier record could revert a row
   * that a write operation has since updated or deleted.
   */
  private long findSafeReplayTime(MetadataStore metadataStore, String topic) {
    long safeTimeMillis = Long.MIN_VALUE;
    for (StoredTable table : metadataStore.getAll(MetadataTypes.TABLE)) {
      if (topics.getInputTopic(table.getName()).equals(topic)) {
        for (WriteOperation load : WriteOperation.listAll(metadataStore)) {
          if (load.retracted().contains(table.getName())
              || (!table.definition().isEventTable()
                  && load.tables().containsKey(table.getName()))) {
            safeTimeMillis = Math.max(safeTimeMillis, load.startedAt().toEpochMilli());
          }
        }
      }
    }
    return safeTimeMillis;
  }

  /** An interrupted load is run again, so its batches and control messages are dropped. */
  private static boolean isBatchOfLiveEvents(byte @Nullable [] value) {
    return value != null
        && BatchHeader.isBatch(value)
        && BatchHeader.read(new ByteInput(value)).loadId() == Provenance.NO_LOAD;
  }
}
