package dev.longview.source.file;

import dev.longview.schema.table.TableDefinition;
import dev.longview.source.file.format.Records;
import dev.longview.source.file.format.SingerRecords;
import java.time.ZoneId;
import java.util.List;
import java.util.Set;

/**
 * The settings shared by all files of one load.
 *
 * @param staticTables the names of the tables that reject a file whose columns differ from their
 *     own
 * @param secureTables the names of the tables whose values no message may quote
 */
record ReadContext(
    TableResolver tableResolver,
    EventTypes eventTypes,
    Set<String> staticTables,
    Set<String> secureTables,
    ZoneId defaultZone,
    ReadOptions options) {

  ZoneId getZone() {
    return options.zone() == null ? defaultZone : options.zone();
  }

  boolean hasExplicitZone() {
    return options.zone() != null;
  }

  Header createHeader(Records records) {
    return new Header(
        records.getColumnNames(),
        options.renames(),
        records instanceof SingerRecords singerRecords && singerRecords.isApiStream());
  }

  /** Returns whether a file whose table is unknown may hold values of secure columns. */
  boolean mayBeSecure(InputFile file) {
    TableDefinition explicitTable = tableResolver.getExplicitTable();
    List<TableDefinition> tables =
        explicitTable == null ? tableResolver.findTablesInFileName(file) : List.of(explicitTable);
    return tables.isEmpty()
        ? !secureTables.isEmpty()
        : tables.stream().map(TableDefinition::name).anyMatch(secureTables::contains);
  }
}
