package dev.longview.storage.metadata;

import dev.longview.config.RetentionPolicy;
import dev.longview.schema.table.BuiltInTables;
import java.time.LocalDate;
import java.util.Optional;

/**
 * The policy that is applied to a table's rows, stored under the table's name. It can lag the
 * configuration, because a change that deletes rows sooner requires confirmation.
 */
public record EffectiveRetention(RetentionPolicy policy) {

  /**
   * Four years include every month length, so two policies that agree over four years always agree.
   */
  private static final int COMPARISON_DAYS = 4 * 366;

  /** Returns the stored entry. Until an upgrade adds {@code open_events}, it has that of opens. */
  public static Optional<EffectiveRetention> find(MetadataStore metadataStore, String table) {
    return metadataStore
        .get(MetadataTypes.RETENTION, table)
        .or(() ->
            table.equals(TableSeed.ID) && OpenEventsMigration.isRequired(metadataStore)
                ? find(metadataStore, BuiltInTables.OPENS.name())
                : Optional.empty());
  }

  public static RetentionPolicy getPolicy(MetadataStore metadataStore, String table) {
    return find(metadataStore, table).map(EffectiveRetention::policy).orElse(RetentionPolicy.UNSET);
  }

  /** Whether any row would be deleted sooner under {@code proposed} than under {@code current}. */
  public static boolean deletesSooner(RetentionPolicy proposed, RetentionPolicy current) {
    if (proposed.period() == null || current.period() == null) {
      return proposed.period() != null;
    }
    boolean switchesToEventTime =
        proposed.basis() == RetentionPolicy.Basis.EVENT && current.basis() != proposed.basis();
    boolean switchesToClockAnchor =
        proposed.anchor() == RetentionPolicy.Anchor.CLOCK && current.anchor() != proposed.anchor();
    return switchesToEventTime
        || switchesToClockAnchor
        || LocalDate.EPOCH
            .datesUntil(LocalDate.EPOCH.plusDays(COMPARISON_DAYS))
            .anyMatch(day ->
                proposed
                    .computeCutoff(day)
                    .orElseThrow()
                    .isAfter(current.computeCutoff(day).orElseThrow()));
  }
}
