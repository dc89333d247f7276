package dev.longview.faults;

import dev.longview.runtime.DataDirectory;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;

/** Damages the files in the log directory of a stopped broker. */
final class LogDamage {
  static final Set<Fault> FAULTS =
      Collections.unmodifiableSet(
          EnumSet.range(Fault.FLIP_SEGMENT_BYTE, Fault.DELETE_PARTITION_DIRECTORY));

  /**
   * Prefixes of partition directories. The history is listed twice, to be chosen twice as often.
   */
  private static final List<String> TOPIC_PREFIXES =
      List.of(
          "longview.history.",
          "longview.history.",
          "longview.ledger-",
          "longview.dedup-state-changelog-",
          "longview.keyed-",
          "longview.input.",
          "__consumer_offsets-",
          "__transaction_state-",
          "__cluster_metadata-");

  /** A batch begins with an 8-byte base offset and the 4-byte length of the rest. */
  private static final int BATCH_PREFIX_BYTES = 12;

  /** The base offset, length, leader epoch and magic byte precede the CRC, which omits them. */
  private static final int BATCH_CRC_POSITION = 17;

  /** One damaged file or directory. */
  record Injection(Fault fault, Path partitionDirectory, String description) {}

  private record Batch(long baseOffset, int start, int end) {}

  private final Random random;
  private final boolean onlyReplicaRecoverable;
  private final ShuffledCycle<String> topicPrefixes;

  /**
   * Creates an injector for one deployment.
   *
   * @param onlyReplicaRecoverable whether to inject only damage that replication repairs. After a
   *     kill, a broker validates the CRCs of its active segments, truncates at the first invalid
   *     batch, rebuilds their indexes and fetches the rest. It never compares a closed segment with
   *     the leader's.
   */
  LogDamage(Random random, boolean onlyReplicaRecoverable) {
    this.random = random;
    this.onlyReplicaRecoverable = onlyReplicaRecoverable;
    topicPrefixes = new ShuffledCycle<>(TOPIC_PREFIXES, random);
  }

  /** Injects each fault into a different partition, skipping one that no file is suitable for. */
  List<Injection> injectAll(Path logDirectory, List<Fault> faults) throws IOException {
    List<Injection> injections = new ArrayList<>();
    for (Fault fault : faults) {
      for (int attempt = 0; attempt < TOPIC_PREFIXES.size(); attempt++) {
        List<Path> partitions = listShuffled(logDirectory, topicPrefixes.getNext() + ".*");
        injections.forEach(earlier -> partitions.remove(earlier.partitionDirectory()));
        Optional<Injection> injection = injectIntoFirstSuitable(partitions, fault);
        if (injection.isPresent()) {
          injections.add(injection.get());
          break;
        }
      }
    }
    return injections;
  }

  private Optional<Injection> injectIntoFirstSuitable(List<Path> partitions, Fault fault)
      throws IOException {
    for (Path partition : partitions) {
      List<Path> segments = listShuffled(partition, "\\d+\\.log");
      if (onlyReplicaRecoverable && !segments.isEmpty()) {
        segments = List.of(Collections.max(segments));
      }
      for (Path segment : segments) {
        Optional<String> description = inject(segment, fault);
        if (description.isPresent()) {
          return Optional.of(new Injection(fault, partition, description.get()));
        }
      }
    }
    return Optional.empty();
  }

  /** Returns a description of the damage, or empty if the segment is unsuitable for the fault. */
  private Optional<String> inject(Path segment, Fault fault) throws IOException {
    List<Batch> batches = readBatches(segment);
    if (batches.size() < (fault == Fault.TRUNCATE_SEGMENT_AT_BATCH ? 2 : 1)) {
      return Optional.empty();
    }
    // The last batch gets half of the damage, because there it resembles an interrupted write.
    Batch batch =
        random.nextBoolean() || batches.size() == 1
            ? batches.getLast()
            : batches.get(
                random.nextInt(fault == Fault.TRUNCATE_SEGMENT_AT_BATCH ? 1 : 0, batches.size()));
    boolean undetectable =
        switch (fault) {
          case TRUNCATE_SEGMENT_AT_BATCH -> isUncheckpointedInput(segment.getParent(), batch);
          case TRUNCATE_SEGMENT_TO_ZERO, DELETE_SEGMENT ->
              isUncheckpointedInput(segment.getParent(), batches.getFirst());
          default -> false;
        };
    if (undetectable && !onlyReplicaRecoverable) {
      return Optional.empty();
    }
    return switch (fault) {
      case FLIP_SEGMENT_BYTE ->
          Optional.of(
              flipByte(
                  segment,
                  random.nextInt(
                      batch.start() + (onlyReplicaRecoverable ? BATCH_CRC_POSITION : 0),
                      batch.end())));
      case TRUNCATE_SEGMENT_MID_BATCH ->
          Optional.of(truncateFile(segment, random.nextInt(batch.start() + 1, batch.end())));
      case TRUNCATE_SEGMENT_AT_BATCH -> Optional.of(truncateFile(segment, batch.start()));
      case TRUNCATE_SEGMENT_TO_ZERO -> Optional.of(truncateFile(segment, 0));
      case DELETE_SEGMENT -> Optional.of(deletePath(segment));
      case DELETE_PARTITION_DIRECTORY -> Optional.of(deletePath(segment.getParent()));
      default -> damageIndex(segment, fault);
    };
  }

  /**
   * Returns whether {@code batch} is in an input or {@code keyed} topic, past the checkpointed high
   * watermark. Removing such batches completely leaves the same files as a slightly earlier kill,
   * so no check can detect it.
   */
  private static boolean isUncheckpointedInput(Path partition, Batch batch) throws IOException {
    String name = partition.getFileName().toString();
    if (!name.matches("longview\\.(input\\.|keyed-).*")) {
      return false;
    }
    // Each line of the checkpoint is a topic, a partition and an offset, separated by spaces.
    String prefix = name.replaceFirst("-(\\d+)$", " $1 ");
    return Files.readAllLines(partition.resolveSibling("replication-offset-checkpoint")).stream()
        .filter(line -> line.startsWith(prefix))
        .noneMatch(line -> Long.parseLong(line.substring(prefix.length())) > batch.baseOffset());
  }

  private Optional<String> damageIndex(Path segment, Fault fault) throws IOException {
    String baseOffset = segment.getFileName().toString().replace(".log", "");
    for (Path index : listShuffled(segment.getParent(), baseOffset + "\\.(time|txn)?index")) {
      // An active index is preallocated with zeros, and damage to those would change no entry.
      byte[] bytes = Files.readAllBytes(index);
      int usedBytes = bytes.length;
      while (usedBytes > 0 && bytes[usedBytes - 1] == 0) {
        usedBytes--;
      }
      if (usedBytes > 0) {
        return Optional.of(
            switch (fault) {
              case FLIP_INDEX_BYTE -> flipByte(index, random.nextInt(usedBytes));
              case TRUNCATE_INDEX -> truncateFile(index, random.nextInt(usedBytes));
              case DELETE_INDEX -> deletePath(index);
              default -> throw new IllegalArgumentException(fault + " is not a log fault");
            });
      }
    }
    return Optional.empty();
  }

  /** Returns the complete batches; a kill may have left part of one after them. */
  private static List<Batch> readBatches(Path segment) throws IOException {
    ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(segment));
    List<Batch> batches = new ArrayList<>();
    int start = 0;
    while (start + BATCH_PREFIX_BYTES <= bytes.limit()) {
      int length = bytes.getInt(start + Long.BYTES);
      if (length <= 0 || length > bytes.limit() - start - BATCH_PREFIX_BYTES) {
        break;
      }
      batches.add(new Batch(bytes.getLong(start), start, start + BATCH_PREFIX_BYTES + length));
      start = batches.getLast().end();
    }
    return batches;
  }

  private String flipByte(Path path, int position) throws IOException {
    int mask = random.nextInt(1, 256);
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
      file.seek(position);
      int original = file.read();
      file.seek(position);
      file.write(original ^ mask);
      return "%s: byte %d of %d xor 0x%02x".formatted(path, position, file.length(), mask);
    }
  }

  private static String truncateFile(Path path, int length) throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
      String description =
          "%s: truncated from %d to %d bytes".formatted(path, file.length(), length);
      file.setLength(length);
      return description;
    }
  }

  private static String deletePath(Path path) throws IOException {
    DataDirectory.deleteTree(path);
    return path + ": deleted";
  }

  private List<Path> listShuffled(Path directory, String namePattern) throws IOException {
    try (Stream<Path> children = Files.list(directory)) {
      List<Path> matches =
          new ArrayList<>(
              children
                  .filter(child -> child.getFileName().toString().matches(namePattern))
                  .sorted()
                  .toList());
      Collections.shuffle(matches, random);
      return matches;
    }
  }
}
