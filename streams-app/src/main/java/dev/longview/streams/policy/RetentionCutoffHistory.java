package dev.longview.streams.policy;

import dev.longview.storage.metadata.MetadataBatch;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.RetentionCutoff;
import dev.longview.storage.metadata.WriteOperation;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * The cutoffs that one table had under policies that have been replaced, or under a clock that has
 * been corrected. A longer period does not restore the days before them, although loads declared
 * those days complete.
 */
public record RetentionCutoffHistory(String table, ZoneId zone, List<RetentionCutoff> cutoffs) {

  public static RetentionCutoffHistory of(MetadataStore metadataStore, String table, ZoneId zone) {
    return new RetentionCutoffHistory(
        table,
        zone,
        metadataStore.getAll(MetadataTypes.RETENTION_CUTOFF).stream()
            .filter(cutoff -> table.equals(cutoff.table()))
            .toList());
  }

  static void addCutoff(
      MetadataBatch batch, MetadataStore metadataStore, String table, LocalDate day) {
    batch.put(
        MetadataTypes.RETENTION_CUTOFF,
        table + "/" + day,
        new RetentionCutoff(table, day, WriteOperation.getLastId(metadataStore)));
  }

  /**
   * Returns the latest cutoff day; {@link LocalDate#MIN} if the table has never had another policy
   * with a period.
   */
  public LocalDate getLatestCutoff() {
    return cutoffs.stream()
        .map(RetentionCutoff::day)
        .max(Comparator.naturalOrder())
        .orElse(LocalDate.MIN);
  }

  /**
   * Returns the windows of {@code load} for this table, without the days that have been purged
   * since it ran.
   */
  public Stream<WriteOperation.Window> streamUnpurgedWindows(WriteOperation load) {
    Instant unpurgedFrom =
        cutoffs.stream()
            .filter(cutoff -> cutoff.lastLoad() >= load.id())
            .map(cutoff -> cutoff.day().atStartOfDay(zone).toInstant())
            .max(Comparator.naturalOrder())
            .orElse(Instant.MIN);
    return load.windows().stream()
        .filter(window -> window.table().equals(table) && window.to().isAfter(unpurgedFrom))
        .map(window ->
            window.withPeriod(Collections.max(List.of(window.from(), unpurgedFrom)), window.to()));
  }
}
