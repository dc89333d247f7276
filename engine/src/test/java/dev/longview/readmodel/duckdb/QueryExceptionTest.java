package dev.longview.readmodel.duckdb;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.longview.readmodel.ReadModel;
import dev.longview.readmodel.ReadModelProperty;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class QueryExceptionTest {
  @TempDir Path directory;

  @Test
  void resetsReadModelWhenStreamingQueryReadsCorruptBlock() throws IOException {
    try (ReadModel model = openReadModel()) {
      model.write(transaction -> {
        transaction.execute("CREATE TABLE notes (note TEXT USING COMPRESSION uncompressed)");
        transaction.execute("INSERT INTO notes SELECT 'note ' || range FROM range(100000)");
        ReadModelProperty.FILLED.set(transaction, true);
      });
    }
    Path file = directory.resolve("history.duckdb");
    Files.writeString(
        file, Files.readString(file, ISO_8859_1).replace("note 54321", "dent 54321"), ISO_8859_1);

    try (ReadModel model = ReadModel.openForReading(directory, ZoneOffset.UTC).orElseThrow()) {
      assertThatExceptionOfType(QueryException.class)
          .isThrownBy(() -> model.read(snapshot -> snapshot.forEach("FROM notes", row -> {})))
          .withMessageContainingAll("is damaged", "checksum");
    }

    assertThat(ReadModel.openForReading(directory, ZoneOffset.UTC)).isEmpty();
    try (ReadModel model = openReadModel()) {
      assertThat(model.isFullyBuilt()).isFalse();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"error('%s')", "'%s'::INTEGER", "\"%s\""})
  void doesNotInvalidateReadModelWhenQueryErrorImitatesCorruption(String expression) {
    String query = "SELECT " + expression.formatted("IO Error: Corrupt database file");
    try (ReadModel model = openReadModel()) {
      assertThatExceptionOfType(QueryException.class)
          .isThrownBy(() -> model.read(snapshot -> snapshot.execute(query)));

      assertThat(model.isInvalidated()).isFalse();
    }
  }

  private ReadModel openReadModel() {
    return ReadModel.openForWriting(directory, ZoneOffset.UTC, () -> {});
  }
}
