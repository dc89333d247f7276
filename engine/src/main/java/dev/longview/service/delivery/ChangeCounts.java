package dev.longview.service.delivery;

import dev.longview.readmodel.Snapshot;
import java.util.HashMap;
import java.util.Map;

/** The numbers of rows that a delivery changed. */
public record ChangeCounts(long inserted, long updated, long deleted) {
  public static final ChangeCounts NONE = new ChangeCounts(0, 0, 0);

  /** Counts the rows of {@code changeQuery}, which has the column {@code _change}. */
  public static ChangeCounts count(Snapshot snapshot, String changeQuery) {
    Map<String, Long> counts = new HashMap<>();
    snapshot.forEach(
        "SELECT _change, count(*) FROM (%s) GROUP BY 1".formatted(changeQuery),
        row -> counts.put(row.getString(1), row.getLong(2)));
    return new ChangeCounts(
        counts.getOrDefault("insert", 0L),
        counts.getOrDefault("update", 0L),
        counts.getOrDefault("delete", 0L));
  }

  public ChangeCounts plus(ChangeCounts other) {
    return new ChangeCounts(
        inserted + other.inserted, updated + other.updated, deleted + other.deleted);
  }
}
