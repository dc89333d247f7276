package dev.longview.service.correction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.runtime.KafkaRuntime;
import dev.longview.schema.table.Rejection;
import dev.longview.service.Progress;
import dev.longview.service.erasure.ErasureService;
import dev.longview.service.ingest.file.FileSelection;
import dev.longview.service.ingest.file.LoadRequest;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.storage.record.DeadLetter;
import dev.longview.storage.record.Provenance;
import dev.longview.streams.control.ControlMessage;
import dev.longview.testing.Events;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CorrectionRaceTest extends CorrectionFixture {
  /** The progress step after a correction is planned and before its batches are sent. */
  private static final String STEP_BEFORE_SENDING = "Starting Kafka";

  /** The progress step after the batches are sent and before their outcomes are counted. */
  private static final String STEP_AFTER_SENDING = "Deduplicating";

  CorrectionRaceTest() {
    super("raced", "snapshotted", "stopped", "truncated", "uncounted");
  }

  @Test
  void preservesLiveEventsThatArriveAfterUndoPlanning() {
    loadRows("raced", "1,old", "2,old");
    WriteOperation load = loadRows("raced", "1,a", "2,a", "3,a", "4,a", "5,a");
    Progress concurrentWriter =
        runAtStep(
            STEP_BEFORE_SENDING,
            1,
            () -> {
              sendLiveEvent("raced", 1, "live");
              sendLiveEvent("raced", 3, "live");
              sendLiveEvent("raced", 5, "a");
            });

    assertThat(getService().undo(load.id(), concurrentWriter).value())
        .containsExactly(new UndoEffect("raced", 1, 1, 0, 2, 1, List.of()));
    assertThat(listRows("raced")).containsExactly("1,live", "2,old", "3,live", "5,a");
  }

  @Test
  void preservesLiveUpdateThatArrivesAfterSnapshotPlanning() throws IOException {
    loadRows("snapshotted", "1,a", "2,a", "3,a");
    Path file = Files.writeString(directory.resolve("snapshotted.csv"), "id,city\n1,a\n");
    history
        .getLongview()
        .getFileLoadService()
        .load(
            LoadRequest.of(FileSelection.ofPaths(file)).withSnapshot(true).withConfirmed(true),
            runAtStep(STEP_BEFORE_SENDING, 1, () -> sendLiveEvent("snapshotted", 2, "live")));
    assertThat(listRows("snapshotted")).containsExactly("1,a", "2,live");
  }

  @ParameterizedTest
  @ValueSource(strings = {STEP_BEFORE_SENDING, STEP_AFTER_SENDING, "Updating the read model"})
  void marksLoadUndoneAndResumesAfterInterruptedUndo(String step) {
    WriteOperation load = loadRows("stopped", "1,a");
    interruptUndo(load, step);
    assertThat(
            history
                .getRuntime()
                .getReadModel()
                .getMetadataStore()
                .get(MetadataTypes.WRITE_OPERATION, load.id()))
        .contains(load.toUndone());
    assertThat(history.run("status").expectStatus(3).out()).contains("undo of load " + load.id());

    assertThat(undoLoad(load)).containsExactly(new UndoEffect("stopped", 1, 0, 0, 0, 0, List.of()));
    assertThat(listRows("stopped")).isEmpty();
    assertThat(history.run("status").out()).doesNotContain("undo of load");
    history.run("undo", "" + load.id(), "--confirm").expectStatus(2);
  }

  @Test
  void keepsTruncateInEffectUntilUndoRestoresRows() {
    loadRows("truncated", "1,a");
    WriteOperation truncate = getService().truncate("truncated", Progress.NONE).value();
    interruptUndo(truncate, STEP_BEFORE_SENDING);
    assertThat(
            history
                .getRuntime()
                .getReadModel()
                .getMetadataStore()
                .get(MetadataTypes.WRITE_OPERATION, truncate.id()))
        .contains(truncate);

    undoLoad(truncate);
    assertThat(listRows("truncated")).containsExactly("1,a");
  }

  @Test
  void failsTruncateWhenDeleteCountDoesNotMatch() {
    loadRows("uncounted", "1,a", "2,a");
    // A version commit by another writer resets the partitions' row counts.
    Progress clearCounts =
        runAtStep(
            STEP_AFTER_SENDING,
            1,
            () ->
                history
                    .getRuntime()
                    .getKafkaRuntime()
                    .getTopologyClient()
                    .sendControlMessage(ControlMessage.createVersionCommit(Provenance.NO_LOAD, 0)));
    assertThatThrownBy(() -> getService().truncate("uncounted", clearCounts))
        .hasMessageContaining("sent 2 rows and deletes, and 0 are accounted for");
  }

  @Test
  void failsErasureWhileDeadLetterOfSubjectRemains() {
    history.load(List.of(Events.createOpen(1, 7, 10).toRow()));
    KafkaRuntime kafkaRuntime = history.getRuntime().getKafkaRuntime();
    DeadLetter deadLetter =
        DeadLetter.of(
            Instant.now(),
            Provenance.NO_LOAD,
            new Rejection("opens", "test", 1, "bad date", Map.of("SubscriberKey", "m-7"), null));
    Progress lateDeadLetterSender =
        runAtStep(
            STEP_BEFORE_SENDING,
            3,
            () ->
                kafkaRuntime
                    .getTopologyClient()
                    .send(
                        new ProducerRecord<>(
                            kafkaRuntime.getKafkaClients().getTopics().getDeadLetterTopic(),
                            deadLetter.computeKey(),
                            deadLetter.toBytes())));

    assertThatThrownBy(() ->
            new ErasureService(history.getRuntime())
                .erase(List.of("m-7"), "tester", lateDeadLetterSender))
        .hasMessageContaining("dead letters=1");
    assertThat(
            new ErasureService(history.getRuntime())
                .erase(List.of("m-7"), "tester", Progress.NONE)
                .value()
                .deadLetters())
        .isEqualTo(1);
  }

  private void interruptUndo(WriteOperation load, String step) {
    Progress failureInjector =
        runAtStep(
            step,
            1,
            () -> {
              throw new IllegalStateException("injected failure");
            });
    assertThatThrownBy(() -> getService().undo(load.id(), failureInjector))
        .hasMessage("injected failure");
  }
}
