package dev.longview.streams.deserialization;

import dev.longview.internal.BoundedRecordIterator;
import dev.longview.schema.parse.ParsedRecord;
import dev.longview.schema.parse.RecordKind;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.Digest;
import dev.longview.schema.table.InvalidRowException;
import dev.longview.schema.table.MergeRule;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.kafka.Topics;
import java.time.ZoneId;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/**
 * Reads the records of one table's input topic. Not thread-safe.
 *
 * <p>Every method throws {@link LongviewException} if the schema registry is unavailable, in which
 * case the record may be valid.
 */
public final class EventReader {

  private final TableDefinition table;
  private final TableDefinition keyTable;
  private final RecordDecoder rowDecoder;
  private final RecordDecoder deleteDecoder;
  private final RecordDecoder tombstoneDecoder;

  public EventReader(TableDefinition table, Topics topics, SchemaRegistry registry, ZoneId zone) {
    this.table = table;
    keyTable = toKeyTable(table);
    rowDecoder = RecordDecoder.createForValues(table, topics, registry, zone);
    deleteDecoder = RecordDecoder.createForValues(keyTable, topics, registry, zone);
    tombstoneDecoder = RecordDecoder.createForKeys(keyTable, topics, registry, zone);
  }

  /** Returns the definition of the rows that {@link #readDeletedKey} returns. */
  public TableDefinition getKeyTable() {
    return keyTable;
  }

  /**
   * Returns the row to store, which the next call reuses, or null if the record is a delete.
   *
   * @throws InvalidRowException if the record can't be decoded
   */
  public @Nullable Row readRow(byte @Nullable [] value, Headers headers) {
    if (value == null) {
      Optional<String> skipReason = BoundedRecordIterator.findSkipReason(headers);
      if (skipReason.isPresent()) {
        throw new InvalidRowException(skipReason.get());
      }
      return null;
    }
    ParsedRecord parsed = rowDecoder.decode(value, headers);
    return parsed.getKind() == RecordKind.ROW ? parsed.requireValidRow() : null;
  }

  /**
   * Returns the complete primary key of a delete: from the value of a change event, or from the
   * record key of a tombstone. Other columns are not read, because a source may fill them with
   * placeholders.
   *
   * @throws InvalidRowException if the table is built in, or the record has no valid primary key
   */
  public Row readDeletedKey(byte @Nullable [] key, byte @Nullable [] value, Headers headers) {
    if (BuiltInTables.isBuiltIn(table)) {
      throw new InvalidRowException(
          (value == null ? "the record has no value" : "the record is a delete")
              + "; in a built-in table, only erase, retention and corrections delete");
    }
    if (value != null) {
      ParsedRecord parsed = deleteDecoder.decode(value, headers);
      if (parsed.getKind() == RecordKind.DELETE) {
        return completeKey(parsed);
      }
    }
    if (key == null) {
      throw new InvalidRowException("the record has no value, and no key of a row to delete");
    }
    try {
      return completeKey(tombstoneDecoder.decode(key, headers));
    } catch (InvalidRowException e) {
      throw new InvalidRowException(
          "the record has no value, and its key identifies no row to delete: " + e.getMessage());
    }
  }

  private Row completeKey(ParsedRecord parsed) {
    Row keyRow = parsed.requireValidRow();
    for (int column = 0; column < keyRow.size(); column++) {
      // A table without `identity` hashes optional columns too. If one were left out, the hash
      // could be that of another row.
      Column definition = keyTable.columns().get(column);
      if (definition.isVisible() && keyRow.isAbsent(column)) {
        throw new InvalidRowException(definition.name() + " is missing");
      }
    }
    return keyRow.complete();
  }

  /**
   * Returns {@code table} with only its primary key and the columns from which that is computed.
   */
  private static TableDefinition toKeyTable(TableDefinition table) {
    List<Digest> digests =
        table.listKeyColumns().stream().map(Column::digest).filter(Objects::nonNull).toList();
    List<Column> columns =
        table.columns().stream()
            .filter(column ->
                table.primaryKey().contains(column.name())
                    || digests.stream()
                        .map(Digest::columnNames)
                        .anyMatch(names -> names.isEmpty() || names.contains(column.name())))
            .toList();
    return TableDefinition.of(table.name(), columns, table.primaryKey(), MergeRule.LAST_LOADED);
  }
}
