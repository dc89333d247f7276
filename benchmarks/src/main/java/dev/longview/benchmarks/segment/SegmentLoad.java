package dev.longview.benchmarks.segment;

import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.config.RuntimeSettings;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Row;
import dev.longview.service.Progress;
import dev.longview.service.ingest.LoadWriter;
import dev.longview.service.ingest.Loader;
import dev.longview.storage.metadata.WriteOperation;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;

/** The process that loads the sources of one round of {@link SegmentSuite}. It is not measured. */
public final class SegmentLoad {
  static final String TABLE = "winback";
  static final String EXPORT_DIRECTORY = "exports";

  private static final int ID_GAP = 37;

  private SegmentLoad() {}

  /** The arguments are the working directory, the segment's row count and the round. */
  public static void main(String[] arguments) {
    long rowCount = Long.parseLong(arguments[1]);
    int round = Integer.parseInt(arguments[2]);
    try (HistoryRuntime runtime = openRuntime(Path.of(arguments[0]))) {
      new Loader(runtime, Progress.NONE)
          .run(WriteOperation.LOAD, loadWriter -> writeRound(loadWriter, rowCount, round));
    }
    System.exit(0);
  }

  static HistoryRuntime openRuntime(Path directory) {
    String configuration =
        """
        tables: {%1$s: {segment: {inactive: 12 months, allow_gaps: true}}}
        destinations: {exports: {tables: [%1$s], directory: {path: '%2$s', format: csv}}}
        """
            .formatted(TABLE, directory.resolve(EXPORT_DIRECTORY));
    return new HistoryRuntime(
        directory.resolve("longview-data"),
        RuntimeSettings.parse(configuration),
        InstantSource.system(),
        System.err::println);
  }

  /** Returns the changes of a round: equally many inserts, updates and deletes, about 1% in all. */
  static long countChanges(long rowCount) {
    return 3 * Math.max(1, rowCount / 300);
  }

  private static void writeRound(LoadWriter loadWriter, long rowCount, int round) {
    loadWriter.addSource(new WriteOperation.Source("round " + round, null, List.of()));
    Instant now = Instant.now();
    Instant beforePeriod = now.minus(Duration.ofDays(500));
    if (round == 0) {
      for (long member = 0; member < rowCount; member++) {
        loadWriter.accept(createSubscriber(member, beforePeriod));
        loadWriter.accept(createOpen(member, round, beforePeriod));
      }
      return;
    }
    long countPerKind = countChanges(rowCount) / 3;
    long stride = rowCount / countPerKind;
    for (long index = 0; index < countPerKind; index++) {
      // The first member leaves the segment, the second gets a later LastOpen, and a third joins.
      long member = index * stride + 2L * round;
      loadWriter.accept(createOpen(member, round, now));
      loadWriter.accept(createOpen(member + 1, round, beforePeriod.plus(Duration.ofDays(1))));
      loadWriter.accept(createSubscriber(rowCount + round * countPerKind + index, beforePeriod));
    }
  }

  private static Row createSubscriber(long member, Instant joinedAt) {
    return setPersonColumns(new Row(BuiltInTables.SUBSCRIBERS), member)
        .with("Status", "active")
        .with("DateJoined", joinedAt);
  }

  private static Row createOpen(long member, int round, Instant time) {
    return setPersonColumns(new Row(BuiltInTables.OPENS), member)
        .with("JobID", 1000L + round)
        .with("ListID", 12L)
        .with("BatchID", 1L)
        .with(BuiltInTables.EVENT_DATE, time);
  }

  private static Row setPersonColumns(Row row, long member) {
    return row.with(BuiltInTables.SUBSCRIBER_ID, ID_GAP * (member + 1))
        .with(BuiltInTables.SUBSCRIBER_KEY, "m-" + Long.toHexString(member * 2_654_435_761L));
  }
}
