package dev.longview.storage.batch;

import dev.longview.common.bytes.ByteInput;
import dev.longview.common.bytes.ByteOutput;
import dev.longview.schema.table.AvroBody;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.InvalidRowException;
import dev.longview.schema.table.KeyCodec;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.time.Duration;
import java.time.Instant;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Validates the rows of one table, computes their keys and routing hashes, and packs them. */
public final class RowPacker {
  /** Far above any real row, and small enough that a batch always fits in a Kafka record. */
  public static final int MAX_ROW_BYTES = 1 << 20;

  private static final long DAY_MILLIS = Duration.ofDays(1).toMillis();

  /**
   * Marketing Cloud did not exist before this date. An earlier date is a placeholder, or epoch
   * seconds parsed as milliseconds.
   */
  private static final long MIN_EVENT_TIME_MILLIS =
      Instant.parse("2000-01-01T00:00:00Z").toEpochMilli();

  /** See {@link PackedRow#hasClientId}. */
  private static final byte[] CLIENT_ID_MARKER = {};

  private final long tableNumber;
  private final KeyCodec keyCodec;
  private final int routingColumn;
  private final int eventTimeColumn;
  private final boolean mergesColumns;
  private final List<RowPacker> secondaryPackers;

  private final ByteOutput packed = new ByteOutput();
  private final ByteOutput expectedBody = new ByteOutput();
  private final PackedRow cursor = new PackedRow();
  private final CRC32C checksum = new CRC32C();

  public RowPacker(TableDefinition table) {
    this(table, BuiltInTables.ALL);
  }

  /** Creates a packer that feeds only those secondary tables that are among {@code allTables}. */
  public RowPacker(TableDefinition table, List<TableDefinition> allTables) {
    tableNumber = TableNumbers.of(table.name());
    keyCodec = new KeyCodec(table);
    eventTimeColumn = BuiltInTables.isBuiltIn(table) ? table.indexOf(table.eventTime()) : -1;
    // Route by SubscriberID: an open and its last_opens row must go to the same partition to be in
    // the same version.
    routingColumn = table.isEventTable() ? table.indexOf(BuiltInTables.SUBSCRIBER_ID) : -1;
    mergesColumns = table.mergeRule().isLastLoaded();
    secondaryPackers =
        allTables.stream()
            .filter(other -> table.name().equals(other.sourceTable()))
            .map(RowPacker::new)
            .toList();
  }

  /**
   * Packs a source row as a {@link Operation#MERGE}, followed by one row for each secondary table
   * of this table.
   *
   * @throws InvalidRowException if the row can't be stored, in which case nothing was passed to
   *     {@code out}
   */
  public void packMerge(Row row, long now, Consumer<PackedRow> out) {
    completeRow(row, now);
    packCompletedMerge(row, out);
  }

  /**
   * Completes a source row, and checks its event time.
   *
   * @throws InvalidRowException if the row can't be stored
   */
  public void completeRow(Row row, long now) {
    row.complete();
    if (eventTimeColumn >= 0) {
      checkEventTime(row.getTable().eventTime(), row.getLong(eventTimeColumn), now);
    }
  }

  /** Like {@link #packMerge}, for a row that has been completed. */
  public void packCompletedMerge(Row row, Consumer<PackedRow> out) {
    byte[] clientIdMarker = row.hasClientId() && routingColumn >= 0 ? CLIENT_ID_MARKER : null;
    PackedRow packedRow =
        pack(Operation.MERGE, row, mergesColumns ? encodeAbsentColumns(row) : clientIdMarker, null);
    out.accept(packedRow);
    for (int index = 0; index < secondaryPackers.size(); index++) {
      out.accept(secondaryPackers.get(index).packSecondaryRow(row, packedRow.getBody()));
    }
  }

  /** Packs a merge of a row in its stored form. Secondary tables are not updated. */
  public PackedRow packStoredMerge(Row row, Instant loadedAt) {
    return pack(Operation.MERGE, row, null, loadedAt);
  }

  /** Throws {@link InvalidRowException} if an Avro body of {@code bodyBytes} is too large. */
  public static void checkRowSize(int bodyBytes) {
    if (bodyBytes > MAX_ROW_BYTES) {
      throw new InvalidRowException("the row is larger than " + (MAX_ROW_BYTES >> 20) + " MiB");
    }
  }

  /**
   * Packs an overwrite with a previously stored row. {@code loadedAt} is its original load time, or
   * null if unknown.
   */
  public PackedRow packOverwrite(Row row, @Nullable Instant loadedAt) {
    return pack(Operation.OVERWRITE, row, null, loadedAt);
  }

  /** Packs a delete or an erase of the row with the primary key of {@code keyRow}. */
  public PackedRow packRemoval(Operation operation, Row keyRow) {
    int keyEnd = beginRow(keyRow);
    return finishRow(operation.getCode(), keyRow, keyEnd);
  }

  /**
   * Packs an overwrite that applies only if the stored row equals {@code expected}, or, if that is
   * null, only if no row is stored.
   */
  public PackedRow packConditionalOverwrite(@Nullable Row expected, Row row, Instant loadedAt) {
    int keyEnd = beginRow(row);
    packed.writeLong(loadedAt.toEpochMilli());
    writePrecondition(expected);
    AvroBody.write(row, packed);
    int flags =
        Operation.OVERWRITE.getCode() | PackedRow.HAS_LOAD_TIME | PackedRow.HAS_PRECONDITION;
    return finishRow(flags, row, keyEnd);
  }

  /** Packs a delete that applies only if the stored row is {@code expected}. */
  public PackedRow packConditionalDelete(Row expected) {
    int keyEnd = beginRow(expected);
    writePrecondition(expected);
    return finishRow(Operation.DELETE.getCode() | PackedRow.HAS_PRECONDITION, expected, keyEnd);
  }

  private void writePrecondition(@Nullable Row expected) {
    expectedBody.clear();
    if (expected != null) {
      AvroBody.write(expected, expectedBody);
    }
    packed.writeLengthPrefixed(expectedBody.getArray(), 0, expectedBody.size());
  }

  private static void checkEventTime(@Nullable String columnName, long eventTime, long now) {
    if (eventTime > now + DAY_MILLIS || eventTime < MIN_EVENT_TIME_MILLIS) {
      throw new InvalidRowException(
          "%s %s is %s"
              .formatted(
                  columnName,
                  Instant.ofEpochMilli(eventTime),
                  eventTime > now ? "more than a day ahead" : "before Marketing Cloud existed"));
    }
  }

  private static byte @Nullable [] encodeAbsentColumns(Row row) {
    BitSet absent = new BitSet(row.size());
    for (int column = 0; column < row.size(); column++) {
      absent.set(column, row.isAbsent(column));
    }
    return absent.isEmpty() ? null : absent.toByteArray();
  }

  private PackedRow pack(
      Operation operation, Row row, byte @Nullable [] absent, @Nullable Instant loadedAt) {
    int keyEnd = beginRow(row);
    int flags = operation.getCode();
    if (loadedAt != null) {
      flags |= PackedRow.HAS_LOAD_TIME;
      packed.writeLong(loadedAt.toEpochMilli());
    }
    if (absent != null) {
      flags |= PackedRow.HAS_ABSENT_COLUMNS;
      packed.writeLengthPrefixed(absent);
    }
    int bodyStart = packed.size();
    AvroBody.write(row, packed);
    if (loadedAt == null) {
      // The union of two accepted rows may exceed the limit.
      checkRowSize(packed.size() - bodyStart);
    }
    return finishRow(flags, row, keyEnd);
  }

  /**
   * Packs the row for this secondary table, which has the columns of its source table and so reuses
   * {@code body}.
   */
  private PackedRow packSecondaryRow(Row row, ByteInput body) {
    int keyEnd = beginRow(row);
    int flags = Operation.MERGE.getCode();
    if (row.hasClientId()) {
      flags |= PackedRow.HAS_ABSENT_COLUMNS;
      packed.writeLengthPrefixed(CLIENT_ID_MARKER);
    }
    packed.write(body.getArray(), body.getPosition(), body.remaining());
    return finishRow(flags, row, keyEnd);
  }

  /** Starts a packed row, writes its key, and returns the key's end offset. */
  private int beginRow(Row row) {
    keyCodec.write(row, PackedRow.beginRow(packed, tableNumber));
    return packed.size();
  }

  private PackedRow finishRow(int flags, Row row, int keyEnd) {
    return cursor.finishRow(packed, flags, computeRoutingHash(row, keyEnd), keyEnd);
  }

  /**
   * Computes the routing hash. A key's partition is this value modulo the partition count, so the
   * algorithm must not change.
   */
  private int computeRoutingHash(Row row, int keyEnd) {
    long value;
    if (routingColumn >= 0) {
      value = row.getLong(routingColumn);
    } else {
      checksum.reset();
      checksum.update(packed.getArray(), PackedRow.HEADER_BYTES, keyEnd - PackedRow.HEADER_BYTES);
      value = checksum.getValue();
    }
    return (int) ((value * 0x9E3779B97F4A7C15L) >>> (Long.SIZE - PackedRow.ROUTING_HASH_BITS));
  }
}
