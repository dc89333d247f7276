package dev.longview.runtime.maintenance;

import dev.longview.common.Notice;
import dev.longview.config.StorageRetentionConfig;
import dev.longview.internal.CompactableStore;
import dev.longview.runtime.DataDirectory;
import dev.longview.runtime.EventTimeEvidence;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.InputTopics;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.source.file.TempFiles;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.Topics;
import dev.longview.storage.metadata.ErasureRequest;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.streams.policy.ClockGuard;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/**
 * Physically removes deleted rows from every disk within {@code topics.delete_within}. By default,
 * Kafka never compacts an idle partition, and RocksDB and DuckDB keep deleted data for an unbounded
 * time.
 */
public final class StorageMaintenance {
  /** A read model of this size takes about a second to rewrite. */
  private static final long MAX_BYTES_TO_REWRITE_AFTER_ERASURE = 64L << 20;

  private final HistoryRuntime runtime;
  private final KafkaRuntime kafkaRuntime;
  private final StorageRetentionConfig storageRetention;
  private final Runnable onLongWait;

  /**
   * @param onLongWait called before a step that may take minutes, for example to notify the user
   */
  public StorageMaintenance(HistoryRuntime runtime, Runnable onLongWait) {
    this.runtime = runtime;
    this.onLongWait = onLongWait;
    kafkaRuntime = runtime.getKafkaRuntime();
    storageRetention = runtime.getSettings().storageRetention();
  }

  /**
   * Runs the cheap maintenance steps, and {@link #runCleanup} once per compaction step of {@link
   * StorageRetentionConfig}.
   */
  public void runIfDue() {
    kafkaRuntime.reconcileRetention();
    EventTimeEvidence.recordEvidence(runtime);

    new MetadataScrubber(runtime).scrubIfNamedBy(listOperationsToScrub());
    InputTopics inputTopics =
        new InputTopics(kafkaRuntime.getKafkaClients(), kafkaRuntime.getMetadataStore());
    inputTopics.recordLosses(runtime.getClock().instant());
    inputTopics.trimProcessed(List.of(kafkaRuntime.getKafkaClients().getTopics().getKeyedTopic()));
    Duration sinceLastCleanup =
        Duration.between(getLastCleanupTime(), runtime.getClock().instant());
    if (sinceLastCleanup.abs().compareTo(storageRetention.getCompactionStep()) >= 0) {
      runCleanup();
    }
  }

  /**
   * Redacts the erased people from the metadata, and then cleans up as {@link #runCleanup} does,
   * unless the read model is large. Rewriting it and RocksDB would then take time in proportion to
   * the history and block queries meanwhile, although the deletion is complete only once Kafka has
   * compacted its logs, days later.
   */
  public void cleanUpAfterErasure() {
    List<ErasureRequest> pendingRequests = rollLogs(true);
    if (runtime.getReadModel().getFileSize() <= MAX_BYTES_TO_REWRITE_AFTER_ERASURE) {
      removeDeletedRows(pendingRequests);
      return;
    }
    Instant dueAt = getLastCleanupTime().plus(storageRetention.getCompactionStep());
    runtime.reportNotice(
        Notice.note(
            "Storage maintenance, which is next due on %s, removes the erased rows from the files of the read model and the state. To do that now, run `longview purge`."
                .formatted(LocalDate.ofInstant(dueAt, runtime.getSettings().zone()))));
  }

  /** Physically removes, now, all deleted rows that no retained version needs. */
  public void runCleanup() {
    Instant lastCleanupTime = getLastCleanupTime();
    new MetadataScrubber(runtime)
        .scrubIfNamedBy(
            WriteOperation.listAll(kafkaRuntime.getMetadataStore()).stream()
                .filter(operation -> !operation.startedAt().isBefore(lastCleanupTime))
                .toList());
    removeDeletedRows(rollLogs(false));
  }

  /**
   * Compacts each store, and records those of {@code pendingRequests} whose deletion is complete.
   */
  private void removeDeletedRows(List<ErasureRequest> pendingRequests) {
    // A tombstone's key is removed only by a second compaction, so a delete stays relevant for all
    // of topics.delete_within.
    List<String> topicsWithRecentDeletes =
        listTopicsWithDeletesSince(getLastCleanupTime().minus(storageRetention.deleteWithin()));
    if (!topicsWithRecentDeletes.isEmpty()) {
      onLongWait.run();
      CompactableStore.compactAllUnder(runtime.getDataDirectory().getStateDirectory());
    }
    deleteReplacedCopies();
    boolean scrubbed = runtime.getReadModel().scrubDeletedRows();
    if (runtime.getSettings().kafka().isEmbedded()) {
      // The embedded broker stops when the command exits, which would abort an unfinished
      // compaction.
      new LogCompactionMonitor(
              runtime.getDataDirectory().getKafkaDirectory(),
              kafkaRuntime.getKafkaClients(),
              runtime.getDamageGuard()::checkAllLogs)
          .awaitOverdueCompaction(topicsWithRecentDeletes);
    }
    if (scrubbed) {
      new DeletionCheck(runtime).recordFinishedDeletions(pendingRequests);
      runtime.getDataDirectory().recordMaintenanceTime(runtime.getClock().instant());
    } else {
      runtime.reportNotice(
          Notice.note(
              "A query is still running, so deleted rows will be removed from the read model's files later."));
    }
  }

  /**
   * Closes the log segments that may hold deleted rows, deletes the processed input, and returns
   * the erasure requests that those segments cover.
   *
   * @param followsErasure whether to redact the metadata even without a pending request, as on a
   *     cluster
   */
  private List<ErasureRequest> rollLogs(boolean followsErasure) {
    DeletionCheck deletionCheck = new DeletionCheck(runtime);
    KafkaClients kafkaClients = kafkaRuntime.getKafkaClients();
    InputTopics inputTopics = new InputTopics(kafkaClients, kafkaRuntime.getMetadataStore());
    List<ErasureRequest> pendingRequests;
    try (var _ = kafkaRuntime.getWriterLock().acquire()) {
      pendingRequests = deletionCheck.listPendingRequests();
      List<ErasureRequest> unrecordedRequests =
          deletionCheck.listUnrecordedRequests(pendingRequests);
      // An erasure may have been interrupted between the completion of its request and the
      // redaction. The redacted entries must precede the end offsets.
      if (followsErasure || !unrecordedRequests.isEmpty()) {
        new MetadataScrubber(runtime).scrubAll();
      }
      SegmentRoller.rollSegments(kafkaClients, listPartitionsToRoll(inputTopics));
      deletionCheck.recordEndOffsets(unrecordedRequests);
      SegmentRoller.deleteLeadingAbortedRecords(
          kafkaClients, new TopicPartition(kafkaClients.getTopics().getPartialRowsTopic(), 0));
    }
    inputTopics.trimProcessed(inputTopics.listNames());
    TempFiles.deleteAbandonedCopies(Path.of(System.getProperty("java.io.tmpdir")));
    return pendingRequests;
  }

  /**
   * An input partition is rolled only if it is idle. Otherwise the aborted record could join the
   * segment of its last events. The topology commits no offset after it until further input
   * arrives, so that segment would never be deleted.
   */
  private List<TopicPartition> listPartitionsToRoll(InputTopics inputTopics) {
    KafkaClients kafkaClients = kafkaRuntime.getKafkaClients();
    String keyedTopic = kafkaClients.getTopics().getKeyedTopic();
    List<String> topics = new ArrayList<>(listTopicsWithDeletesSince(Instant.MIN));
    topics.add(keyedTopic);
    topics.add(kafkaClients.getTopics().getPartialRowsTopic());
    List<TopicPartition> partitions = new ArrayList<>(kafkaClients.listPartitions(topics));
    partitions.addAll(
        SegmentRoller.listIdlePartitions(
            kafkaClients,
            inputTopics.listNames().stream().filter(topic -> !topic.equals(keyedTopic)).toList(),
            storageRetention.getCompactionStep()));
    return partitions;
  }

  /**
   * Lists the latest operation if it discarded rows of erased people, and the failed operations
   * just before it, after which no maintenance ran. {@link #runCleanup} checks all other
   * operations, since that costs many lookups in the erasure list.
   */
  private List<WriteOperation> listOperationsToScrub() {
    KafkaMetadataStore metadataStore = kafkaRuntime.getMetadataStore();
    if (metadataStore.getJsonById(MetadataTypes.ERASURE_REQUEST.name()).isEmpty()) {
      return List.of();
    }
    List<WriteOperation> operations = WriteOperation.listAll(metadataStore).reversed();
    return Stream.concat(
            operations.stream()
                .limit(1)
                .filter(
                    operation -> operation.sumCounts().erased() > 0 || operation.error() != null),
            operations.stream().skip(1).takeWhile(operation -> operation.error() != null))
        .toList();
  }

  /**
   * Deletes the copies that a repair replaced, which may contain rows that have been deleted since.
   */
  private void deleteReplacedCopies() {
    Path copies = runtime.getDataDirectory().getReplacedCopiesDirectory();
    long modifiedMillis = copies.toFile().lastModified();
    if (modifiedMillis > 0
        && modifiedMillis
            < ClockGuard.of(kafkaRuntime.getMetadataStore())
                .getRetentionTime(runtime.getClock().instant())
                .minus(storageRetention.getCompactionStep())
                .toEpochMilli()) {
      try {
        DataDirectory.deleteTree(copies);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private List<String> listTopicsWithDeletesSince(Instant since) {
    Topics topicNames = kafkaRuntime.getKafkaClients().getTopics();
    Set<String> topics = new TreeSet<>();
    DeletionCheck deletionCheck = new DeletionCheck(runtime);
    boolean hasErasure = !deletionCheck.listPendingRequests().isEmpty();
    for (WriteOperation load : WriteOperation.listAll(kafkaRuntime.getMetadataStore())) {
      if (load.startedAt().isAfter(since)) {
        hasErasure |= load.command().equals(WriteOperation.ERASE);
        load.countDeletedRowsByTable()
            .keySet()
            .forEach(table -> topics.add(topicNames.getHistoryTopic(table)));
      }
    }
    if (hasErasure) {
      // An erasure also deletes rows that only earlier versions contain, and its counts omit those.
      topics.addAll(deletionCheck.listCompactedTopics());
    }
    if (!topics.isEmpty()) {
      topics.addAll(List.of(topicNames.getChangelogTopic(), topicNames.getMetadataTopic()));
    }
    return List.copyOf(topics);
  }

  /** Each instance cleans its own disk, so the time is stored in its data directory. */
  private Instant getLastCleanupTime() {
    return runtime
        .getDataDirectory()
        .findLastMaintenanceTime()
        .orElseGet(
            () -> HistoryManifest.of(kafkaRuntime.getMetadataStore()).orElseThrow().createdAt());
  }
}
