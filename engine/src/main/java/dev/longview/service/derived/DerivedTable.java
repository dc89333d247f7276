package dev.longview.service.derived;

import dev.longview.config.DerivedTableSettings;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.TableDefinition;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A derived table whose query has been checked and bound.
 *
 * @param resultColumns the columns of the query's result, in the order of the definition's
 * @param dependencies the derived tables that the query reads directly
 * @param sourceTables the other tables that it reads, directly or through those, by name
 */
record DerivedTable(
    DerivedTableSettings settings,
    TableDefinition definition,
    List<ResultColumn> resultColumns,
    Set<String> dependencies,
    Map<String, TableDefinition> sourceTables) {

  String getName() {
    return definition.name();
  }

  /** Lists the visible columns that identify a row: those of {@code identity}, or else all. */
  List<String> listIdentityColumns() {
    return settings.primaryKey().isEmpty() ? listColumnNames() : definition.primaryKey();
  }

  List<String> listColumnNames() {
    return definition.listVisibleColumns().stream().map(Column::name).toList();
  }
}
