package dev.longview.readmodel.indexer;

import static java.util.Objects.requireNonNull;

import dev.longview.common.bytes.ByteInput;
import dev.longview.common.bytes.ByteOutput;
import dev.longview.readmodel.AggregateChanges;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.duckdb.IncomingRows;
import dev.longview.readmodel.duckdb.RecordBuffer;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.readmodel.duckdb.Transaction;
import dev.longview.schema.avro.RowDecoder;
import dev.longview.schema.avro.WireFormat;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.record.Provenance;
import java.util.HashSet;
import java.util.Queue;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * One table's history records between two commits. Rows are appended without a lookup in the table.
 * Only the keys of updates and tombstones are looked up, in a single join.
 */
final class TableBatch {
  private static final String CHANGES_RELATION = "temp.changes AS change";

  private final RecordBuffer rows;
  private final RecordBuffer supersededKeys = new RecordBuffer();
  private final RecordBuffer erasedKeys = new RecordBuffer();
  private final Set<Integer> schemaIds = new HashSet<>();
  private int lastSchemaId = -1;
  private boolean hasTombstones;
  private long minInsertedVersion = Long.MAX_VALUE;

  TableBatch(Queue<ByteOutput> chunkPool) {
    rows = new RecordBuffer(chunkPool);
  }

  void add(ConsumerRecord<byte[], byte[]> record) {
    Provenance provenance = Provenance.of(record.headers());
    hasTombstones |=
        provenance.change() == Provenance.Change.DELETE
            || provenance.change() == Provenance.Change.ERASE;
    switch (provenance.change()) {
      case INSERT -> addRow(record, provenance);
      case UPDATE -> {
        addRow(record, provenance);
        supersededKeys.add(record, provenance, record.key());
      }
      case DELETE -> supersededKeys.add(record, provenance, record.key());
      case ERASE -> erasedKeys.add(record, provenance, record.key());
    }
  }

  int getRowCount() {
    return rows.getRecordCount();
  }

  int computeSizeBytes() {
    return rows.getAllocatedBytes()
        + supersededKeys.getAllocatedBytes()
        + erasedKeys.getAllocatedBytes();
  }

  Set<Integer> getSchemaIds() {
    return schemaIds;
  }

  /**
   * Whether the batch may leave deleted rows in the database file. Updates do, as well as deletes.
   */
  boolean hasDeletes() {
    return supersededKeys.getRecordCount() > 0 || erasedKeys.getRecordCount() > 0;
  }

  void apply(
      Transaction transaction,
      IncomingRows incomingRows,
      TableDefinition table,
      SchemaRegistry registry) {
    AggregateChanges aggregates = new AggregateChanges(table);
    if (rows.getRecordCount() > 0) {
      String orderByClause =
          table.partitionBy() == null
              ? ""
              : " ORDER BY " + Sql.quoteIdentifier(table.partitionBy());
      String insert =
          "INSERT INTO " + Revisions.getCurrentTableName(table) + " BY NAME %s" + orderByClause;
      RowDecoder decoder = new RowDecoder(table, registry);
      incomingRows.execute(
          transaction,
          insert,
          rows,
          table,
          table.columns(),
          value -> aggregates.countInsertedRow(decoder.decode(value)));
      rows.release();
    }
    // Apply erasures first, so that an erased row is never copied to the table of past revisions.
    if (erasedKeys.getRecordCount() > 0) {
      stageChanges(transaction, incomingRows, table, erasedKeys);
      eraseRevisions(transaction, table, aggregates);
    }
    if (supersededKeys.getRecordCount() > 0) {
      stageChanges(transaction, incomingRows, table, supersededKeys);
      supersedeRevisions(transaction, table, aggregates);
    }
    aggregates.save(transaction, minInsertedVersion, hasTombstones);
  }

  /**
   * Creates {@code temp.changes} from {@code keys}. Each change ends the revision whose offset is
   * between the key's previous change and this one.
   */
  private static void stageChanges(
      Transaction transaction,
      IncomingRows incomingRows,
      TableDefinition table,
      RecordBuffer keys) {
    String statement =
        """
        CREATE OR REPLACE TEMP TABLE changes AS
        SELECT *, lag(_offset, 1, -1) OVER (PARTITION BY %s ORDER BY _offset) AS _previous FROM (%%s)
        """
            .formatted(Sql.quoteIdentifiers(table.primaryKey()));
    incomingRows.executeOnKeys(transaction, statement, keys, table);
  }

  private static void eraseRevisions(
      Transaction transaction, TableDefinition table, AggregateChanges aggregates) {
    aggregates.deleteMatchingRows(transaction, CHANGES_RELATION, buildChangeJoinCondition(table));
    transaction.execute(
        "DELETE FROM %s AS revision USING %s WHERE %s"
            .formatted(
                Revisions.getPastTableName(table),
                CHANGES_RELATION,
                buildChangeJoinCondition(table)));
    transaction.execute(
        "INSERT INTO %s SELECT %s, _version FROM temp.changes"
            .formatted(
                Revisions.getErasedTableName(table), Sql.quoteIdentifiers(table.primaryKey())));
  }

  /**
   * Moves the superseded revisions to the table of past revisions. One that was replaced by its own
   * write operation is dropped, because no version includes it and an undo never restores it.
   */
  private static void supersedeRevisions(
      Transaction transaction, TableDefinition table, AggregateChanges aggregates) {
    transaction.execute(
        """
        INSERT INTO %s BY NAME
        SELECT revision.*, change._version AS _until, change._load AS _until_load
        FROM %s AS revision JOIN temp.changes AS change ON %s
        WHERE revision._version <> change._version OR revision._load <> change._load
        """
            .formatted(
                Revisions.getPastTableName(table),
                Revisions.getCurrentTableName(table),
                buildChangeJoinCondition(table)));
    aggregates.deleteMatchingRows(transaction, CHANGES_RELATION, buildChangeJoinCondition(table));
  }

  private static String buildChangeJoinCondition(TableDefinition table) {
    return Sql.formatEach(table.primaryKey(), "revision.%1$s = change.%1$s", " AND ")
        + " AND revision._offset >= change._previous AND revision._offset < change._offset";
  }

  private void addRow(ConsumerRecord<byte[], byte[]> record, Provenance provenance) {
    byte[] value = requireNonNull(record.value());
    rows.add(record, provenance, value);
    minInsertedVersion = Math.min(minInsertedVersion, provenance.version());
    int schemaId = WireFormat.readSchemaId(new ByteInput(value));
    if (schemaId != lastSchemaId) {
      schemaIds.add(schemaId);
      lastSchemaId = schemaId;
    }
  }
}
