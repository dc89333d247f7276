package dev.longview.readmodel;

import static dev.longview.schema.table.BuiltInTables.LAST_OPENS;
import static dev.longview.schema.table.BuiltInTables.SENT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.embedded.broker.EmbeddedBroker;
import dev.longview.readmodel.indexer.ReadModelIndexer;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.record.Provenance.Change;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KeyIndexTest {
  @TempDir Path directory;

  @Test
  void listsEveryStoredKeyAndDropsErasedKeysInScrub() {
    try (EmbeddedBroker broker = EmbeddedBroker.start(directory.resolve("kafka"));
        DirectHistoryWriter history = new DirectHistoryWriter(broker);
        ReadModel model =
            ReadModel.openForWriting(directory.resolve("model"), ZoneOffset.UTC, () -> {});
        ReadModelIndexer indexer = history.createIndexer(model)) {
      List.of(SENT, LAST_OPENS).forEach(history::defineTable);
      history.writeRecord(Change.INSERT, 1, createEvent(SENT, 1, "erased"));
      history.writeRecord(Change.INSERT, 1, createEvent(LAST_OPENS, 2, "replaced"));
      history.commitVersion(1);
      history.writeRecord(Change.UPDATE, 2, createEvent(LAST_OPENS, 2, "current"));
      history.commitVersion(2);
      indexer.catchUp();
      assertThat(model.read(KeyIndex::findRelation)).isEmpty();

      KeyIndex.refresh(model, 1);
      history.writeRecord(Change.INSERT, 3, createEvent(SENT, 3, "uncommitted"));
      history.flush();
      indexer.catchUp();
      assertThat(listKeys(model)).containsExactly("current", "erased", "replaced", "uncommitted");

      history.writeRecord(Change.INSERT, 2, createEvent(SENT, 4, "late"));
      history.writeRecord(Change.ERASE, 3, createEvent(SENT, 1, "erased"));
      history.commitVersion(3);
      indexer.catchUp();
      assertThat(listKeys(model)).contains("late");
      assertThat(model.read(KeyIndex::listUnindexedDays)).isEmpty();

      assertThat(model.scrubDeletedRows()).isTrue();
      assertThat(listKeys(model)).containsExactly("current", "late", "replaced", "uncommitted");

      model.write(
          transaction -> transaction.execute("DELETE FROM model.key_index WHERE SubscriberID = 4"));
      assertThat(model.read(Rollups::findMiscountedDays)).containsExactly(LocalDate.EPOCH);
    }
  }

  private static Row createEvent(TableDefinition table, long subscriberId, String key) {
    return new Row(table)
        .with("JobID", 1L)
        .with("ListID", 1L)
        .with("BatchID", 1L)
        .with("SubscriberID", subscriberId)
        .with("EventDate", Instant.EPOCH)
        .with("SubscriberKey", key);
  }

  private static List<String> listKeys(ReadModel model) {
    return model.read(snapshot ->
        snapshot.queryList(
            "SELECT DISTINCT SubscriberKey FROM %s ORDER BY 1"
                .formatted(KeyIndex.findRelation(snapshot).orElseThrow()),
            row -> row.getString(1)));
  }
}
