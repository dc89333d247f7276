package dev.longview.readmodel;

import dev.longview.common.bytes.ByteOutput;
import dev.longview.readmodel.duckdb.RecordBuffer;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.KeyCodec;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;

/**
 * A set of primary keys of one table, stored in a temporary table of a snapshot so that it can
 * exceed memory. The read model must be open for writing.
 */
public final class KeySet {
  private static final int MAX_BUFFER_BYTES = 16 << 20;
  private static final String KEYS_TABLE = "temp._keys";

  private final Snapshot snapshot;
  private final TableDefinition table;
  private final KeyCodec codec;
  private final ByteOutput key = new ByteOutput();
  private RecordBuffer buffer = new RecordBuffer();

  /** Creates an empty set, which replaces any earlier set in {@code snapshot}. */
  public KeySet(Snapshot snapshot, TableDefinition table) {
    this.snapshot = snapshot;
    this.table = table;
    codec = new KeyCodec(table);
    snapshot.execute(
        "CREATE OR REPLACE TEMP TABLE %s AS SELECT %s FROM %s LIMIT 0"
            .formatted(
                KEYS_TABLE,
                Sql.quoteIdentifiers(table.primaryKey()),
                Revisions.getCurrentTableName(table)));
  }

  public void add(Row row) {
    codec.write(row, key.clear());
    buffer.addKey(key);
    if (buffer.getAllocatedBytes() >= MAX_BUFFER_BYTES) {
      flushBuffer();
    }
  }

  /** Returns a SQL condition that matches the table's rows whose key is not in this set. */
  public String buildNotInSetCondition() {
    flushBuffer();
    return "NOT EXISTS (FROM %s AS present WHERE %s)"
        .formatted(
            KEYS_TABLE,
            Sql.formatEach(table.primaryKey(), "present.%1$s = revision.%1$s", " AND "));
  }

  private void flushBuffer() {
    String insert =
        "INSERT INTO %s SELECT %s FROM (%%s)"
            .formatted(KEYS_TABLE, Sql.quoteIdentifiers(table.primaryKey()));
    snapshot.getIncomingRows().executeOnKeys(snapshot, insert, buffer, table);
    buffer = new RecordBuffer();
  }
}
