package dev.longview.service.status;

import dev.longview.config.Settings;
import dev.longview.schema.table.Row;
import dev.longview.service.OperationResult;
import dev.longview.service.Progress;
import dev.longview.service.coverage.Gap;
import dev.longview.service.ingest.LoadWriter;
import dev.longview.service.ingest.Loader;
import dev.longview.storage.metadata.Days;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.Events;
import dev.longview.testing.TestHistory;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Loads daily events, and reads the status of a history. */
final class StatusFixture {
  static final String CONFIG = "topics: {partitions: 1}\n";
  static final Instant NOW = Instant.parse("2026-11-01T15:00:00Z");

  /** The time of the last event of the day before {@link #NOW}. */
  static final Instant WATERMARK = Instant.parse("2026-11-01T05:59:59Z");

  private StatusFixture() {}

  static OperationResult<Status> readStatus(TestHistory history) {
    return history.getLongview().getStatusService().getStatus();
  }

  static TableStatus readTableStatus(TestHistory history, String table) {
    return readStatus(history).value().getTable(table);
  }

  static List<Days> readGapDays(TestHistory history, String table) {
    return readTableStatus(history, table).gaps().stream().map(Gap::days).toList();
  }

  static void runLoad(TestHistory history, Consumer<LoadWriter> body) {
    new Loader(history.getRuntime(), Progress.NONE)
        .run(
            WriteOperation.LOAD,
            loadWriter -> {
              loadWriter.addSource(new WriteOperation.Source("test", null, List.of()));
              body.accept(loadWriter);
            });
  }

  /** Creates one event in the first second of each day and one in the last second. */
  static List<Row> createEvents(String table, Stream<LocalDate> days) {
    return days.map(day -> day.atStartOfDay(Settings.DEFAULT_ZONE).toInstant())
        .flatMap(start -> Stream.of(start, start.plusSeconds(86_399)))
        .map(instant -> Duration.between(Events.START, instant).toSeconds())
        .map(second -> new Events.Event(table, 10_000_000 + second, 1, 5, second, 0).toRow())
        .toList();
  }

  static List<Row> createEvents(String table, String from, String to) {
    return createEvents(table, parseDays(from, to).stream());
  }

  static Days parseDays(String from, String to) {
    return new Days(LocalDate.parse(from), LocalDate.parse(to));
  }
}
