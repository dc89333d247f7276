package dev.longview.embedded.logfile;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.storage.internals.checkpoint.LeaderEpochCheckpointFile;
import org.apache.kafka.storage.internals.log.EpochEntry;
import org.apache.kafka.storage.internals.log.LogDirFailureChannel;
import org.jspecify.annotations.Nullable;

/** One check of one partition's files. */
final class PartitionCheck {
  private final LogDirectory logs;
  private final TopicPartition partition;
  private final Path directory;
  private final boolean brokerRunning;
  private final TransactionIndexCheck transactionIndexCheck = new TransactionIndexCheck();
  private long knownEndOffset;
  private long nextOffset;
  private int leaderEpoch;
  private @Nullable String problem;

  PartitionCheck(
      LogDirectory logs,
      TopicPartition partition,
      Map<TopicPartition, Long> checkpointedEndOffsets,
      boolean brokerRunning) {
    this.brokerRunning = brokerRunning;
    this.logs = logs;
    this.partition = partition;
    directory = logs.getDirectory(partition);
    knownEndOffset = checkpointedEndOffsets.getOrDefault(partition, 0L);
  }

  /**
   * Returns the first problem.
   *
   * @param fullScanOffset segments that end after it are read completely, the others from their
   *     last index entry
   * @param recoveryPoint segments that end after it may hold an append that was interrupted
   */
  Optional<String> run(long fullScanOffset, long recoveryPoint) {
    if (!logs.listStrayDirectories(partition).isEmpty()) {
      reportProblem("was renamed as a stray partition, since the cluster metadata doesn't list it");
    } else if (!listFiles(".*\\.swap").isEmpty()) {
      // The broker finishes replacing compacted segments when it starts. Until then they overlap.
      return Optional.empty();
    }
    try {
      checkFiles(fullScanOffset, recoveryPoint);
    } catch (NoSuchFileException e) {
      reportProblem("has lost " + e.getFile());
    } catch (IOException e) {
      throw LogDirectory.createReadFailure(directory, e);
    }
    return Optional.ofNullable(problem);
  }

  long getKnownEndOffset() {
    return Math.max(knownEndOffset, nextOffset);
  }

  private void checkFiles(long fullScanOffset, long recoveryPoint) throws IOException {
    // Snapshots and indexes are read before the log, which a running broker may extend meanwhile.
    listFiles("\\d{20}\\.snapshot").forEach(file -> raiseKnownEndOffset(Segment.parseOffset(file)));
    for (Path index : listFiles("\\d{20}\\.index")) {
      Segment segment = new Segment(index);
      if (Stream.of(".log", ".log.deleted").map(segment::resolveSibling).noneMatch(Files::exists)) {
        reportProblem("has lost the segment at offset " + segment.getBaseOffset());
        segment.readIndex(true).values().forEach(offset -> raiseKnownEndOffset(offset + 1));
      }
    }

    List<Segment> segments = logs.listSegments(partition);
    for (int index = 0; index < segments.size(); index++) {
      boolean active = index == segments.size() - 1;
      long endOffset = active ? Long.MAX_VALUE : segments.get(index + 1).getBaseOffset();
      new SegmentCheck(segments.get(index), active, endOffset > recoveryPoint)
          .run(endOffset > fullScanOffset);
    }
    if (nextOffset < knownEndOffset) {
      reportProblem("ends at offset %d, and had reached %d".formatted(nextOffset, knownEndOffset));
    }
    checkLeaderEpoch();
    for (Path metadataSnapshot : listFiles("\\d{20}-\\d{10}\\.checkpoint")) {
      checkMetadataSnapshot(metadataSnapshot);
    }
  }

  /** No checksum covers a batch's leader epoch, and clients wait indefinitely if it is too high. */
  private void checkLeaderEpoch() throws IOException {
    File file = LeaderEpochCheckpointFile.newFile(directory.toFile());
    try {
      List<EpochEntry> epochs =
          file.exists()
              ? new LeaderEpochCheckpointFile(file, new LogDirFailureChannel(1)).read()
              : List.of();
      if (!epochs.isEmpty() && leaderEpoch > epochs.getLast().epoch()) {
        reportProblem("has a batch with the unknown leader epoch " + leaderEpoch);
      }
    } catch (KafkaException | IllegalArgumentException e) {
      reportProblem("has a leader-epoch-checkpoint that can't be parsed");
    }
  }

  private void checkMetadataSnapshot(Path file) throws IOException {
    new Segment(file)
        .scan(
            0,
            new Segment.Visitor() {
              @Override
              public void visitBatch(int position, RecordBatch batch) {}

              @Override
              public void visitInvalidBytes(int position, boolean incompleteAppend) {
                reportInvalidBytes(file, position);
              }
            });
  }

  private final class SegmentCheck implements Segment.Visitor {
    private final Segment segment;
    private final boolean active;
    private final boolean unflushed;
    private NavigableMap<Integer, Long> unmatchedIndexEntries = new TreeMap<>();
    private boolean hasPreviousBatch;

    SegmentCheck(Segment segment, boolean active, boolean unflushed) {
      this.segment = segment;
      this.active = active;
      this.unflushed = unflushed;
    }

    void run(boolean fullScan) throws IOException {
      unmatchedIndexEntries = segment.readIndex(!fullScan);
      int start = fullScan || unmatchedIndexEntries.isEmpty() ? 0 : unmatchedIndexEntries.lastKey();
      unmatchedIndexEntries.keySet().removeIf(position -> position < start);
      unmatchedIndexEntries.values().forEach(offset -> raiseKnownEndOffset(offset + 1));
      nextOffset = Math.max(nextOffset, segment.getBaseOffset());
      if (start != 0) {
        transactionIndexCheck.clearOpenTransactions();
      }

      segment.scan(Math.max(0, start), this);

      if (!unmatchedIndexEntries.isEmpty()) {
        reportProblem(
            "lacks the batch at byte %d of %s, which its index lists"
                .formatted(unmatchedIndexEntries.firstKey(), segment.file().getFileName()));
      }
      if (!transactionIndexCheck.isIndexValid(
          segment.resolveSibling(".txnindex"), unflushed && !brokerRunning)) {
        reportProblem(
            "has an invalid index of the aborted transactions in " + segment.file().getFileName());
      }
    }

    @Override
    public void visitBatch(int position, RecordBatch batch) {
      // No checksum covers these fields. Compaction leaves gaps, but never in the active segment.
      boolean mustBeContiguous = active && hasPreviousBatch;
      if (batch.baseOffset() < nextOffset
          || (mustBeContiguous && batch.baseOffset() > nextOffset)
          || batch.lastOffset() - segment.getBaseOffset() > Integer.MAX_VALUE
          || batch.partitionLeaderEpoch() < leaderEpoch) {
        reportInvalidBytes(segment.file(), position);
      }
      unmatchedIndexEntries.remove(position, batch.lastOffset());
      nextOffset = batch.nextOffset();
      leaderEpoch = batch.partitionLeaderEpoch();
      hasPreviousBatch = true;

      transactionIndexCheck.visitBatch(batch);
    }

    @Override
    public void visitInvalidBytes(int position, boolean incompleteAppend) {
      if (!(incompleteAppend && active && unflushed)) {
        reportInvalidBytes(segment.file(), position);
      }
    }
  }

  private List<Path> listFiles(String regex) {
    return LogDirectory.listFiles(directory, regex);
  }

  private void raiseKnownEndOffset(long offset) {
    knownEndOffset = Math.max(knownEndOffset, offset);
  }

  private void reportInvalidBytes(Path file, int position) {
    reportProblem("has an invalid batch at byte %d of %s".formatted(position, file.getFileName()));
  }

  private void reportProblem(String description) {
    if (problem == null) {
      problem = "Partition " + partition + " " + description + ".";
    }
  }
}
