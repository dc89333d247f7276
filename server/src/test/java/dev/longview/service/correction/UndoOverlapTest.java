package dev.longview.service.correction;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.longview.common.Notice;
import dev.longview.schema.table.Row;
import dev.longview.service.OperationResult;
import dev.longview.service.Progress;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.metadata.DataLoss;
import dev.longview.storage.metadata.Days;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.Events;
import dev.longview.testing.Exports;
import java.time.Duration;
import java.time.LocalDate;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class UndoOverlapTest extends CorrectionFixture {
  UndoOverlapTest() {
    super("overlap", "updated", "live", "shuffled", "alternating");
  }

  @Test
  void keepsRowsDuplicatedByLaterLoadUntilItIsUndone() {
    loadRows("overlap", "1,old");
    WriteOperation first = loadRows("overlap", "1,a", "2,a", "3,a", "4,a");
    WriteOperation second = loadRows("overlap", "1,a", "3,a", "4,a", "5,b");
    WriteOperation third = loadRows("overlap", "4,a");

    assertThat(getService().previewUndo(first.id()).value())
        .containsExactly(new UndoEffect("overlap", 1, 0, 0, 0, 3, List.of()))
        .isEqualTo(undoLoad(first));
    assertThat(listRows("overlap")).containsExactly("1,a", "3,a", "4,a", "5,b");
    undoLoad(second);
    assertThat(listRows("overlap")).containsExactly("1,old", "4,a");
    undoLoad(third);
    assertThat(listRows("overlap")).containsExactly("1,old");
  }

  @Test
  void neverRevertsToARowOfAnUndoneLoad() {
    loadRows("updated", "1,old");
    WriteOperation first = loadRows("updated", "1,a", "2,a");
    WriteOperation second = loadRows("updated", "1,b", "2,b");
    undoLoad(first);
    undoLoad(second);
    assertThat(listRows("updated")).containsExactly("1,old");
  }

  @Test
  void attributesRowToEarlierLoadAfterNoOpRevert() {
    WriteOperation first = loadRows("alternating", "1,a");
    WriteOperation second = loadRows("alternating", "1,b");
    WriteOperation third = loadRows("alternating", "1,a");
    undoLoad(second);
    undoLoad(third);
    assertThat(listRows("alternating")).containsExactly("1,a");
    undoLoad(first);
    assertThat(listRows("alternating")).isEmpty();
  }

  @Test
  void keepsRowsDuplicatedByLaterLiveEvent() {
    loadRows("live", "3,a");
    sendLiveEvent("live", 3, "a");
    WriteOperation load = loadRows("live", "1,a", "2,a", "3,b");
    sendLiveEvent("live", 2, "a");
    undoLoad(load);
    assertThat(listRows("live")).containsExactly("2,a", "3,a");
  }

  @Test
  void keepsRowsOfRemainingLoadsForAnyOrderOfLoadsAndUndos() {
    Random random = new Random(7);
    Map<WriteOperation, Map<Integer, String>> remaining = new LinkedHashMap<>();
    for (int step = 0; step < 30; step++) {
      if (remaining.size() > random.nextInt(5)) {
        WriteOperation load = List.copyOf(remaining.keySet()).get(random.nextInt(remaining.size()));
        remaining.remove(load);
        undoLoad(load);
      } else {
        Map<Integer, String> rows = new TreeMap<>();
        random
            .ints(60, 1, 100)
            .forEach(id -> rows.put(id, id + "," + "aab".charAt(random.nextInt(3))));
        remaining.put(loadRows("shuffled", rows.values().toArray(String[]::new)), rows);
      }
      Map<Integer, String> expected = new TreeMap<>();
      remaining.values().forEach(expected::putAll);
      assertThat(listRows("shuffled"))
          .as("step %d", step)
          .isEqualTo(List.copyOf(expected.values()));
    }
  }

  @Test
  void reportsGapForDayOfDiscardedRepeatOpen() {
    long secondsPerDay = Duration.ofDays(1).toSeconds();
    WriteOperation first =
        history.load(
            List.of(Events.createOpen(1, 7, 10).toRow(), Events.createOpen(1, 8, 10).toRow()));
    history.load(
        List.of(
            Events.createOpen(1, 7, 2 * secondsPerDay).toRow(),
            Events.createOpen(1, 8, 10).toRow(),
            Events.createOpen(1, 8, 4 * secondsPerDay).toRow()));

    OperationResult<List<UndoEffect>> result = getService().undo(first.id(), Progress.NONE);
    LocalDate gapDay = LocalDate.parse("2026-06-03");
    assertThat(result.value())
        .contains(new UndoEffect("opens", 1, 0, 0, 0, 1, List.of(new Days(gapDay, gapDay))));
    assertThat(result.notices()).extracting(Notice::level).contains(Notice.Level.WARNING);
    Days undoneDay = new Days(LocalDate.of(2026, 6, 3), LocalDate.of(2026, 6, 3));
    assertThat(history.listGaps("opens")).contains(undoneDay);
    assertThat(history.listOpenLossCauses("opens")).contains(DataLoss.Cause.UNDO);

    // The day's expected row count is unknown, so loading rows without --from and --to does not
    // close the gap.
    history.load(List.of(Events.createOpen(1, 7, 2 * secondsPerDay).toRow()));
    assertThat(history.listGaps("opens")).contains(undoneDay);

    String csv = Exports.HEADER + "1,12,1,7,m-7,2026-06-03 00:00:00\n";
    history
        .runWithInput(
            csv.getBytes(UTF_8),
            "load",
            "-",
            "--table",
            "opens",
            "--from",
            "2026-06-03",
            "--to",
            "2026-06-03")
        .expectStatus(0);
    assertThat(history.listOpenLossCauses("opens")).isEmpty();
  }

  @Test
  void reportsGapsForDaysOverlappingLaterLoadWithoutDuplicateRecords() {
    WriteOperation first = history.load(List.of(createSend(1), createSend(2), createSend(3)));
    WriteOperation second = history.load(List.of(createSend(2)));
    KafkaClients kafkaClients = history.getRuntime().getKafkaRuntime().getKafkaClients();
    TopicPartition duplicates =
        new TopicPartition(kafkaClients.getTopics().getDuplicatesTopic(), 0);
    KafkaClients.await(
        kafkaClients
            .getAdmin()
            .deleteRecords(Map.of(duplicates, RecordsToDelete.beforeOffset(-1)))
            .all());

    Days expected = new Days(LocalDate.parse("2026-06-02"), LocalDate.parse("2026-06-03"));
    assertThat(undoLoad(first))
        .containsExactly(new UndoEffect("sent", 3, 0, 0, 0, 0, List.of(expected)));
    assertThat(
            history.getRuntime().getReadModel().getMetadataStore().getAll(MetadataTypes.DATA_LOSS))
        .filteredOn(loss -> loss.table().equals("sent"))
        .extracting(DataLoss::cause, DataLoss::lastLoadId)
        .containsExactly(tuple(DataLoss.Cause.UNDO, second.id()));
    history.run("truncate", "sent", "--confirm").expectStatus(0);
  }

  private static Row createSend(int day) {
    return new Events.Event("sent", day, 1, 7, Duration.ofDays(day).toSeconds(), 0).toRow();
  }
}
