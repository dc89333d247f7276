package dev.longview.service.erasure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.runtime.maintenance.StorageMaintenance;
import dev.longview.schema.table.Row;
import dev.longview.testing.DiskSearch;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Erases from a history whose read model is too large to rewrite during the command. */
class DeferredCleanupTest {
  @TempDir Path directory;

  @Test
  void removesErasedRowsFromLocalFilesAtNextMaintenanceOrPurge() throws IOException {
    Instant start = Instant.now();
    try (TestHistory history = new TestHistory(directory, "").setClock(start)) {
      history.load(
          List.of(
              createSubscriber(history, 1, "first-person-q7x"),
              createSubscriber(history, 2, "second-person-z3k"),
              createSubscriber(history, 3, "kept-person-w9v")));
      history
          .getRuntime()
          .getReadModel()
          .write(transaction ->
              transaction.execute(
                  "CREATE TABLE model.filler AS SELECT hash(range) FROM range(9e6::INT)"));
      history.restart("");
      assertThat(findLocalFiles("first-person-q7x")).contains("read-model/", "state/");

      assertThat(history.run("erase", "first-person-q7x").expectStatus(0).err())
          .contains("Storage maintenance, which is next due on", "`longview purge`");
      assertThat(history.queryRows("subscribers")).hasSize(2);
      new StorageMaintenance(history.getRuntime(), () -> {}).runIfDue();
      assertThat(findLocalFiles("first-person-q7x")).contains("read-model/");

      history.setClock(start.plus(Duration.ofDays(2)).plusSeconds(600));
      new StorageMaintenance(history.getRuntime(), () -> {}).runIfDue();
      assertThat(findLocalFiles("first-person-q7x")).doesNotContain("read-model/", "state/");

      history.run("erase", "second-person-z3k").expectStatus(0);
      history.run("purge", "--confirm").expectStatus(0);
      assertThat(findLocalFiles("second-person-z3k")).doesNotContain("read-model/", "state/");
      assertThat(findLocalFiles("kept-person-w9v")).contains("read-model/", "state/");
    }
  }

  private static Row createSubscriber(TestHistory history, long id, String key) {
    return history.createRow("subscribers").with("SubscriberID", id).with("SubscriberKey", key);
  }

  private String findLocalFiles(String key) throws IOException {
    return DiskSearch.findFilesContaining(directory.resolve("longview-data"), key.getBytes(UTF_8))
        .toString();
  }
}
