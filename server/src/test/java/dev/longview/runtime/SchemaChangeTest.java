package dev.longview.runtime;

import static dev.longview.service.version.Commands.createRow;
import static dev.longview.service.version.Commands.runForCsvLines;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.config.SettingsFile;
import dev.longview.config.TableSettings;
import dev.longview.storage.metadata.Counts;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SchemaChangeTest {
  private static final String STORED_DECLARATION =
      "columns: {id: long, name: string, score: long}, identity: [id]";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          columns: {id: long, name: string, score: long}, identity: [id, name] | from [id] to [id, name]
          columns: {id: long, name: string, score: long} | from [id] to the whole row
          columns: {id: long, name: string, score: double}, identity: [id] | score: long would become score: double
          columns: {id: long, name: string, score: timestamp}, identity: [id] | would become score: timestamp
          columns: {id: long, Name: string}, identity: [id] | name: string would become Name: string
          columns: {id: long, name: string}, identity: [id], secure: [name] | secure string
          columns: {id: long, score: long}, identity: [id], keep: {by: score} | keep would change
          columns: {id: long, day: date}, identity: [id], event_time: day | event_time would change
          """)
  void rejectsChangesIncompatibleWithStoredRows(String declaration, String expectedMessage) {
    assertThatThrownBy(() -> checkSchemaChange(STORED_DECLARATION, declaration))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContainingAll(expectedMessage, "under a new name");
  }

  @Test
  void rejectsOnlyColumnChangesWithStaticSchema() {
    checkSchemaChange(
        STORED_DECLARATION, STORED_DECLARATION + ", static_schema: true, partition_by: score");
    assertThatThrownBy(() ->
            checkSchemaChange(
                STORED_DECLARATION,
                STORED_DECLARATION.replace("{", "{extra: long, ") + ", static_schema: true"))
        .hasMessageContaining("static_schema");
  }

  @Test
  void allowsAddingButNotDroppingColumnsWithoutPrimaryKey() {
    checkSchemaChange("columns: {a: long}", "columns: {b: long, a: long}");
    assertThatThrownBy(() -> checkSchemaChange("columns: {b: long, a: long}", "columns: {a: long}"))
        .hasMessageContaining("none of them can be dropped");
  }

  @Test
  void readsOldVersionsAfterColumnsAreAddedAndDropped(@TempDir Path directory) {
    try (TestHistory history = new TestHistory(directory, formatYaml(STORED_DECLARATION))) {
      history.load(
          List.of(createRow(history, "t", 1, "Ada", 5), createRow(history, "t", 2, "Bo", 6)));

      history.restart(
          formatYaml("columns: {city: string, id: long, name: string}, identity: [id]"));
      Counts counts =
          history
              .load(
                  List.of(
                      createRow(history, "t", "Oslo", 1, "Ada"),
                      createRow(history, "t", null, 2, "Bo")))
              .sumCounts();
      assertThat(List.of(counts.updated(), counts.duplicate())).containsExactly(1L, 1L);
      assertThat(runForCsvLines(history, "sql", "FROM t_versioned ORDER BY version, id"))
          .containsExactly(",1,Ada,1", ",2,Bo,1", "Oslo,1,Ada,2", ",2,Bo,2");
      assertThat(runForCsvLines(history, "delta", "t", "--since", "1"))
          .containsExactly("update,2,Oslo,1,Ada");

      history.restart(
          formatYaml("columns: {id: long, name: string, score: timestamp}, identity: [id]"));
      assertThat(history.run("sql", "FROM t").expectStatus(2).err())
          .contains("score: long would become");
    }
  }

  @Test
  void mergesAndVerifiesRowFingerprintsAfterColumnsChange(@TempDir Path directory)
      throws IOException {
    String rule = ", identity: [id], keep: {by: score, order: desc}";
    try (TestHistory history =
        new TestHistory(
            directory, formatYaml("columns: {id: long, score: long, city: string}" + rule))) {
      history.load(
          List.of(
              createRow(history, "t", 1, 5, "Oslo"),
              createRow(history, "t", 2, 5, "Rome"),
              createRow(history, "t", 3, 5, null)));

      history.restart(
          formatYaml("columns: {pin: string, score: long, id: long}, secure: [pin]" + rule));
      Path file =
          Files.writeString(directory.resolve("t.csv"), "id,score,pin\n1,5,\n3,5,\n4,5,1234\n");
      JsonNode counts =
          history
              .run("load", file.toString(), "--snapshot", "--confirm", "--format", "json")
              .expectStatus(0)
              .parseJson();

      // Row 1 is rewritten, because its stored checksum covers the dropped city.
      assertThat(
              Stream.of("inserted", "updated", "duplicate", "deleted")
                  .map(name -> counts.required(name).asLong()))
          .containsExactly(1L, 1L, 1L, 1L);
      JsonNode replayCounts =
          history
              .run("load", file.toString(), "--snapshot", "--format", "json")
              .expectStatus(0)
              .parseJson();
      assertThat(replayCounts.required("duplicate").asLong()).isEqualTo(3);
      assertThat(runForCsvLines(history, "sql", "SELECT id FROM t ORDER BY id"))
          .containsExactly("1", "3", "4");
      history.run("verify").expectStatus(0);
    }
  }

  private static void checkSchemaChange(String oldDeclaration, String newDeclaration) {
    TableSettings newSettings = SettingsFile.parse(formatYaml(newDeclaration)).getTable("t");
    new SchemaChange(
            SettingsFile.parse(formatYaml(oldDeclaration)).getTable("t").definition(),
            newSettings.definition())
        .checkCompatibility(newSettings.staticSchema(), kind -> Map.of());
  }

  private static String formatYaml(String declaration) {
    return "tables: {t: {" + declaration + "}}";
  }
}
