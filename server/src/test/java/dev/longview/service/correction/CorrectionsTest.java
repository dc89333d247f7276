package dev.longview.service.correction;

import static dev.longview.service.version.Commands.runForCsvLines;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.schema.table.Row;
import dev.longview.service.Progress;
import dev.longview.service.ingest.Loader;
import dev.longview.service.version.Commands;
import dev.longview.storage.batch.BatchHeader;
import dev.longview.storage.batch.Batcher;
import dev.longview.storage.batch.RowPacker;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.Events;
import dev.longview.testing.SharedHistoryFixture;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CorrectionsTest extends SharedHistoryFixture {
  private static final String TABLE_DECLARATION =
      "{columns: {id: long, city: string}, identity: [id]}";
  private static final String CONFIG =
      """
      versions: {keep: 4}
      tables:
        undone: %1$s
        stacked: %1$s
        erased: %1$s
        mirrored: %1$s
        late: %1$s
        store: {columns: {id: long, city: string}, static_schema: true}
      """
          .formatted(TABLE_DECLARATION);

  CorrectionsTest() {
    super(CONFIG);
  }

  @Test
  void undoesLoadAndPreservesLaterChanges() {
    loadRows("undone", "1,Oslo", "2,Lima", "3,Pune");
    WriteOperation incorrectLoad =
        loadRows("undone", "1,wrong", "2,wrong", "3,Pune", "4,wrong", "5,wrong");
    loadRows("undone", "2,Cusco", "5,Kyiv", "4,wrong");

    TestHistory.Result preview =
        history.run("undo", "" + incorrectLoad.id(), "--format", "csv").expectStatus(0);
    assertThat(preview.out())
        .isEqualTo("table,delete,revert,restore,changed_since,kept,gaps\nundone,0,1,0,2,1,\n");
    assertThat(preview.err()).contains("--confirm");
    assertThat(queryRows("undone")).contains("1,wrong");

    assertThat(runForCsvLines(history, "undo", "" + incorrectLoad.id(), "--confirm"))
        .containsExactly("undone,0,1,0,2,1,");
    assertThat(queryRows("undone"))
        .containsExactly("1,Oslo", "2,Cusco", "3,Pune", "4,wrong", "5,Kyiv");
    assertThat(
            runForCsvLines(
                history, "sql", "FROM undone", "--version", "" + incorrectLoad.version()))
        .contains("4,wrong");
    assertThat(history.run("undo", "" + incorrectLoad.id(), "--confirm").expectStatus(2).err())
        .contains("already");
    history.run("undo", "999").expectStatus(2);
    String undoLoadId =
        "" + WriteOperation.getLastId(history.getRuntime().getReadModel().getMetadataStore());
    assertThat(history.run("undo", undoLoadId, "--confirm").expectStatus(2).err())
        .contains("is an undo", "load the files again");
  }

  @Test
  void undoesLoadsInReverseOrderWhilePreviousVersionIsRetained() {
    loadRows("stacked");
    WriteOperation first = loadRows("stacked", "1,a");
    history.run("pin", "start").expectStatus(0);
    WriteOperation second = loadRows("stacked", "1,b");
    WriteOperation third = loadRows("stacked", "1,c", "2,c");

    history.run("undo", "" + third.id(), "--confirm").expectStatus(0);
    history.run("undo", "" + second.id(), "--confirm").expectStatus(0);

    assertThat(queryRows("stacked")).containsExactly("1,a");
    assertThat(history.run("undo", "" + first.id()).expectStatus(3).err()).contains("has expired");
  }

  @Test
  void restoresOpenReplacedByLoadWithWrongTimeZone() {
    history.load(List.of(Events.createOpen(1, 7, 30_000).toRow()));
    List<String> originalRows = queryRows("opens");
    WriteOperation timeShiftedLoad =
        history.load(
            List.of(
                Events.createOpen(1, 7, 30_000 - 6 * 3600).toRow(),
                Events.createOpen(2, 7, 90_000).toRow()));

    history.run("undo", "" + timeShiftedLoad.id(), "--confirm").expectStatus(0);
    assertThat(queryRows("opens")).isEqualTo(originalRows);
    assertThat(queryRows("last_opens")).isEqualTo(originalRows);

    assertThat(getService().previewTruncate("opens").value())
        .isEqualTo(Map.of("opens", 1L, "last_opens", 1L, "open_events", 1L));
    assertThat(history.run("truncate", "opens").expectStatus(2).err()).contains("--confirm");
    history.run("truncate", "last_opens", "--confirm").expectStatus(2);
    JsonNode truncated =
        history
            .run("truncate", "opens", "--confirm", "--format", "json")
            .expectStatus(0)
            .parseJson();
    assertThat(truncated.path("deleted").asLong()).isEqualTo(1);
    assertThat(queryRows("opens")).isEmpty();
    assertThat(queryRows("last_opens")).isEmpty();

    history.run("undo", truncated.path("load").asText(), "--confirm").expectStatus(0);
    assertThat(queryRows("opens")).isEqualTo(originalRows);
    assertThat(
            history.load(List.of(Events.createOpen(1, 7, 30_000).toRow())).sumCounts().duplicate())
        .isEqualTo(1);
  }

  @Test
  void emitsErasureAsKeyOnlyDeleteAndRejectsItsUndo() {
    long previousVersion = loadRows("erased", "1,Oslo", "2,Lima").version();
    WriteOperation erasure =
        new Loader(history.getRuntime(), Progress.NONE)
            .run("erase", writer -> writer.erase(parseRow("erased", "1,Oslo")));

    assertThat(
            runForCsvLines(
                history, "delta", "erased", "--since", "" + previousVersion, "--previous"))
        .containsExactly("delete," + erasure.version() + ",1,,,");
    assertThat(history.run("undo", "" + erasure.id()).expectStatus(2).err()).contains("final");
  }

  @Test
  void deletesRowsAbsentFromSnapshotAndRequiresConfirmationIfSuspect() throws IOException {
    loadRows("mirrored", "1,a", "2,b", "3,c", "4,d");
    Files.writeString(directory.resolve("mirrored.csv"), "id,city\n1,a\n2,changed\n3,c\n5,new\n");
    history.run("load", "mirrored.csv").expectStatus(0);
    history.run("load", "mirrored.csv", "--snapshot").expectStatus(0);
    List<String> snapshot = List.of("1,a", "2,changed", "3,c", "5,new");
    assertThat(queryRows("mirrored")).isEqualTo(snapshot);

    for (String suspectCsv : List.of("1,a\n9,z\n", "1,a\n2,changed\n3,c\nfive,new\n", "")) {
      Files.writeString(directory.resolve("mirrored.csv"), "id,city\n" + suspectCsv);
      assertThat(history.run("load", "mirrored.csv", "--snapshot").expectStatus(2).err())
          .contains("--confirm");
    }
    assertThat(queryRows("mirrored")).isEqualTo(snapshot);
    history.run("load", "mirrored.csv", "--snapshot", "--confirm").expectStatus(0);
    assertThat(queryRows("mirrored")).isEmpty();

    Files.writeString(
        directory.resolve("Sent.csv"), "JobID,ListID,BatchID,SubscriberID,EventDate\n");
    assertThat(history.run("load", "Sent.csv", "--snapshot", "--confirm").expectStatus(2).err())
        .contains("holds events");
    assertThat(history.run("load", "Sent.csv", "--snapshot", "--dry-run").expectStatus(2).err())
        .contains("holds events");
    history.run("load", "mirrored.csv", "--snapshot", "--dry-run").expectStatus(0);
    assertThat(history.run("load", "mirrored.csv", "--confirm").expectStatus(2).err())
        .contains("--snapshot");
  }

  @Test
  void waitsForInFlightBatchesBeforeCorrection() throws IOException {
    WriteOperation load = loadRows("late", "1,a");
    sendWithoutWaiting(load, parseRow("late", "2,b"));
    assertThat(runForCsvLines(history, "undo", "" + load.id(), "--confirm"))
        .containsExactly("late,2,0,0,0,0,");

    sendWithoutWaiting(load, parseRow("late", "3,c"));
    assertThat(getService().truncate("late", Progress.NONE).value().sumCounts().deleted())
        .isEqualTo(1);

    Files.writeString(directory.resolve("late.csv"), "id,city\n5,e\n");
    sendWithoutWaiting(load, parseRow("late", "4,d"));
    history.run("load", "late.csv", "--snapshot", "--confirm").expectStatus(0);
    assertThat(queryRows("late")).containsExactly("5,e");
  }

  @Test
  void loadsGrowingDirectoryWithoutDuplicates() throws IOException {
    Path inputDirectory = Files.createDirectory(directory.resolve("store"));
    Files.write(inputDirectory.resolve("first.csv"), createCsvLines(0, 1000));
    assertThat(loadAndCountInserted("new")).isEqualTo(1000);
    assertThat(loadAndCountInserted("all")).isZero();
    Files.write(inputDirectory.resolve("second.csv"), createCsvLines(1000, 1458));
    assertThat(loadAndCountInserted("new")).isEqualTo(458);
    assertThat(queryRows("store")).hasSize(1458);

    history.run("truncate", "store", "--confirm").expectStatus(0);
    assertThat(loadAndCountInserted("new")).isEqualTo(1458);

    Files.writeString(inputDirectory.resolve("wider.csv"), "id,city,extra\n1,a,b\n");
    assertThat(history.run("load", "store", "--table", "store").expectStatus(2).err())
        .contains("static_schema");
  }

  /** Sends a batch without waiting for it to be processed, as an interrupted load does. */
  private void sendWithoutWaiting(WriteOperation load, Row row) {
    KafkaRuntime kafkaRuntime = history.getRuntime().getKafkaRuntime();
    BatchHeader header =
        BatchHeader.of(
            load.id(), List.copyOf(kafkaRuntime.getMetadataStore().getAll(MetadataTypes.TABLE)));
    Batcher batcher =
        new Batcher(
            header, kafkaRuntime.getPartitionCount(), kafkaRuntime.getTopologyClient()::send);
    new RowPacker(row.getTable())
        .packMerge(row, history.getRuntime().getClock().millis(), batcher::addSorted);
    batcher.sendAllBatches();
  }

  private CorrectionService getService() {
    return history.getLongview().getCorrectionService();
  }

  private long loadAndCountInserted(String range) {
    return history
        .run("load", "store", "--table", "store", "--range", range, "--format", "json")
        .expectStatus(0)
        .parseJson()
        .path("inserted")
        .asLong();
  }

  private static List<String> createCsvLines(int startId, int endId) {
    return Stream.concat(
            Stream.of("id,city"), IntStream.range(startId, endId).mapToObj(id -> id + ",x"))
        .toList();
  }

  private Row parseRow(String table, String line) {
    String[] cells = line.split(",", -1);
    return Commands.createRow(history, table, Long.valueOf(cells[0]), cells[1]);
  }

  private WriteOperation loadRows(String table, String... lines) {
    return history.load(Stream.of(lines).map(line -> parseRow(table, line)).toList());
  }

  private List<String> queryRows(String table) {
    return runForCsvLines(history, "sql", "FROM " + table + " ORDER BY ALL");
  }
}
