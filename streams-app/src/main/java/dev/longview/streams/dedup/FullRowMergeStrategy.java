package dev.longview.streams.dedup;

import static java.util.Objects.requireNonNull;

import dev.longview.schema.avro.RowDecoder;
import dev.longview.schema.avro.WireFormat;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.streams.state.Entry;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the last loaded row, or the first in the order of a column, by comparing the incoming row
 * with the stored row. If the rule needs no stored value but the order column, the state holds only
 * {@link RowFingerprints}.
 */
final class FullRowMergeStrategy implements MergeStrategy {
  private final int schemaId;
  private final int eventColumnIndex;
  private final int orderColumnIndex;
  private final boolean descending;
  private final boolean union;
  private final RowDecoder firstDecoder;
  private final RowDecoder secondDecoder;
  private final @Nullable RowFingerprints fingerprints;

  FullRowMergeStrategy(StoredTable stored, SchemaRegistry registry) {
    TableDefinition table = stored.definition();
    schemaId = stored.schemaId();
    eventColumnIndex = table.indexOf(table.eventTime());
    orderColumnIndex = table.indexOf(table.mergeRule().by());
    descending = table.mergeRule().descending();
    union = table.mergeRule().union();
    firstDecoder = new RowDecoder(table, registry);
    secondDecoder = new RowDecoder(table, registry);
    fingerprints = orderColumnIndex < 0 || union ? null : new RowFingerprints(table, registry);
  }

  @Override
  public Entry createEntry(byte[] key, Row row, byte[] value, long loadTimeBucket) {
    long eventSecond =
        eventColumnIndex < 0 ? 0 : Math.floorDiv(row.getEpochMillis(eventColumnIndex), 1000L);
    return fingerprints == null
        ? new Entry(key, eventSecond, loadTimeBucket, 0, 0, value)
        : new Entry(
            key,
            eventSecond,
            loadTimeBucket,
            0,
            0,
            value,
            fingerprints.computeFingerprint(row, value));
  }

  @Override
  public Entry addRowFingerprint(Entry stored) {
    return fingerprints == null || stored.rowFingerprint().length > 0
        ? stored
        : createEntry(
            stored.key(), firstDecoder.decode(stored.value()), stored.value(), stored.loadBucket());
  }

  @Override
  public Entry merge(Entry current, Entry incoming, Row incomingRow) {
    if (Arrays.equals(current.value(), incoming.value())) {
      return incoming;
    }
    Row currentRow =
        current.value().length == 0
            ? requireNonNull(fingerprints).decodeOutline(current.rowFingerprint())
            : firstDecoder.decode(current.value());
    if (orderColumnIndex < 0) {
      return fillAbsentColumns(currentRow, incoming, incomingRow);
    }
    int comparison = compareOrder(incomingRow, currentRow);
    if (union) {
      // Only a row that is known to be later can clear a flag.
      boolean keepsTrue = comparison == 0 || !descending;
      return comparison <= 0
          ? createUnion(incoming, incomingRow, currentRow, keepsTrue)
          : createUnion(current, currentRow, incomingRow, keepsTrue);
    }
    return comparison < 0 || (comparison == 0 && !lacksColumns(incomingRow, currentRow))
        ? incoming
        : current;
  }

  /** Returns a negative number if the merge rule prefers {@code first}. A null comes last. */
  private int compareOrder(Row first, Row second) {
    if (first.isNull(orderColumnIndex) || second.isNull(orderColumnIndex)) {
      return Boolean.compare(first.isNull(orderColumnIndex), second.isNull(orderColumnIndex));
    }
    return descending
        ? second.compareColumn(orderColumnIndex, first)
        : first.compareColumn(orderColumnIndex, second);
  }

  /** Returns {@code kept} itself if {@code otherRow} adds nothing to it. */
  private Entry createUnion(Entry kept, Row keptRow, Row otherRow, boolean keepsTrue) {
    boolean isChanged = false;
    for (int column = 0; column < keptRow.size(); column++) {
      if (!otherRow.isNull(column)
          && (keptRow.isNull(column)
              || (keepsTrue
                  && keptRow.getType(column) == ColumnType.BOOLEAN
                  && keptRow.compareColumn(column, otherRow) < 0))) {
        keptRow.copyColumn(column, otherRow, column);
        isChanged = true;
      }
    }
    return isChanged
        ? createEntry(kept.key(), keptRow, WireFormat.encode(schemaId, keptRow), kept.loadBucket())
        : kept;
  }

  private Entry fillAbsentColumns(Row currentRow, Entry incoming, Row incomingRow) {
    for (int columnIndex = 0; columnIndex < incomingRow.size(); columnIndex++) {
      if (incomingRow.isAbsent(columnIndex)) {
        incomingRow.copyColumn(columnIndex, currentRow, columnIndex);
      }
    }
    byte[] merged = WireFormat.encode(schemaId, incomingRow);
    return createEntry(incoming.key(), incomingRow, merged, incoming.loadBucket());
  }

  private static boolean lacksColumns(Row incoming, Row current) {
    for (int columnIndex = 0; columnIndex < incoming.size(); columnIndex++) {
      if (incoming.isNull(columnIndex) && !current.isNull(columnIndex)) {
        return true;
      }
    }
    return false;
  }

  @Override
  public boolean isEquivalent(Entry first, Entry second) {
    if (first.value().length == 0) {
      return matchesFingerprint(first, second);
    }
    if (second.value().length == 0) {
      return matchesFingerprint(second, first);
    }
    return Arrays.equals(first.value(), second.value())
        || firstDecoder.decode(first.value()).hasSameValues(secondDecoder.decode(second.value()));
  }

  private boolean matchesFingerprint(Entry stored, Entry other) {
    return Arrays.equals(stored.rowFingerprint(), other.rowFingerprint())
        || (other.value().length > 0
            && requireNonNull(fingerprints)
                .matchesRow(stored.rowFingerprint(), secondDecoder.decode(other.value())));
  }

  @Override
  public boolean mayDiffer(Entry stored, Entry equivalent) {
    return stored.value().length == 0
        && !Arrays.equals(stored.rowFingerprint(), equivalent.rowFingerprint())
        && requireNonNull(fingerprints).coversDroppedColumn(stored.rowFingerprint());
  }
}
