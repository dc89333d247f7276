package dev.longview.service.verify;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.common.errors.Futures;
import dev.longview.readmodel.ReadModel;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.table.Row;
import dev.longview.service.Progress;
import dev.longview.service.ingest.Loader;
import dev.longview.service.verify.Difference.Problem;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.testing.Events;
import dev.longview.testing.Events.Event;
import dev.longview.testing.SharedHistoryFixture;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Tests that the comparison by sums finds the same differences as the comparison of rows, and how
 * often a rebuild refills the read model.
 */
class VerifierTest extends SharedHistoryFixture {
  private static final String CONFIGURATION =
"""
topics: {partitions: 2}
tables:
  samples:
    identity: [id]
    columns: {id: long, text: string, amount: "decimal(2)", ratio: double, flag: boolean, day: date, time: timestamp}
""";

  VerifierTest() {
    super(CONFIGURATION);
  }

  @BeforeAll
  void writeHistory() {
    history.load(Events.generateRandom(new Random(3), 2000).stream().map(Event::toRow).toList());
    history.load(IntStream.range(0, 10).mapToObj(id -> createSample(id, "first " + id)).toList());
    new Loader(history.getRuntime(), Progress.NONE)
        .run(
            "load",
            writer -> {
              writer.accept(createSample(1, "updated"));
              writer.delete(createSample(8, "deleted"));
              writer.erase(createSample(9, "erased"));
              writer.accept(history.createRow("samples").with("id", 10));
            });
  }

  @Test
  void comparesOnlySumsOfUndamagedTables() {
    for (StoredTable table :
        history.getRuntime().getKafkaRuntime().getMetadataStore().getAll(MetadataTypes.TABLE)) {
      TableCheck check = new TableCheck(history.getRuntime(), table, true);

      VerificationReport report = check.run();

      assertThat(report.differences()).as(table.getName()).isZero();
      assertThat(report.computeTotalRowCount())
          .isEqualTo(history.queryRows(table.getName()).size());
      assertThat(check.hasComparedReadModelRows()).as(table.getName()).isFalse();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
"""
DELETE FROM stored.samples WHERE id = 2 | MISSING_FROM_READ_MODEL | id=2
INSERT INTO stored.samples FROM stored.samples WHERE id = 2 | DOUBLED_IN_READ_MODEL | id=2
UPDATE stored.samples SET text = 'first ' WHERE id = 2 | DIFFERS_IN_READ_MODEL | id=2
UPDATE stored.samples SET amount = 12.51 WHERE id = 2 | DIFFERS_IN_READ_MODEL | id=2
UPDATE stored.samples SET flag = NULL WHERE id = 2 | DIFFERS_IN_READ_MODEL | id=2
UPDATE stored.samples SET _version = 99 WHERE id = 2 | DIFFERS_IN_READ_MODEL | id=2
UPDATE stored.samples SET text = concat('first ', 5 - id) WHERE id IN (2, 3) | DIFFERS_IN_READ_MODEL | id=2 id=3
UPDATE stored.samples SET _offset = 9999 WHERE id = 2 | LOST_FROM_HISTORY | id=2
INSERT INTO stored.samples SELECT * EXCLUDE (_until, _until_load) FROM past.samples WHERE id = 8 | EXTRA_IN_READ_MODEL | id=8
""")
  void findsDamagedRowInReadModel(String statement, Problem expectedProblem, String expectedKeys) {
    executeInReadModel("CREATE TABLE stored.original AS FROM stored.samples", statement);
    try {
      assertThat(checkTable("samples").examples())
          .containsExactlyElementsOf(
              Stream.of(expectedKeys.split(" ", -1))
                  .map(key -> new Difference("samples", key, expectedProblem))
                  .toList());
    } finally {
      executeInReadModel(
          "DELETE FROM stored.samples",
          "INSERT INTO stored.samples FROM stored.original",
          "DROP TABLE stored.original");
    }
  }

  @Test
  void reportsNoDifferenceDuringConcurrentLoads() {
    CompletableFuture<?> loads =
        CompletableFuture.runAsync(() -> {
          for (int index = 0; index < 3; index++) {
            history.load(
                List.of(createSample(100 + index, "inserted"), createSample(0, "update " + index)));
          }
        });
    do {
      assertThat(checkTable("samples").examples()).isEmpty();
    } while (!loads.isDone());
    Futures.join(loads);
  }

  @Test
  void refillsIntactReadModelOnceInRebuild() {
    int initialResetCount = history.getRuntime().getReadModel().getResetCount();

    history.run("rebuild").expectStatus(0);

    assertThat(history.getRuntime().getReadModel().getResetCount())
        .isEqualTo(initialResetCount + 1);
  }

  @Test
  void refillsMissingReadModelOnceInRebuild() {
    List<Map<String, Object>> expectedRows = history.queryRows("samples");
    history.restart(CONFIGURATION);
    ReadModel.delete(history.getRuntime().getDataDirectory().getReadModelDirectory());

    history.run("rebuild").expectStatus(0);

    assertThat(history.getRuntime().getReadModel().getResetCount()).isEqualTo(1);
    assertThat(history.queryRows("samples")).containsExactlyInAnyOrderElementsOf(expectedRows);
  }

  private VerificationReport checkTable(String name) {
    HistoryRuntime runtime = history.getRuntime();
    StoredTable table =
        runtime.getKafkaRuntime().getMetadataStore().get(MetadataTypes.TABLE, name).orElseThrow();
    return new TableCheck(runtime, table, true).run();
  }

  private void executeInReadModel(String... statements) {
    history.getRuntime().getKafkaRuntime();
    history
        .getRuntime()
        .getReadModel()
        .write(transaction -> Stream.of(statements).forEach(transaction::execute));
  }

  private Row createSample(int id, String text) {
    return history
        .createRow("samples")
        .with("id", id)
        .with("text", text)
        .with("amount", new BigDecimal("12.5"))
        .with("ratio", id / 3.0)
        .with("flag", false)
        .with("day", LocalDate.of(1969, 12, 1))
        .with("time", Instant.parse("2026-06-01T00:00:00.123Z"));
  }
}
