package dev.longview.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.Notice;
import dev.longview.common.errors.DataUnavailableException;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.service.OperationResult;
import dev.longview.service.Progress;
import dev.longview.service.coverage.Gap;
import dev.longview.service.ingest.file.FileLoadResult;
import dev.longview.service.ingest.file.FileSelection;
import dev.longview.service.ingest.file.LoadRequest;
import dev.longview.service.output.Output;
import dev.longview.service.query.SqlRequest;
import dev.longview.service.query.SqlSummary;
import dev.longview.testing.Exports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Uses Longview as a program that embeds it does. */
class LongviewTest {
  @TempDir Path directory;

  @Test
  void returnsRowsAndGapWarningOfLoadedFile() throws IOException {
    StringBuilder csv = new StringBuilder(Exports.HEADER);
    IntStream.rangeClosed(0, 60)
        .filter(age -> age < 20 || age >= 30)
        .forEach(age ->
            csv.append(Exports.formatLines(age + 1, 10, Exports.getToday().minusDays(age + 1))));
    Path file =
        Files.writeString(
            directory.resolve("Sent.csv"), csv + "x,12,1,1,m-1,2026-01-01 00:00:00\n");
    List<Map<String, Object>> rows = new ArrayList<>();

    try (Longview longview = createLongview()) {
      OperationResult<FileLoadResult> load =
          longview
              .getFileLoadService()
              .load(LoadRequest.of(FileSelection.ofPaths(file)), Progress.NONE);
      OperationResult<SqlSummary> query =
          longview
              .getQueryService()
              .runSql(SqlRequest.of("SELECT count(*) AS n FROM sent"), Output.to(rows::add));

      assertThat(load.status()).isEqualTo(OperationResult.Status.ROWS_REJECTED);
      assertThat(rows).containsExactly(Map.of("n", 510L));
      assertThat(query.value().gaps()).extracting(Gap::table).containsExactly("sent");
      assertThat(query.notices()).extracting(Notice::level).containsExactly(Notice.Level.WARNING);
      assertThat(longview.getStatusService().getStatus().status())
          .isEqualTo(OperationResult.Status.HISTORY_INCOMPLETE);
    }
  }

  @Test
  void refusesErasureWithoutHistoryAndCreatesNothing() {
    try (Longview longview = createLongview()) {
      assertThatThrownBy(
              () -> longview.getErasureService().erase(List.of("m-1"), "tester", Progress.NONE))
          .isInstanceOf(DataUnavailableException.class);
    }

    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void refusesLocaleWithOtherDigits() {
    Locale previousLocale = Locale.getDefault(Locale.Category.FORMAT);
    Locale.setDefault(Locale.Category.FORMAT, Locale.forLanguageTag("ar-EG"));
    try {
      assertThatThrownBy(this::createLongview).isInstanceOf(InvalidInputException.class);
    } finally {
      Locale.setDefault(Locale.Category.FORMAT, previousLocale);
    }
  }

  private Longview createLongview() {
    return Longview.builder().dataDirectory(directory.resolve("data")).build();
  }
}
