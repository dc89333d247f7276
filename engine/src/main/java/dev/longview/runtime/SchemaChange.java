package dev.longview.runtime;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.Digest;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** A change to the definition of a stored table. */
record SchemaChange(TableDefinition before, TableDefinition after) {

  private static final String REMEDY =
      """
      Undo the change in the configuration. To go on with it, export the rows with `longview sql \
      "FROM %s" --exact --out rows.csv`, declare a table under a new name, and load them into it.\
      """;

  private static final String DERIVED_TABLE_REMEDY =
      "Undo the change in the configuration, or declare the changed table under a new name.";

  /**
   * Checks that every stored row and retained version can be read under the new definition.
   *
   * @throws InvalidInputException listing all incompatibilities
   */
  void checkCompatibility(boolean staticSchema, MetadataStore metadataStore) {
    if (staticSchema && !before.listExternalColumns().equals(after.listExternalColumns())) {
      throw new InvalidInputException(
          ("The columns of %s differ from the stored ones, and it has static_schema: true. Undo the"
                  + " change, or run one command with static_schema: false.")
              .formatted(after.name()));
    }
    List<String> problems = new ArrayList<>();
    checkPrimaryKey(problems);
    if (!before.mergeRule().equals(after.mergeRule())) {
      problems.add("keep would change, but the rows that the old rule dropped are gone");
    }
    if (!Objects.equals(before.eventTime(), after.eventTime())) {
      problems.add("event_time would change, but the stored rows are dated by the old one");
    }
    Map<String, Column> droppedColumns = metadataStore.getAllById(MetadataTypes.DROPPED_COLUMN);
    for (Column column : after.listVisibleColumns()) {
      Column stored =
          before.indexOf(column.name()) >= 0
              ? before.getColumn(column.name())
              : droppedColumns.get(formatColumnId(column));
      if (stored != null && !describe(stored).equals(describe(column))) {
        problems.add(
            "%s would become %s; add a column under a new name instead"
                .formatted(describe(stored), describe(column)));
      }
    }
    if (!problems.isEmpty()) {
      throw new InvalidInputException(
          "Table %s can't be changed this way:%n  %s%n%s"
              .formatted(
                  after.name(),
                  String.join("\n  ", problems),
                  after.derived() ? DERIVED_TABLE_REMEDY : REMEDY.formatted(after.name())));
    }
  }

  /** Returns the {@link MetadataTypes#DROPPED_COLUMN} entries that this change adds. */
  Map<String, Column> getDroppedColumns() {
    return before.listVisibleColumns().stream()
        .filter(column -> after.indexOf(column.name()) < 0)
        .collect(Collectors.toMap(this::formatColumnId, column -> column));
  }

  private void checkPrimaryKey(List<String> problems) {
    if (!describePrimaryKey(before).equals(describePrimaryKey(after))) {
      problems.add(
          "its identity would change from %s to %s"
              .formatted(describePrimaryKey(before), describePrimaryKey(after)));
    } else if (isKeyedByAllColumns(before) && !getDroppedColumns().isEmpty()) {
      problems.add("it has no identity but its columns, so none of them can be dropped");
    }
  }

  private static boolean isKeyedByAllColumns(TableDefinition table) {
    Digest digest = table.getColumn(table.primaryKey().getFirst()).digest();
    return digest != null && digest.columnNames().isEmpty();
  }

  /**
   * Describes the primary key in terms of the configuration. A subject column is stored as a
   * digest, so it differs from the same column as a plain key.
   */
  private static String describePrimaryKey(TableDefinition table) {
    if (isKeyedByAllColumns(table)) {
      return "the whole row";
    }
    return table.primaryKey().stream()
        .map(table::getColumn)
        .map(c ->
            c.digest() == null
                ? c.name()
                : "subject " + String.join(", ", c.digest().columnNames()))
        .toList()
        .toString();
  }

  private static String describe(Column column) {
    String scale = column.type() == ColumnType.DECIMAL ? "(" + column.scale() + ")" : "";
    return column.name()
        + ": "
        + (column.secure() ? "secure " : "")
        + column.type().getLabel()
        + scale;
  }

  private String formatColumnId(Column column) {
    return after.name() + "/" + column.name().toLowerCase(Locale.ROOT);
  }
}
