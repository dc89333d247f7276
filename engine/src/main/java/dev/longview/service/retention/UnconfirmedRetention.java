package dev.longview.service.retention;

import dev.longview.config.Settings;
import dev.longview.config.TableSettings;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.ConfiguredRetention;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.EffectiveRetention;
import dev.longview.streams.policy.ClockGuard;
import dev.longview.streams.policy.Cutoffs;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Finds the retention changes that are not applied until a user runs {@code purge --confirm}. */
final class UnconfirmedRetention {
  private UnconfirmedRetention() {}

  /** Returns one message for each reason that confirmation is required. */
  static List<String> listReasons(Snapshot snapshot, Settings settings, Instant now) {
    List<String> reasons = new ArrayList<>();
    Set<String> tables = listTables(snapshot, settings);
    if (!tables.isEmpty()) {
      reasons.add(
          "The configured retention would delete stored rows of "
              + String.join(", ", tables)
              + " sooner than the one in force.");
    }
    Cutoffs cutoffs = new Cutoffs(snapshot.getMetadataStore(), settings.zone());
    if (ConfiguredRetention.of(settings, snapshot.getMetadataStore()).stream()
        .anyMatch(table -> cutoffs.isHeld(table.retention(), now))) {
      reasons.add("Retention is held. " + describeHold(cutoffs.getClockGuard(), settings, now));
    }
    return reasons;
  }

  private static String describeHold(ClockGuard clockGuard, Settings settings, Instant now) {
    return "The clock says %s, but no event or confirmation supports that date, so rows and versions expire as of %s."
        .formatted(
            LocalDate.ofInstant(now, settings.zone()),
            LocalDate.ofInstant(clockGuard.getRetentionTime(now), settings.zone()));
  }

  /**
   * Returns the tables whose configured policy awaits confirmation. A table without rows needs no
   * confirmation.
   */
  static Set<String> listTables(Snapshot snapshot, Settings settings) {
    Set<String> tables = new LinkedHashSet<>();
    for (TableSettings table : ConfiguredRetention.of(settings, snapshot.getMetadataStore())) {
      TableDefinition definition = table.definition();
      if (EffectiveRetention.deletesSooner(
              table.retention(),
              EffectiveRetention.getPolicy(snapshot.getMetadataStore(), definition.name()))
          && snapshot.hasTable(definition)
          && snapshot.queryLong("SELECT count(*) FROM " + Revisions.getCurrentTableName(definition))
              > 0) {
        tables.add(definition.name());
      }
    }
    return tables;
  }
}
