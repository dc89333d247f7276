package dev.longview.benchmarks.workload;

import dev.longview.config.SettingsFile;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.time.Instant;

/**
 * Generates rows for a user-declared table of members whose attributes change. The last loaded row
 * wins.
 */
public record MemberGenerator(TableDefinition table, long rowCount, long seed) {
  /** Declares two such tables, {@code large} and {@code small}. */
  public static final String CONFIGURATION =
      """
      tables:
        large: %1$s
        small: %1$s
      """
          .formatted(
              "{columns: {id: long, email: string, city: string, score: long, seen: timestamp}, identity: [id]}");

  private static final int ID_GAP = 37;
  private static final int CITY_COUNT = 5000;
  private static final int SCORE_COUNT = 1000;
  private static final long FIRST_SEEN_EPOCH_SECOND = 1_700_000_000;
  private static final int SECONDS_PER_REVISION = 1_000_000;

  public static MemberGenerator of(String table, long rowCount, long seed) {
    return new MemberGenerator(
        SettingsFile.parse(CONFIGURATION).getTable(table).definition(), rowCount, seed);
  }

  /**
   * Generates {@code changedRowCount} rows, spread evenly over the table's ids. Each differs from
   * that id's row in every other revision.
   */
  public Events generateRevision(int revisionNumber, long changedRowCount) {
    Row row = new Row(Tables.toInputTable(table));
    StatelessRandom revisionRandom = new StatelessRandom(seed).derive(revisionNumber);
    long stride = rowCount / changedRowCount;
    return new Events(
        changedRowCount,
        slot -> {
          StatelessRandom random = revisionRandom.derive(slot);
          long id = ID_GAP * (slot * stride + random.getBoundedLong(0, stride));
          long seenOffsetSeconds =
              (long) revisionNumber * SECONDS_PER_REVISION
                  + random.getBoundedLong(1, SECONDS_PER_REVISION);
          return row.clear()
              .with("id", id)
              .with("email", "member" + Long.toHexString(id * 2_654_435_761L) + "@example.com")
              .with("city", "City " + random.getBoundedLong(2, CITY_COUNT))
              .with("score", random.getBoundedLong(3, SCORE_COUNT))
              .with("seen", Instant.ofEpochSecond(FIRST_SEEN_EPOCH_SECOND + seenOffsetSeconds));
        });
  }
}
