package dev.longview.embedded.logfile;

import java.nio.file.Files;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/**
 * Finds damage in a broker's log files. The broker's checkpoints, indexes and producer snapshots
 * give the end offset that each log must have reached.
 */
public final class LogChecker {
  /** The key of a problem that concerns no single partition. */
  public static final TopicPartition ALL_PARTITIONS = new TopicPartition("", -1);

  /** A running broker replaces files as it compacts, so a problem must be seen this many times. */
  private static final int MAX_ATTEMPTS = 3;

  private final LogDirectory logs;
  private final boolean brokerRunning;
  private final Map<TopicPartition, Long> minEndOffsets;

  /**
   * {@code minEndOffsets} are offsets that a consumer has reached. The segments that it has yet to
   * read are scanned completely.
   */
  public LogChecker(
      LogDirectory logs, boolean brokerRunning, Map<TopicPartition, Long> minEndOffsets) {
    this.minEndOffsets = minEndOffsets;
    this.logs = logs;
    this.brokerRunning = brokerRunning;
  }

  /**
   * Checks every partition. Unless {@code scanFully} selects it, only the end of each segment is
   * read, and the segments that the broker would recover after an unclean stop.
   *
   * @return the first problem of each damaged partition, as a sentence
   */
  public Map<TopicPartition, String> findProblems(Predicate<TopicPartition> scanFully) {
    Map<TopicPartition, String> problems = findProblemsOnce(_ -> true, scanFully);
    for (int attempt = 1;
        brokerRunning && !problems.isEmpty() && attempt < MAX_ATTEMPTS;
        attempt++) {
      problems = findProblemsOnce(problems::containsKey, scanFully);
    }
    return problems;
  }

  /** The highest end offset that the broker's files show the partition to have reached. */
  public long findKnownEndOffset(TopicPartition partition) {
    PartitionCheck check =
        new PartitionCheck(logs, partition, readCheckpointedEndOffsets(), brokerRunning);
    check.run(0, Long.MAX_VALUE);
    return check.getKnownEndOffset();
  }

  private Map<TopicPartition, String> findProblemsOnce(
      Predicate<TopicPartition> selected, Predicate<TopicPartition> scanFully) {
    Map<TopicPartition, String> problems =
        new TreeMap<>(Comparator.comparing(TopicPartition::toString));
    if (!logs.isInUse()) {
      return problems;
    }
    findDirectoryProblem().ifPresent(problem -> problems.put(ALL_PARTITIONS, problem));

    Map<TopicPartition, Long> checkpointedEndOffsets = readCheckpointedEndOffsets();
    Map<TopicPartition, Long> recoveryPoints = readCheckpoint(LogDirectory.RECOVERY_POINTS);
    Set<TopicPartition> partitions = new HashSet<>(logs.listPartitions());
    partitions.addAll(checkpointedEndOffsets.keySet());
    partitions.removeIf(selected.negate());
    boolean cleanShutdown = logs.wasShutDownCleanly();
    for (TopicPartition partition : partitions) {
      // The broker never marks the metadata log as closed.
      boolean closed = cleanShutdown && !partition.equals(LogDirectory.CLUSTER_METADATA);
      long recoveryPoint = closed ? Long.MAX_VALUE : recoveryPoints.getOrDefault(partition, 0L);
      new PartitionCheck(logs, partition, checkpointedEndOffsets, brokerRunning)
          .run(
              scanFully.test(partition)
                  ? 0
                  : Math.min(recoveryPoint, minEndOffsets.getOrDefault(partition, Long.MAX_VALUE)),
              recoveryPoint)
          .ifPresent(problem -> problems.put(partition, problem));
    }
    return problems;
  }

  private Optional<String> findDirectoryProblem() {
    if (!Files.exists(logs.root().resolve("meta.properties"))) {
      return Optional.of("meta.properties is missing.");
    }
    if (logs.listPartitions().size() > 1
        && logs.listSegments(LogDirectory.CLUSTER_METADATA).isEmpty()) {
      return Optional.of("The log of " + LogDirectory.CLUSTER_METADATA + " is missing.");
    }
    return Stream.of(
            LogDirectory.RECOVERY_POINTS,
            LogDirectory.HIGH_WATERMARKS,
            LogDirectory.START_OFFSETS,
            LogDirectory.CLEANER_OFFSETS)
        .filter(name -> logs.readCheckpoint(name).isEmpty())
        .map(name -> name + " can't be parsed.")
        .findFirst();
  }

  private Map<TopicPartition, Long> readCheckpointedEndOffsets() {
    Map<TopicPartition, Long> ends = new HashMap<>(readCheckpoint(LogDirectory.RECOVERY_POINTS));
    readCheckpoint(LogDirectory.HIGH_WATERMARKS)
        .forEach((partition, offset) -> ends.merge(partition, offset, Math::max));
    minEndOffsets.forEach((partition, offset) -> ends.merge(partition, offset, Math::max));
    return ends;
  }

  private Map<TopicPartition, Long> readCheckpoint(String name) {
    return logs.readCheckpoint(name).orElse(Map.of());
  }
}
