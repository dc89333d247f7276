package dev.longview.runtime;

import dev.longview.config.RetentionOverride;
import dev.longview.config.Settings;
import dev.longview.config.TableSettings;
import dev.longview.storage.metadata.EffectiveRetention;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.ReplacedTables;
import java.util.List;

/**
 * Resolves the retention that a command requests: the stored policy, overridden by the keys that
 * the configuration sets explicitly. An omitted key keeps its stored value.
 */
public final class ConfiguredRetention {
  private ConfiguredRetention() {}

  /** Returns the configured tables that are in use, each with its requested retention policy. */
  public static List<TableSettings> of(Settings settings, MetadataStore metadataStore) {
    return listAll(settings, metadataStore).stream()
        .filter(table -> !ReplacedTables.isUnused(metadataStore, table.definition()))
        .toList();
  }

  /** Like {@link #of}, with the on-demand tables that a write could add. */
  public static List<TableSettings> listAll(Settings settings, MetadataStore metadataStore) {
    List<String> newlyReplacedNames =
        ReplacedTables.listNewlyReplacedNames(metadataStore, settings.listDefinitions());
    return settings.tables().stream()
        .filter(table -> !ReplacedTables.isReplaced(metadataStore, table.definition()))
        .map(table ->
            newlyReplacedNames.contains(table.definition().name())
                ? table
                : applyOverride(table, metadataStore))
        .toList();
  }

  private static TableSettings applyOverride(TableSettings table, MetadataStore metadataStore) {
    RetentionOverride override = table.retentionOverride();
    return EffectiveRetention.find(metadataStore, table.definition().name())
        .map(stored -> override.applyTo(stored.policy()))
        .map(
            policy -> new TableSettings(table.definition(), policy, override, table.staticSchema()))
        .orElse(table);
  }
}
