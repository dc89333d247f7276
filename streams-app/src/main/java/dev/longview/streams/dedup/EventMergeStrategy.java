package dev.longview.streams.dedup;

import dev.longview.schema.avro.RowDecoder;
import dev.longview.schema.avro.WireFormat;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.EventUnion;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.streams.state.Entry;
import java.util.zip.CRC32C;

/**
 * Keeps the earliest or the latest event. On equal event times, the result is the {@link
 * EventUnion} of both rows. Rows are compared by a fingerprint: event time, non-null columns and
 * checksum.
 */
final class EventMergeStrategy implements MergeStrategy {
  private final int eventColumnIndex;
  private final boolean descending;
  private final CRC32C checksum = new CRC32C();

  private final int schemaId;
  private final RowDecoder decoder;
  private final long missingIdsMask;

  EventMergeStrategy(StoredTable stored, SchemaRegistry registry) {
    TableDefinition table = stored.definition();
    schemaId = stored.schemaId();
    decoder = new RowDecoder(table, registry);
    int missingIdsIndex = table.indexOf(Column.MISSING_IDS.name());
    missingIdsMask = missingIdsIndex < 0 ? 0 : 1L << missingIdsIndex;
    eventColumnIndex = table.indexOf(table.eventTime());
    descending = table.mergeRule().descending();
  }

  @Override
  public Entry createEntry(byte[] key, Row row, byte[] value, long loadTimeBucket) {
    long nonNullMask = 0;
    for (int columnIndex = 0; columnIndex < row.size(); columnIndex++) {
      nonNullMask |= row.isNull(columnIndex) ? 0 : 1L << columnIndex;
    }
    return new Entry(
        key,
        row.getLong(eventColumnIndex) / 1000,
        loadTimeBucket,
        nonNullMask,
        computeChecksum(value),
        value);
  }

  /**
   * A null is encoded as a zero byte. Trailing zero bytes are skipped, so that adding a column
   * doesn't change the checksum.
   */
  private int computeChecksum(byte[] value) {
    int end = value.length;
    while (value[end - 1] == 0 && end > WireFormat.PREFIX_BYTES) {
      end--;
    }
    checksum.reset();
    checksum.update(value, WireFormat.PREFIX_BYTES, end - WireFormat.PREFIX_BYTES);
    return (int) checksum.getValue();
  }

  @Override
  public Entry merge(Entry current, Entry incoming, Row incomingRow) {
    if (incoming.eventSecond() != current.eventSecond()) {
      boolean isLater = incoming.eventSecond() > current.eventSecond();
      return isLater == descending ? incoming : current;
    }
    if (isUnion(current, incoming, incomingRow)) {
      return incoming;
    }
    if (current.value().length == 0) {
      return current;
    }
    Row currentRow = decoder.decode(current.value());
    if (!EventUnion.isSameEvent(incomingRow, currentRow)) {
      return current;
    }
    EventUnion.fillFrom(incomingRow, currentRow);
    return createEntry(
        incoming.key(),
        incomingRow,
        WireFormat.encode(schemaId, incomingRow),
        incoming.loadBucket());
  }

  @Override
  public boolean needsStoredValues(Entry current, Entry incoming, Row incomingRow) {
    return incoming.eventSecond() == current.eventSecond()
        && current.value().length == 0
        && !isUnion(current, incoming, incomingRow);
  }

  /** Whether the fingerprints show that {@code incoming} is already the union of both rows. */
  private boolean isUnion(Entry current, Entry incoming, Row incomingRow) {
    // A null in the column of missing ids is the more complete value, so that bit is inverted.
    long currentColumns = current.columnMask() ^ missingIdsMask;
    long incomingColumns = incoming.columnMask() ^ missingIdsMask;
    boolean mayReplaceAccountId =
        incomingRow.hasClientId() && (currentColumns & (1L << EventUnion.ACCOUNT_ID_INDEX)) != 0;
    return (currentColumns & ~incomingColumns) == 0
        && (!mayReplaceAccountId || isEquivalent(current, incoming));
  }

  @Override
  public boolean isEquivalent(Entry first, Entry second) {
    return first.checksum() == second.checksum()
        && first.eventSecond() == second.eventSecond()
        && first.columnMask() == second.columnMask();
  }
}
