package dev.longview.config;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * One built-in or user-defined table, with the settings that don't affect its schema.
 *
 * @param retention the policy for a history that has none stored: the defaults, with {@code
 *     retentionOverride} applied
 * @param retentionOverride the retention keys that the configuration sets explicitly
 * @param staticSchema whether a file or definition with different columns is rejected
 */
public record TableSettings(
    TableDefinition definition,
    RetentionPolicy retention,
    RetentionOverride retentionOverride,
    boolean staticSchema) {

  static List<TableSettings> readAll(Section tables, Section sharedRetention) {
    RetentionOverride shared = RetentionOverride.read(sharedRetention);
    List<TableDefinition> definitions = new ArrayList<>(BuiltInTables.ALL);
    for (String name : tables.listKeys()) {
      if (DerivedTableSettings.isDeclaredBy(tables.getSection(name))) {
        continue;
      }
      if (BuiltInTables.isReplaceable(name) && tables.getSection(name).has("columns")) {
        definitions.removeIf(builtIn -> builtIn.name().equals(name));
        TableDeclaration.read(tables, name).ifPresent(definitions::add);
      } else if (BuiltInTables.findByName(name).isEmpty()) {
        TableDeclaration.read(tables, name).ifPresent(definitions::add);
      }
    }
    Map<String, TableSettings> settingsByName = new LinkedHashMap<>();
    for (TableDefinition definition : definitions) {
      // A secondary table holds its source table's events, so by default it must not retain them
      // longer.
      TableSettings sourceTable = settingsByName.get(definition.sourceTable());
      RetentionOverride inherited =
          sourceTable != null
              ? sourceTable.retentionOverride()
              : definition.eventTime() == null ? shared.withoutBasis() : shared;
      settingsByName.put(
          definition.name(), read(definition, tables.getSection(definition.name()), inherited));
    }
    return List.copyOf(settingsByName.values());
  }

  private static TableSettings read(
      TableDefinition definition, Section table, RetentionOverride inherited) {
    RetentionOverride override =
        RetentionOverride.read(table.getSectionOrWrapScalar("retention", "period"))
            .inheritFrom(inherited);
    RetentionPolicy.Basis defaultBasis =
        BuiltInTables.isBuiltIn(definition) && definition.eventTime() != null
            ? RetentionPolicy.Basis.EVENT
            : RetentionPolicy.Basis.LOAD;
    RetentionPolicy retention = override.applyTo(RetentionPolicy.UNSET.withBasis(defaultBasis));
    if (retention.basis() == RetentionPolicy.Basis.EVENT && definition.eventTime() == null) {
      table.addError("retention.basis", "can be event only in a table with an event_time column");
    }
    return new TableSettings(
        definition, retention, override, table.readBoolean("static_schema").orElse(false));
  }
}
