package dev.longview.runtime;

import static dev.longview.interop.TestEnvironment.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.cli.command.LongviewCommand;
import dev.longview.cli.output.Terminal;
import dev.longview.schema.table.Row;
import dev.longview.service.Progress;
import dev.longview.service.ingest.Loader;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataType;
import dev.longview.storage.metadata.Version;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.streams.control.ControlMessage;
import dev.longview.testing.Events;
import dev.longview.testing.RunningService;
import dev.longview.testing.TestHistory;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.ToIntFunction;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Tests the writer lock with two instances on one cluster. */
class WriterLockTest {
  private static final MetadataType<String> TEST_METADATA_TYPE =
      new MetadataType<>("note", String.class);
  private static final String LOST_LOCK_MESSAGE = "has lost the writer lock";

  @TempDir static Path directory;
  @RegisterExtension static final TestCluster CLUSTER = new TestCluster();
  private static TestHistory first;
  private static TestHistory second;

  @BeforeAll
  static void openHistories() {

    first = CLUSTER.openHistory(directory.resolve("first"), "lock.");
    second = CLUSTER.openHistory(directory.resolve("second"), "lock.");
    first.load(List.of(createPerson("seed", "Oslo")));
    second.getRuntime().getKafkaRuntime();
  }

  @AfterAll
  static void closeHistories() {
    second.close();
    first.close();
  }

  @Test
  void rejectsBatchesVersionCommitAndFailureRecordOfFencedHolder() {
    Loader loader = new Loader(first.getRuntime(), Progress.NONE);
    assertThatThrownBy(() ->
            loader.run(
                WriteOperation.LOAD,
                writer -> {
                  writer.flush();
                  stopWriterElection();
                  second.load(List.of(createPerson("a", "Bergen"), createPerson("b", "Bergen")));
                  writer.accept(createPerson("a", "stale"));
                  writer.delete(createPerson("b", "Bergen"));
                }))
        .hasMessageContaining(LOST_LOCK_MESSAGE);

    KafkaRuntime kafkaRuntime = second.getRuntime().getKafkaRuntime();
    kafkaRuntime.getTopologyClient().sendControlMessage(ControlMessage.createSync(0));
    kafkaRuntime.getMetadataStore().refresh();
    assertThat(second.queryRows("people"))
        .contains(Map.of("id", "a", "city", "Bergen"), Map.of("id", "b", "city", "Bergen"));
    List<WriteOperation> loads = WriteOperation.listAll(kafkaRuntime.getMetadataStore());
    assertThat(loads.get(loads.size() - 2).error()).startsWith("Interrupted.");
    assertThat(loads.getLast().version())
        .isEqualTo(Version.getCurrentNumber(kafkaRuntime.getMetadataStore()));
    assertThat(first.load(List.of(createPerson("c", "Oslo"))).sumCounts().inserted()).isOne();
  }

  @Test
  void rejectsMetadataWritesAndControlMessagesOfFencedHolder() {
    KafkaRuntime fenced = first.getRuntime().getKafkaRuntime();
    KafkaRuntime successor = second.getRuntime().getKafkaRuntime();
    try (var _ = fenced.getWriterLock().acquire()) {
      fenced.getMetadataStore().put(TEST_METADATA_TYPE, "key", "before");
      stopWriterElection();
      successor.getWriterLock().acquire().close();

      assertThatThrownBy(() -> fenced.getMetadataStore().put(TEST_METADATA_TYPE, "key", "after"))
          .hasMessageContaining(LOST_LOCK_MESSAGE);
      assertThatThrownBy(() -> fenced.getMetadataStore().remove(TEST_METADATA_TYPE, List.of("key")))
          .hasMessageContaining(LOST_LOCK_MESSAGE);
      assertThatThrownBy(() ->
              fenced
                  .getTopologyClient()
                  .sendControlMessage(ControlMessage.createVersionCommit(0, 999)))
          .hasMessageContaining(LOST_LOCK_MESSAGE);
    }

    successor.getMetadataStore().refresh();
    assertThat(successor.getMetadataStore().get(TEST_METADATA_TYPE, "key")).contains("before");
    assertThat(successor.getTopologyClient().sendControlMessage(ControlMessage.createSync(0)))
        .allMatch(response -> response.version() < 999);
  }

  @Test
  void writesNothingOnReadAndDoesNotFenceHolderOnUnlockedWrite() {
    KafkaRuntime holder = first.getRuntime().getKafkaRuntime();
    KafkaClients otherClients = second.getRuntime().getKafkaRuntime().getKafkaClients();
    List<TopicPartition> partitions =
        otherClients.listPartitions(List.of(otherClients.getTopics().getMetadataTopic()));
    try (var _ = holder.getWriterLock().acquire()) {
      Map<TopicPartition, Long> endOffsets = otherClients.fetchEndOffsets(partitions);
      try (KafkaMetadataStore metadataStore = new KafkaMetadataStore(otherClients)) {
        metadataStore.refresh();
        assertThat(otherClients.fetchEndOffsets(partitions)).isEqualTo(endOffsets);
        metadataStore.putAll(TEST_METADATA_TYPE, Map.of("one", "1", "two", "2"));
      }
      holder.getMetadataStore().put(TEST_METADATA_TYPE, "three", "3");
      holder.getMetadataStore().refresh();
    }
    assertThat(holder.getMetadataStore().getAllById(TEST_METADATA_TYPE))
        .containsKeys("one", "two", "three");
  }

  @Test
  void reportsLockHolderInAnotherInstance() {
    assertWaitIsReported(
        first,
        directory,
        terminal -> LongviewCommand.execute(terminal, second.getRuntime(), "purge"));
  }

  @Test
  void reportsLockHolderToCommandForwardedToService(@TempDir Path serviceDirectory) {
    try (TestHistory history = new TestHistory(serviceDirectory, "");
        RunningService _ = RunningService.start(history, serviceDirectory)) {
      assertWaitIsReported(
          history,
          serviceDirectory,
          terminal -> LongviewCommand.execute(terminal, InstantSource.system(), "purge"));
    }
  }

  private static void assertWaitIsReported(
      TestHistory holder, Path workingDirectory, ToIntFunction<Terminal> command) {
    ByteArrayOutputStream standardError = new ByteArrayOutputStream();
    Terminal terminal =
        new Terminal(
            InputStream.nullInputStream(),
            new PrintStream(OutputStream.nullOutputStream(), false, UTF_8),
            new PrintStream(standardError, true, UTF_8),
            workingDirectory,
            Map.of(),
            false,
            "tester");
    holder.load(List.of(Events.createOpen(1, 1, 0).toRow()));
    CompletableFuture<Integer> exitStatus;
    WriterLock lock = holder.getRuntime().getKafkaRuntime().getWriterLock();
    try (var _ = new OperationContext("longview backup", _ -> {}).call(lock::acquire)) {
      exitStatus = CompletableFuture.supplyAsync(() -> command.applyAsInt(terminal));
      await()
          .untilAsserted(() ->
              assertThat(standardError.toString(UTF_8))
                  .containsPattern(
                      "Waiting for the writer lock: `longview backup` \\(process %d.*\\) has been running since 2\\S+Z"
                          .formatted(ProcessHandle.current().pid())));
      assertThat(exitStatus).isNotDone();
    }
    assertThat(exitStatus.join()).isZero();
    assertThat(standardError.toString(UTF_8)).containsOnlyOnce("`longview backup`");
  }

  /** Ends the lock holder's group membership without notifying it, as a long process pause does. */
  private static void stopWriterElection() {
    List<Thread> threads =
        Thread.getAllStackTraces().keySet().stream()
            .filter(thread -> thread.getName().equals("longview-election-writer"))
            .toList();
    assertThat(threads).hasSize(1);
    threads.getFirst().interrupt();
    await().until(() -> !threads.getFirst().isAlive());
    first.getRuntime().getKafkaRuntime().getKafkaClients().removeGroupMembers("lock.writer");
  }

  private static Row createPerson(String id, String city) {
    return first.createRow("people").with("id", id).with("city", city);
  }
}
