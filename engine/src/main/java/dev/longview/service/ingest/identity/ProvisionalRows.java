package dev.longview.service.ingest.identity;

import dev.longview.common.Notice;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.MetadataTypes;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** Counts and reports the stored events that have a provisional id. */
public final class ProvisionalRows {
  private ProvisionalRows() {}

  /** Returns the count of each event table that has any, except secondary tables. */
  public static Map<String, Long> countByTable(Snapshot snapshot) {
    Map<String, Long> counts = new TreeMap<>();
    for (TableDefinition table : snapshot.listTables()) {
      if (table.isEventTable()
          && table.sourceTable() == null
          && table.columns().contains(Column.MISSING_IDS)) {
        counts.put(
            table.name(),
            snapshot.queryLong(
                "SELECT count(*) FROM %s WHERE _missing_ids IS NOT NULL AND least(ListID, BatchID, SubscriberID) < 0"
                    .formatted(Revisions.getCurrentTableName(table))));
      }
    }
    counts.values().removeIf(count -> count == 0);
    return counts;
  }

  /** Lists the notices for {@code status}. */
  public static List<Notice> listNotices(Snapshot snapshot) {
    List<Notice> notices = new ArrayList<>();
    countByTable(snapshot)
        .forEach((table, count) ->
            notices.add(
                Notice.note(
                    String.format(
                        Locale.ROOT,
                        "Rows of %s with a provisional, negative id: %,d. They count in every answer.",
                        table,
                        count))));
    int queuedCount =
        snapshot.getMetadataStore().getJsonById(MetadataTypes.INCOMPLETE_EVENT.name()).size();
    if (queuedCount > 0) {
      notices.add(
          Notice.warning(
              String.format(
                  Locale.ROOT,
                  "Pulled events that an earlier release kept out of their tables: %,d.",
                  queuedCount),
              "The next load or pull stores them."));
    }
    return notices;
  }

  /** Returns the notice for a load that has {@code rowCount} provisional rows. */
  static Notice createLoadNotice(long rowCount) {
    return Notice.note(
        String.format(
            Locale.ROOT,
            "Events whose ListID, BatchID or SubscriberID is unknown: %,d. They have negative ids until a send or another copy supplies the real ones.",
            rowCount));
  }
}
