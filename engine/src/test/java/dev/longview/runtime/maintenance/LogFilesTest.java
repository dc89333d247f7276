package dev.longview.runtime.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs each check under every interleaving of its listings with the log cleaner's renames. */
class LogFilesTest {
  private static final TopicPartition PARTITION = new TopicPartition("ledger", 0);

  /** The directory after each step that merges segments 0 and 5, from the first read on. */
  private static final List<List<String>> REPLACEMENT_STATES =
      List.of(
          List.of("0.log", "5.log", "9.log", "0.log.swap"),
          List.of("0.log.deleted", "5.log", "9.log", "0.log.swap"),
          List.of("0.log.deleted", "5.log.deleted", "9.log", "0.log.swap"),
          List.of("0.log.deleted", "5.log.deleted", "9.log", "0.log"),
          List.of("5.log.deleted", "9.log", "0.log"),
          List.of("9.log", "0.log"));

  private static final int FINAL_STATE = REPLACEMENT_STATES.size() - 1;

  @TempDir Path directory;

  @Test
  void reportsReplacedSegmentsUntilTheyAreDeleted() {
    assertThat(listStatesAtSuccess(files -> !files.hasReplacedSegments(PARTITION)))
        .containsOnly(FINAL_STATE);
  }

  @Test
  void detectsMergedSegment() {
    assertThat(listStatesAtSuccess(files -> files.hasSegments(PARTITION, List.of(0L, 5L, 9L))))
        .isEmpty();
    assertThat(listStatesAtSuccess(files -> files.hasSegments(PARTITION, List.of(0L, 9L))))
        .contains(FINAL_STATE);
  }

  @Test
  void reportsPartialCopyAndDeletedPartition() throws IOException {
    LogFiles files = new LogFiles(directory);
    Path partitionDirectory = Files.createDirectory(directory.resolve("ledger-0"));
    Files.createFile(partitionDirectory.resolve("0.log"));
    assertThat(files.hasReplacedSegments(PARTITION)).isFalse();
    assertThat(files.hasDeletedPartitions()).isFalse();

    Files.createFile(partitionDirectory.resolve("0.log.cleaned"));
    Files.createDirectory(directory.resolve("input-0.4f2a-delete"));

    assertThat(files.hasReplacedSegments(PARTITION)).isTrue();
    assertThat(files.hasDeletedPartitions()).isTrue();
  }

  @Test
  void readsCleanerCheckpointOfPartition() throws IOException {
    Files.writeString(
        directory.resolve("cleaner-offset-checkpoint"), "0\n2\nledger 10 7\nledger 1 42\n");
    LogFiles files = new LogFiles(directory);

    assertThat(files.readCleanerCheckpoint(new TopicPartition("ledger", 1))).isEqualTo(42);
    assertThat(files.readCleanerCheckpoint(PARTITION)).isZero();
  }

  @Test
  void reportsClosedSegmentAfterCleanerCheckpointAsDirty() throws IOException {
    Path partitionDirectory = Files.createDirectory(directory.resolve("ledger-0"));
    Instant modifiedAt = Instant.parse("2026-01-01T00:00:00Z");
    for (String name : List.of("00000000000000000005.log", "00000000000000000010.log")) {
      Files.setLastModifiedTime(
          Files.writeString(partitionDirectory.resolve(name), "records"),
          FileTime.from(modifiedAt));
    }
    Path checkpoint = directory.resolve("cleaner-offset-checkpoint");
    LogFiles files = new LogFiles(directory);

    Files.writeString(checkpoint, "0\n1\nledger 0 5\n");
    assertThat(files.hasDirtySegmentBefore(PARTITION, modifiedAt.plusSeconds(1))).isTrue();
    assertThat(files.hasDirtySegmentBefore(PARTITION, modifiedAt)).isFalse();

    Files.writeString(checkpoint, "0\n1\nledger 0 10\n");
    assertThat(files.hasDirtySegmentBefore(PARTITION, modifiedAt.plusSeconds(1))).isFalse();
  }

  /** Returns the directory's state at the end of each interleaving in which {@code check} holds. */
  private List<Integer> listStatesAtSuccess(Predicate<LogFiles> check) {
    List<Integer> endStates = new ArrayList<>();
    for (List<Integer> schedule : listSchedules(0, 4)) {
      Iterator<Integer> states = schedule.iterator();
      List<Integer> listingEndStates = new ArrayList<>();
      LogFiles files =
          new LogFiles(
              directory,
              _ -> {
                int startState = states.next();
                listingEndStates.add(states.next());
                return listUnchangedNames(startState, listingEndStates.getLast());
              });
      if (check.test(files)) {
        endStates.add(listingEndStates.getLast());
      }
    }
    return endStates;
  }

  /** Lists every nondecreasing sequence of {@code length} states from {@code minState} on. */
  private static List<List<Integer>> listSchedules(int minState, int length) {
    if (length == 0) {
      return List.of(List.of());
    }
    return IntStream.rangeClosed(minState, FINAL_STATE)
        .boxed()
        .flatMap(state ->
            listSchedules(state, length - 1).stream()
                .map(rest -> Stream.concat(Stream.of(state), rest.stream()).toList()))
        .toList();
  }

  /** POSIX guarantees only that a listing has the names that exist throughout it. */
  private static List<String> listUnchangedNames(int startState, int endState) {
    List<String> names = new ArrayList<>(REPLACEMENT_STATES.get(startState));
    REPLACEMENT_STATES.subList(startState, endState + 1).forEach(names::retainAll);
    return names;
  }
}
