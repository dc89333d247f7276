package dev.longview.service.erasure;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.schema.table.Row;
import dev.longview.service.Progress;
import dev.longview.service.erasure.ErasureModel.OwnedRow;
import dev.longview.service.erasure.ErasureModel.Person;
import dev.longview.testing.TestHistory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An erasure removes exactly its subjects' rows, through replays, a rebuild and a restore. */
@Tag("slow")
class ErasurePropertyTest {
  private static final long SEED = Long.getLong("seed", 20_270_108);
  private static final int GROUP_COUNT = 140;
  private static final int EXPORT_COUNT = 8;

  private final Random random = new Random(SEED);
  private final ErasureModel model = new ErasureModel(random, GROUP_COUNT);

  @Test
  void removesExactlySubjectRows(
      @TempDir Path original, @TempDir Path restored, @TempDir Path backups) {
    String backup = backups.resolve("backup").toString();
    try (TestHistory history = new TestHistory(original, ErasureModel.CONFIG)) {
      loadAll(history);
      eraseRandomPeople(history);
      assertTables(history, "the first erasure");
      assertExports(history);
      loadAll(history);
      assertTables(history, "a replay");
      history.run("backup", backup).expectStatus(0);
      eraseRandomPeople(history);
      assertTables(history, "the second erasure");
      history.run("rebuild").expectStatus(0);
      assertTables(history, "a rebuild");
    }
    try (TestHistory history = new TestHistory(restored, ErasureModel.CONFIG)) {
      history.run("restore", backup).expectStatus(0);
      assertTables(history, "a restore of a backup that precedes the second erasure");
      loadAll(history);
      assertTables(history, "a replay into the restored history");
    }
  }

  private void loadAll(TestHistory history) {
    for (List<OwnedRow> load : model.getLoads()) {
      List<Row> rows = new ArrayList<>();
      for (OwnedRow owned : load) {
        Row row = history.createRow(owned.table());
        model.getSourceValues(owned).forEach(row::with);
        rows.add(row);
      }
      history.load(rows);
      model.applyLoad(load);
    }
  }

  private void eraseRandomPeople(TestHistory history) {
    List<Person> subjects =
        model.listRemainingPeople().stream().filter(_ -> random.nextInt(3) == 0).toList();
    List<String> keys = new ArrayList<>(subjects.stream().map(model::chooseRequestKey).toList());
    keys.add("mistyped");
    ErasureService service = history.getLongview().getErasureService();
    ErasurePreview preview = service.previewErasure(keys, ErasureOptions.DEFAULTS).value();

    ErasureReceipt receipt = service.erase(keys, "tester", Progress.NONE).value();

    model.applyErasure(subjects);
    assertThat(receipt.matched()).isEqualTo(subjects.size());
    assertThat(receipt.unmatchedKeys()).containsExactly("mistyped");
    assertThat(receipt.tables()).isEqualTo(preview.tables());
  }

  private void assertTables(TestHistory history, String step) {
    for (String table : ErasureModel.TABLES) {
      assertThat(history.queryRows(table))
          .as("%s after %s, with seed %d", table, step, SEED)
          .containsExactlyInAnyOrderElementsOf(model.listCurrentRows(table));
      List<Map<String, Object>> revisions = new ArrayList<>();
      try (Snapshot snapshot = history.getRuntime().getReadModel().openSnapshot()) {
        snapshot.forEachRevision(
            snapshot.getTable(table),
            Revisions.ALL,
            "true",
            stored -> revisions.add(stored.row().toMap()));
      }
      assertThat(revisions)
          .as("revisions of %s after %s", table, step)
          .doesNotContainAnyElementsOf(model.listErasedRows(table));
    }
  }

  private void assertExports(TestHistory history) {
    List<Person> people = new ArrayList<>(model.listRemainingPeople());
    Collections.shuffle(people, random);
    for (Person person : people.subList(0, EXPORT_COUNT)) {
      JsonNode export =
          history.run("export-subject", model.chooseRequestKey(person)).expectStatus(0).parseJson();
      for (String table : List.of("sent", "opens", "subscribers", "sms", "entries", "orders")) {
        assertThat(export.get(table).size())
            .as("exported rows of %s in %s", person.key(), table)
            .isEqualTo(model.countRows(table, person));
      }
    }
  }
}
