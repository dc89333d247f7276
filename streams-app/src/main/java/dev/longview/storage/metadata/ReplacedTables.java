package dev.longview.storage.metadata;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.json.Json;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.MergeRule;
import dev.longview.schema.table.TableDefinition;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rules for a user's table that has the name of a {@linkplain BuiltInTables#isReplaceable
 * replaceable} built-in table. The name belongs to whichever of the two the history stored first.
 */
public final class ReplacedTables {
  private ReplacedTables() {}

  /** Whether {@code table} is built in, and the history stores a user's table under its name. */
  public static boolean isReplaced(MetadataStore metadataStore, TableDefinition table) {
    return BuiltInTables.isBuiltIn(table)
        && metadataStore
            .get(MetadataTypes.TABLE, table.name())
            .filter(stored -> !BuiltInTables.isBuiltIn(stored.definition()))
            .isPresent();
  }

  /** Whether {@code table} is an on-demand table that the history does not store. */
  public static boolean isUnused(MetadataStore metadataStore, TableDefinition table) {
    return table.onDemand()
        && metadataStore
            .get(MetadataTypes.TABLE, table.name())
            .filter(stored -> stored.definition().onDemand())
            .isEmpty();
  }

  /**
   * Lists the names that the user's tables among {@code tables} take from unused built-in tables. A
   * retention policy under such a name was set for the built-in table, and must be removed.
   */
  public static List<String> listNewlyReplacedNames(
      MetadataStore metadataStore, List<TableDefinition> tables) {
    return tables.stream()
        .filter(
            table -> BuiltInTables.isReplaceable(table.name()) && !BuiltInTables.isBuiltIn(table))
        .map(TableDefinition::name)
        .filter(name -> metadataStore.get(MetadataTypes.TABLE, name).isEmpty())
        .toList();
  }

  /**
   * Checks that the stored and the configured table of one name are both built in, both derived, or
   * both a user's.
   *
   * @throws InvalidInputException if only one of them is built in or derived
   */
  public static void checkSameOrigin(TableDefinition stored, TableDefinition configured) {
    if (stored.derived() != configured.derived()) {
      throw new InvalidInputException(
          (stored.derived()
                  ? "The stored table %s is a derived table. Declare a table with columns under another name."
                  : "The stored table %s holds loaded rows, which a refresh would delete. Declare the derived table under another name.")
              .formatted(stored.name()));
    }
    if (BuiltInTables.isBuiltIn(stored) && !BuiltInTables.isBuiltIn(configured)) {
      throw new InvalidInputException(
          "The stored table %1$s is the built-in one. Declare your table under another name."
              .formatted(stored.name()));
    }
    if (!BuiltInTables.isBuiltIn(stored) && BuiltInTables.isBuiltIn(configured)) {
      throw new InvalidInputException(
          ("The stored table %1$s is your own, and a built-in table now has that name. Declare it"
                  + " in the configuration by setting tables.%1$s to %2$s")
              .formatted(stored.name(), formatDeclaration(stored)));
    }
  }

  /** Returns the settings that declare the user's {@code table}, as JSON, which is also YAML. */
  private static String formatDeclaration(TableDefinition table) {
    Map<String, String> types = new LinkedHashMap<>();
    for (Column column : table.listVisibleColumns()) {
      String scale = column.type() == ColumnType.DECIMAL ? "(" + column.scale() + ")" : "";
      types.put(column.name(), column.type().getLabel() + scale);
    }
    Map<String, @Nullable Object> settings = new LinkedHashMap<>();
    settings.put("columns", types);
    settings.put(
        "identity",
        table.listKeyColumns().stream()
            .flatMap(column ->
                column.digest() == null
                    ? Stream.of(column.name())
                    : column.digest().columnNames().stream())
            .toList());
    MergeRule rule = table.mergeRule();
    if (rule.by() != null) {
      settings.put("keep", Map.of("by", rule.by(), "order", rule.descending() ? "desc" : "asc"));
    }
    settings.put("event_time", table.eventTime());
    settings.put(
        "subject", TableDefinition.NO_SUBJECT.equals(table.subject()) ? "none" : table.subject());
    settings.put(
        "secure", table.columns().stream().filter(Column::secure).map(Column::name).toList());
    settings.put("latest", table.latest());
    settings.put("partition_by", table.partitionBy());
    settings.values().removeIf(value -> value == null || List.of().equals(value));
    return Json.write(settings);
  }
}
