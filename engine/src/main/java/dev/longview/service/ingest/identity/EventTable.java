package dev.longview.service.ingest.identity;

import dev.longview.common.bytes.ByteInput;
import dev.longview.schema.table.AvroBody;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.KeyCodec;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.batch.RowPacker;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;

/** An event table, with the reusable objects that decode and pack its rows. Not thread-safe. */
final class EventTable {
  private final TableDefinition definition;
  private final String sourceTableName;
  private final int digestIndex;
  private final Row emptyRow;
  private final RowPacker packer;
  private final KeyCodec keyCodec;

  private EventTable(TableDefinition definition, List<TableDefinition> allTables) {
    this.definition = definition;
    sourceTableName = Objects.requireNonNullElse(definition.sourceTable(), definition.name());
    digestIndex =
        definition.listKeyColumns().stream()
            .filter(column -> column.digest() != null)
            .mapToInt(column -> definition.indexOf(column.name()))
            .findFirst()
            .orElse(-1);
    emptyRow = new Row(definition);
    packer = new RowPacker(definition, allTables);
    keyCodec = new KeyCodec(definition);
  }

  /** Lists the event tables among {@code definitions}, secondary tables included. */
  static List<EventTable> listAll(List<TableDefinition> definitions) {
    return definitions.stream()
        .filter(TableDefinition::isEventTable)
        .map(table -> new EventTable(table, definitions))
        .toList();
  }

  TableDefinition getDefinition() {
    return definition;
  }

  /** Returns the name of the table that sources deliver this table's events to. */
  String getSourceTableName() {
    return sourceTableName;
  }

  RowPacker getPacker() {
    return packer;
  }

  boolean holdsSends() {
    return sourceTableName.equals(BuiltInTables.SENT.name());
  }

  /** Whether events of different jobs can share a primary key, as in {@code last_opens}. */
  boolean spansJobs() {
    return !definition.primaryKey().contains("JobID");
  }

  /**
   * Returns the digest that distinguishes simultaneous events, such as a click's URL; else empty.
   */
  String getDigest(Row row) {
    return digestIndex < 0 ? "" : row.getString(digestIndex);
  }

  /** Whether the merge rule keeps an event at {@code time} rather than one at {@code otherTime}. */
  boolean prefers(long time, long otherTime) {
    return definition.mergeRule().descending() ? time > otherTime : time < otherTime;
  }

  ByteBuffer encodeKey(Row row) {
    return ByteBuffer.wrap(keyCodec.encode(row));
  }

  /** Decodes an Avro body into a new row, which references {@code body}. */
  Row decodeRow(byte[] body) {
    return AvroBody.read(new ByteInput(body), emptyRow.duplicate());
  }
}
