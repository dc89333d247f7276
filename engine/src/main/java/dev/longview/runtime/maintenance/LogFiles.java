package dev.longview.runtime.maintenance;

import dev.longview.common.errors.LongviewException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/**
 * Inspects the files of the embedded broker while it renames and deletes them.
 *
 * <p>Kafka's log cleaner replaces a group of segments in these steps:
 *
 * <ol>
 *   <li>It writes {@code N.log.cleaned}, and renames that to {@code N.log.swap}.
 *   <li>It serves reads from the new segment.
 *   <li>It renames each replaced segment to {@code .log.deleted}, which is deleted after a delay.
 *   <li>It renames {@code N.log.swap} to {@code N.log}.
 * </ol>
 *
 * <p>A directory listing is not atomic: it can omit both names of a file that is renamed meanwhile.
 * So each check uses two consecutive listings. If the first has no {@code .swap} file, every
 * replacement that was serving reads when it started has finished its renames, and the second
 * listing includes whatever remains of the replaced segments.
 */
final class LogFiles {
  private static final String SEGMENT_SUFFIX = ".log";
  private static final String SWAP_SUFFIX = ".log.swap";
  private static final String DELETED_PARTITION_SUFFIX = "-delete";

  private final Path logDirectory;
  private final Function<Path, List<String>> nameLister;

  LogFiles(Path logDirectory) {
    this(logDirectory, LogFiles::listNames);
  }

  LogFiles(Path logDirectory, Function<Path, List<String>> nameLister) {
    this.logDirectory = logDirectory;
    this.nameLister = nameLister;
  }

  /** Lists the base offsets of the segments of {@code partition}, in ascending order. */
  List<Long> listBaseOffsets(TopicPartition partition) {
    return nameLister.apply(resolveDirectory(partition)).stream()
        .filter(name -> name.endsWith(SEGMENT_SUFFIX))
        .map(name -> Long.parseLong(name.replace(SEGMENT_SUFFIX, "")))
        .sorted()
        .toList();
  }

  /** Whether the broker still served every segment of {@code baseOffsets} when this call began. */
  boolean hasSegments(TopicPartition partition, List<Long> baseOffsets) {
    return nameLister.apply(resolveDirectory(partition)).stream()
            .noneMatch(name -> name.endsWith(SWAP_SUFFIX))
        && listBaseOffsets(partition).containsAll(baseOffsets);
  }

  /** Returns false only if every segment that was replaced before this call has been deleted. */
  boolean hasReplacedSegments(TopicPartition partition) {
    return listNamesTwice(resolveDirectory(partition))
        .anyMatch(name -> name.contains(SEGMENT_SUFFIX + "."));
  }

  /** Whether the directory of a deleted partition remains. */
  boolean hasDeletedPartitions() {
    return listNamesTwice(logDirectory).anyMatch(name -> name.endsWith(DELETED_PARTITION_SUFFIX));
  }

  /**
   * Returns the offset before which the log cleaner has processed every record of {@code
   * partition}. The cleaner stores it after it has replaced all segments of a pass.
   */
  long readCleanerCheckpoint(TopicPartition partition) {
    Path file = logDirectory.resolve("cleaner-offset-checkpoint");
    String linePrefix = partition.topic() + " " + partition.partition() + " ";
    try {
      return Files.readAllLines(file).stream()
          .filter(line -> line.startsWith(linePrefix))
          .mapToLong(line -> Long.parseLong(line.substring(linePrefix.length())))
          .findFirst()
          .orElse(0);
    } catch (IOException e) {
      throw createReadException(file, e);
    }
  }

  /**
   * Whether the first segment that the log cleaner has yet to compact has records, and was last
   * modified before {@code threshold}. The active segment is never compacted, and does not count.
   */
  boolean hasDirtySegmentBefore(TopicPartition partition, Instant threshold) {
    long firstDirtyOffset = readCleanerCheckpoint(partition);
    List<Long> baseOffsets = listBaseOffsets(partition);
    return baseOffsets.stream()
        .limit(Math.max(0, baseOffsets.size() - 1))
        .filter(baseOffset -> baseOffset >= firstDirtyOffset)
        .findFirst()
        .map(baseOffset -> resolveSegment(partition, baseOffset).toFile())
        .filter(file -> file.length() > 0 && file.lastModified() < threshold.toEpochMilli())
        .isPresent();
  }

  private Path resolveSegment(TopicPartition partition, long baseOffset) {
    return resolveDirectory(partition)
        .resolve(String.format(Locale.ROOT, "%020d%s", baseOffset, SEGMENT_SUFFIX));
  }

  private Path resolveDirectory(TopicPartition partition) {
    return logDirectory.resolve(partition.toString());
  }

  private Stream<String> listNamesTwice(Path directory) {
    List<String> firstListing = nameLister.apply(directory);
    List<String> secondListing = nameLister.apply(directory);
    return Stream.concat(firstListing.stream(), secondListing.stream());
  }

  private static List<String> listNames(Path directory) {
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.map(entry -> entry.getFileName().toString()).toList();
    } catch (IOException e) {
      throw createReadException(directory, e);
    }
  }

  private static LongviewException createReadException(Path path, IOException cause) {
    return new LongviewException(
        "Can't read %s (%s). Check its owner and its disk.".formatted(path, cause), cause);
  }
}
