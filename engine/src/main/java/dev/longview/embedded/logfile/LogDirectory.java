package dev.longview.embedded.logfile;

import dev.longview.common.errors.LongviewException;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.storage.internals.checkpoint.CleanShutdownFileHandler;
import org.apache.kafka.storage.internals.checkpoint.OffsetCheckpointFile;
import org.apache.kafka.storage.internals.log.LogDirFailureChannel;

/** The layout of a broker's {@code log.dirs} directory, which may be missing. */
public record LogDirectory(Path root) {
  public static final TopicPartition CLUSTER_METADATA = new TopicPartition("__cluster_metadata", 0);
  public static final TopicPartition GROUP_OFFSETS = new TopicPartition("__consumer_offsets", 0);

  static final String RECOVERY_POINTS = "recovery-point-offset-checkpoint";
  static final String HIGH_WATERMARKS = "replication-offset-checkpoint";
  static final String START_OFFSETS = "log-start-offset-checkpoint";
  static final String CLEANER_OFFSETS = "cleaner-offset-checkpoint";

  private static final Pattern PARTITION_DIRECTORY =
      Pattern.compile("(.+?)-(\\d{1,9})(\\.\\p{XDigit}{32}-stray)?");

  /** The partitions that have a directory, those that the broker has renamed as stray included. */
  public Set<TopicPartition> listPartitions() {
    return listFiles(root, ".*").stream()
        .flatMap(directory -> parsePartition(directory).stream())
        .collect(Collectors.toSet());
  }

  Path getDirectory(TopicPartition partition) {
    return root.resolve(partition.toString());
  }

  /**
   * Whether the directory has been formatted for a broker, or contains any partition other than the
   * cluster metadata log.
   */
  public boolean isInUse() {
    return Files.exists(root.resolve("meta.properties"))
        || listPartitions().stream().anyMatch(partition -> !partition.equals(CLUSTER_METADATA));
  }

  boolean wasShutDownCleanly() {
    return Files.exists(root.resolve(CleanShutdownFileHandler.CLEAN_SHUTDOWN_FILE_NAME));
  }

  /**
   * Excludes empty stray directories, which result when the broker is killed while creating a
   * partition.
   */
  List<Path> listStrayDirectories(TopicPartition partition) {
    return listFiles(root, Pattern.quote(partition.toString()) + "\\.\\p{XDigit}{32}-stray")
        .stream()
        .filter(directory ->
            listFiles(directory, "\\d{20}\\.log").stream()
                .anyMatch(segment -> segment.toFile().length() > 0))
        .toList();
  }

  /** The partition's stray directories, then its own, which may be missing. */
  public List<Path> listDirectories(TopicPartition partition) {
    return Stream.concat(
            listStrayDirectories(partition).stream(), Stream.of(getDirectory(partition)))
        .toList();
  }

  /** Lists the segments of {@link #listDirectories}, in order of offset. */
  List<Segment> listSegments(TopicPartition partition) {
    return listDirectories(partition).stream()
        .flatMap(directory -> listFiles(directory, "\\d{20}\\.log(\\.swap)?").stream())
        .map(Segment::new)
        .toList();
  }

  /**
   * Reads a checkpoint file, which is empty if it is missing.
   *
   * @return empty if the file can't be parsed
   */
  Optional<Map<TopicPartition, Long>> readCheckpoint(String name) {
    File file = root.resolve(name).toFile();
    try {
      return Optional.of(
          file.exists()
              ? new OffsetCheckpointFile(file, new LogDirFailureChannel(1)).read()
              : Map.of());
    } catch (IOException | KafkaException | IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  /** The entries whose names match {@code regex}, sorted; none if the directory is missing. */
  static List<Path> listFiles(Path directory, String regex) {
    if (!Files.isDirectory(directory)) {
      return List.of();
    }
    Predicate<String> matches = Pattern.compile(regex).asMatchPredicate();
    try (Stream<Path> files = Files.list(directory)) {
      return files.filter(file -> matches.test(file.getFileName().toString())).sorted().toList();
    } catch (NoSuchFileException deletedByBroker) {
      return List.of();
    } catch (IOException e) {
      throw createReadFailure(directory, e);
    }
  }

  static LongviewException createReadFailure(Path path, IOException cause) {
    return new LongviewException(
        "Can't read %s (%s). Check its owner and its disk.".formatted(path, cause), cause);
  }

  private static Optional<TopicPartition> parsePartition(Path directory) {
    Matcher name = PARTITION_DIRECTORY.matcher(directory.getFileName().toString());
    return name.matches() && Files.isDirectory(directory)
        ? Optional.of(new TopicPartition(name.group(1), Integer.parseInt(name.group(2))))
        : Optional.empty();
  }
}
