package dev.longview.service.subject;

import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.util.List;
import java.util.Objects;

/**
 * The data subjects of a request, as one snapshot shows them.
 *
 * @param identifiers their keys, and the ids and addresses that select rows without a key
 * @param unmatchedKeys the requested keys that are in no row
 * @param relatedKeys up to 100 other keys that have one of their ids or addresses
 */
public record Subjects(
    IdentifierSet identifiers,
    List<RequestedKey> unmatchedKeys,
    List<String> relatedKeys,
    RowSelector rows) {
  /** Whether {@code row}, which no table stores, has an identifier that selects it. */
  public boolean hasRow(Row row) {
    TableDefinition table = row.getTable();
    return PersonColumn.streamOwners(
            PersonColumn.listAll(table), name -> Objects.toString(row.get(table.indexOf(name)), ""))
        .anyMatch(identifiers::contains);
  }
}
