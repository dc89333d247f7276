package dev.longview.runtime;

import dev.longview.config.KafkaSettings;
import dev.longview.embedded.logfile.LogChecker;
import dev.longview.embedded.logfile.LogDirectory;
import dev.longview.readmodel.ReadModel;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.Topics;
import dev.longview.storage.record.DamagedHistoryException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Utils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Detects that Kafka has lost records, and persists that in the data directory's {@code damaged}
 * file, so that no later process writes or discards a copy until {@code repair} has run.
 * Thread-safe.
 */
public final class DamageGuard {
  private static final Logger LOG = LoggerFactory.getLogger(DamageGuard.class);
  private static final int MAX_PROBLEMS_LISTED = 3;

  private final DataDirectory dataDirectory;
  private final boolean embedded;
  private final Topics topics;
  private final Path markerFile;
  private volatile boolean brokerRunning;
  private volatile boolean ignoringMarker;

  DamageGuard(DataDirectory dataDirectory, KafkaSettings kafka) {
    this.dataDirectory = dataDirectory;
    embedded = kafka.isEmbedded();
    topics = new Topics(kafka.prefix());
    markerFile = dataDirectory.getRoot().resolve("damaged");
  }

  /** Returns the damage that this or an earlier process has recorded. */
  public Optional<DamagedHistoryException> getRecordedDamage() {
    try {
      return !ignoringMarker && Files.exists(markerFile)
          ? Optional.of(new DamagedHistoryException(Files.readString(markerFile)))
          : Optional.empty();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Records {@code damage} durably, unless some is recorded already, and returns it. */
  public synchronized DamagedHistoryException recordDamage(DamagedHistoryException damage) {
    try {
      if (!Files.exists(markerFile)) {
        Files.writeString(
            markerFile, damage.getProblem(), StandardOpenOption.CREATE, StandardOpenOption.SYNC);
        Utils.flushDir(dataDirectory.getRoot());
      }
    } catch (IOException e) {
      damage.addSuppressed(e);
    }
    return damage;
  }

  /**
   * Runs {@code work} with the marker file ignored in this process, so that a repair can verify its
   * result while other processes still see the history as damaged.
   */
  public void runIgnoringRecordedDamage(Runnable work) {
    ignoringMarker = true;
    try {
      work.run();
    } finally {
      ignoringMarker = false;
    }
  }

  /** Deletes the marker file, which lets writers start again. Only a completed repair calls it. */
  public void clearRecordedDamage() {
    dataDirectory.setMarkerFile(markerFile.getFileName().toString(), false);
  }

  public void checkNoDamageRecorded() {
    Optional<DamagedHistoryException> damage = getRecordedDamage();
    if (damage.isPresent()) {
      throw damage.get();
    }
  }

  /**
   * Runs the quick check of the embedded broker's files: the end of every segment, and every log
   * that is read at startup.
   */
  public Optional<DamagedHistoryException> findDamageQuickly() {
    return getRecordedDamage().or(() -> toException(findProblems(this::isReadAtStart)));
  }

  /** Reads every log file of the embedded broker. */
  public Map<TopicPartition, String> scanAllLogs() {
    return findProblems(_ -> true);
  }

  /**
   * Must run before the broker starts, since its log recovery would truncate a damaged log. A
   * damaged changelog partition is deleted, which triggers a rebuild of the state from the history
   * topics.
   */
  void checkBeforeBrokerStarts() {
    checkNoDamageRecorded();
    Map<TopicPartition, String> problems = findProblems(this::isReadAtStart);
    throwIfDamaged(problems);
    if (!problems.isEmpty()) {
      checkAllLogs();
    }
    problems.forEach(this::deleteChangelogPartition);
  }

  /**
   * Reads every log file, and throws if any but the changelog's is damaged.
   *
   * @return whether the changelog is damaged
   */
  public boolean checkAllLogs() {
    checkNoDamageRecorded();
    Map<TopicPartition, String> problems = scanAllLogs();
    throwIfDamaged(problems);
    return !problems.isEmpty();
  }

  /** Must run before the read model is cleared. */
  void checkReadModelCanBeRebuilt() {
    if (embedded && Files.isDirectory(dataDirectory.getStateDirectory())) {
      checkLogDirectoryExists();
    }
    checkAllLogs();
  }

  /**
   * A failure is not recorded as damage, since the command may only be missing its configuration
   * file.
   */
  void checkLogDirectoryExists() {
    if (!new LogDirectory(dataDirectory.getKafkaDirectory()).isInUse()) {
      throw new DamagedHistoryException(
          dataDirectory.getKafkaDirectory()
              + " is missing or empty. If the history is on a cluster, give --config its file instead.");
    }
  }

  /**
   * As {@link #checkEndOffsets}, on the files of a broker that was not shut down cleanly: its
   * checkpoints are stale, and starting it would change the files.
   */
  void checkLogFileEndOffsets(ReadModel readModel) {
    throwIfDamaged(findProblems(_ -> false, readModel.readOffsets()));
  }

  /** Checks that no partition ends before the offset that the read model has reached in it. */
  void checkEndOffsets(KafkaClients kafkaClients, Set<String> existingTopics, ReadModel readModel) {
    throwIfDamaged(findTruncatedLogs(kafkaClients, existingTopics, readModel));
  }

  /**
   * Returns the partitions whose end offset is below the offset that {@code readModel} has indexed.
   */
  public static Map<TopicPartition, String> findTruncatedLogs(
      KafkaClients kafkaClients, Set<String> existingTopics, ReadModel readModel) {
    Map<TopicPartition, Long> indexedOffsets = new HashMap<>(readModel.readOffsets());
    indexedOffsets.values().removeIf(offset -> offset == 0);
    Map<TopicPartition, Long> endOffsets =
        kafkaClients.fetchEndOffsets(
            indexedOffsets.keySet().stream()
                .filter(p -> existingTopics.contains(p.topic()))
                .toList());
    Map<TopicPartition, String> problems =
        new TreeMap<>(Comparator.comparing(TopicPartition::toString));
    indexedOffsets.forEach((partition, offset) -> {
      long endOffset = endOffsets.getOrDefault(partition, 0L);
      if (endOffset < offset) {
        problems.put(
            partition,
            "Partition %s ends at offset %d, and had reached %d."
                .formatted(partition, endOffset, offset));
      }
    });
    return problems;
  }

  void setBrokerRunning(boolean running) {
    brokerRunning = running;
  }

  private boolean isChangelog(TopicPartition partition) {
    return partition.topic().equals(topics.getChangelogTopic());
  }

  /**
   * Converts {@code problems} to an exception. Changelog partitions are ignored, since they can be
   * rebuilt.
   */
  private Optional<DamagedHistoryException> toException(Map<TopicPartition, String> problems) {
    List<String> messages =
        problems.entrySet().stream()
            .filter(problem -> !isChangelog(problem.getKey()))
            .map(Map.Entry::getValue)
            .toList();
    if (messages.isEmpty()) {
      return Optional.empty();
    }
    String listed = messages.stream().limit(MAX_PROBLEMS_LISTED).collect(Collectors.joining(" "));
    int unlistedCount = messages.size() - MAX_PROBLEMS_LISTED;
    return Optional.of(
        new DamagedHistoryException(
            unlistedCount > 0
                ? listed + " Further damaged partitions: " + unlistedCount + "."
                : listed));
  }

  private Map<TopicPartition, String> findProblems(Predicate<TopicPartition> scanFully) {
    return findProblems(scanFully, Map.of());
  }

  private Map<TopicPartition, String> findProblems(
      Predicate<TopicPartition> scanFully, Map<TopicPartition, Long> minEndOffsets) {
    return embedded
        ? new LogChecker(
                new LogDirectory(dataDirectory.getKafkaDirectory()), brokerRunning, minEndOffsets)
            .findProblems(scanFully)
        : Map.of();
  }

  private boolean isReadAtStart(TopicPartition partition) {
    return partition.topic().startsWith("__")
        || partition.topic().equals(topics.getMetadataTopic())
        || (isChangelog(partition) && !Files.isDirectory(dataDirectory.getStateDirectory()));
  }

  private void throwIfDamaged(Map<TopicPartition, String> problems) {
    Optional<DamagedHistoryException> damage = toException(problems);
    if (damage.isPresent()) {
      throw recordDamage(damage.get());
    }
  }

  private void deleteChangelogPartition(TopicPartition partition, String problem) {
    LOG.warn("The state's changelog is damaged, and will be rebuilt. {}", problem);
    try {
      for (Path directory :
          new LogDirectory(dataDirectory.getKafkaDirectory()).listDirectories(partition)) {
        DataDirectory.deleteTree(directory);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
