package dev.longview.schema.table;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The values of one row, by column index. Mutable and intended for reuse: a load allocates one per
 * file, not one per line.
 *
 * <p>A column has a value, is null, or is <em>absent</em>, which means that the source had no such
 * column. An absent column reads as null, but in a last-loaded table it leaves the stored value
 * unchanged.
 */
public final class Row {
  private final TableDefinition table;
  private final Column[] columns;
  private final int[] requiredInputColumns;
  private final int[] computedColumns;
  private final int eventTimeColumn;
  private final int missingIdsColumn;
  private final Slot[] slots;
  private boolean hasClientId;

  private Digest.Calculator @Nullable [] digestCalculators;

  public Row(TableDefinition table) {
    this.table = table;
    columns = table.columns().toArray(Column[]::new);
    requiredInputColumns =
        findColumnIndexes(column -> column.required() && column.digest() == null);
    computedColumns = findColumnIndexes(column -> column.digest() != null);
    eventTimeColumn = table.isEventTable() ? table.indexOf(table.eventTime()) : -1;
    missingIdsColumn = table.indexOf(Column.MISSING_IDS.name());
    slots = new Slot[columns.length];
    Arrays.setAll(slots, column -> new Slot(columns[column]));
  }

  private Row(Row other) {
    table = other.table;
    columns = other.columns;
    requiredInputColumns = other.requiredInputColumns;
    computedColumns = other.computedColumns;
    eventTimeColumn = other.eventTimeColumn;
    missingIdsColumn = other.missingIdsColumn;
    hasClientId = other.hasClientId;
    slots = new Slot[columns.length];
    Arrays.setAll(slots, column -> other.slots[column].duplicate(columns[column]));
  }

  private int[] findColumnIndexes(Predicate<Column> predicate) {
    return IntStream.range(0, columns.length)
        .filter(column -> predicate.test(columns[column]))
        .toArray();
  }

  /** Returns a copy of this row, for a source that can't reuse one instance. */
  public Row duplicate() {
    return new Row(this);
  }

  public TableDefinition getTable() {
    return table;
  }

  public int size() {
    return columns.length;
  }

  public ColumnType getType(int column) {
    return slots[column].type;
  }

  boolean isEvent() {
    return eventTimeColumn >= 0;
  }

  /** Returns the index of {@link Column#MISSING_IDS}, or -1 if the table has no such column. */
  public int getMissingIdsColumn() {
    return missingIdsColumn;
  }

  /**
   * Records whether this event's AccountID is the client id of a Tracking Extract or of the API. A
   * client id never replaces a stored AccountID.
   */
  public void setHasClientId(boolean isClientId) {
    hasClientId = isClientId;
  }

  public boolean hasClientId() {
    return hasClientId;
  }

  Slot[] getSlots() {
    return slots;
  }

  /** Makes every column absent. */
  public Row clear() {
    for (Slot slot : slots) {
      slot.setAbsent();
    }
    hasClientId = false;
    return this;
  }

  public boolean isNull(int column) {
    return slots[column].isNull();
  }

  public boolean isAbsent(int column) {
    return slots[column].isAbsent();
  }

  public void setAbsent(int column) {
    slots[column].setAbsent();
  }

  public void setNull(int column) {
    slots[column].setNull();
  }

  /** Sets a long, a boolean as 0 or 1, a date in epoch days, or a timestamp in epoch millis. */
  public void setLong(int column, long value) {
    slots[column].setNumber(value);
  }

  public long getLong(int column) {
    return slots[column].number;
  }

  /** Returns a timestamp in epoch millis, or the start of a date in UTC. */
  public long getEpochMillis(int column) {
    return slots[column].type == ColumnType.DATE
        ? TimeUnit.DAYS.toMillis(slots[column].number)
        : slots[column].number;
  }

  public void setDouble(int column, double value) {
    setLong(column, Double.doubleToLongBits(value));
  }

  public double getDouble(int column) {
    return Double.longBitsToDouble(slots[column].number);
  }

  public void setString(int column, String value) {
    byte[] utf8 = value.getBytes(UTF_8);
    setBytes(column, utf8, 0, utf8.length);
  }

  public String getString(int column) {
    return new String(slots[column].array, slots[column].offset, slots[column].length, UTF_8);
  }

  /**
   * Sets a decimal at the column's scale.
   *
   * @throws InvalidRowException if {@code value} exceeds the column's precision or scale
   */
  public void setDecimal(int column, BigDecimal value) {
    int scale = columns[column].scale();
    BigDecimal normalized = value.stripTrailingZeros();
    if (normalized.scale() > scale
        || (long) normalized.precision() - normalized.scale()
            > ColumnType.DECIMAL_PRECISION - scale) {
      throw new InvalidRowException(
          "%s holds up to %d digits before the point and %d after it"
              .formatted(columns[column].name(), ColumnType.DECIMAL_PRECISION - scale, scale));
    }
    byte[] unscaled = normalized.setScale(scale).unscaledValue().toByteArray();
    setBytes(column, unscaled, 0, unscaled.length);
  }

  public BigDecimal getDecimal(int column) {
    return new BigDecimal(
        new BigInteger(slots[column].array, slots[column].offset, slots[column].length),
        columns[column].scale());
  }

  /** Sets text from valid UTF-8, without copying it. A {@code length} of 0 sets null. */
  public void setBytes(int column, byte[] array, int offset, int length) {
    slots[column].setBytes(array, offset, length);
  }

  /**
   * Returns a row-owned buffer of at least {@code length} bytes in which to build the column's
   * text. The column's next value overwrites it.
   */
  public byte[] getScratchBuffer(int column, int length) {
    return slots[column].getScratchBuffer(length);
  }

  public byte[] getArray(int column) {
    return slots[column].array;
  }

  public int getOffset(int column) {
    return slots[column].offset;
  }

  public int getLength(int column) {
    return slots[column].length;
  }

  /** Sets a column from the Java type that {@link ColumnType} documents. Not for hot paths. */
  public void set(int column, @Nullable Object value) {
    if (value == null) {
      setNull(column);
      return;
    }
    switch (slots[column].type) {
      case STRING -> setString(column, (String) value);
      case LONG -> setLong(column, ((Number) value).longValue());
      case DECIMAL -> setDecimal(column, (BigDecimal) value);
      case DOUBLE -> setDouble(column, ((Number) value).doubleValue());
      case BOOLEAN -> setLong(column, (Boolean) value ? 1 : 0);
      case DATE -> setLong(column, ((LocalDate) value).toEpochDay());
      case TIMESTAMP -> setLong(column, ((Instant) value).toEpochMilli());
    }
  }

  public Row with(String column, @Nullable Object value) {
    set(table.columns().indexOf(table.getColumn(column)), value);
    return this;
  }

  public @Nullable Object get(int column) {
    if (isNull(column)) {
      return null;
    }
    return switch (slots[column].type) {
      case STRING -> getString(column);
      case LONG -> slots[column].number;
      case DECIMAL -> getDecimal(column);
      case DOUBLE -> getDouble(column);
      case BOOLEAN -> slots[column].number != 0;
      case DATE -> LocalDate.ofEpochDay(slots[column].number);
      case TIMESTAMP -> Instant.ofEpochMilli(slots[column].number);
    };
  }

  /**
   * Copies {@code sourceColumn} of {@code source} into {@code column}, which must have the same
   * type.
   */
  public void copyColumn(int column, Row source, int sourceColumn) {
    slots[column].copyFrom(source.slots[sourceColumn]);
  }

  /**
   * Compares the values of {@code column} in this row and {@code other}. Neither value may be null.
   */
  public int compareColumn(int column, Row other) {
    return switch (slots[column].type) {
      case STRING -> compareBytes(column, other, Integer.MAX_VALUE);
      case DECIMAL -> getDecimal(column).compareTo(other.getDecimal(column));
      case DOUBLE -> Double.compare(getDouble(column), other.getDouble(column));
      case LONG, BOOLEAN, DATE, TIMESTAMP ->
          Long.compare(slots[column].number, other.slots[column].number);
    };
  }

  /**
   * Whether {@code other}, a row of the same table, has equal values. Secure columns are compared
   * by digest, so their encryption keys may differ.
   */
  public boolean hasSameValues(Row other) {
    for (int column = 0; column < columns.length; column++) {
      if (isNull(column) != other.isNull(column)) {
        return false;
      }
      if (!isNull(column) && isColumnDifferent(column, other)) {
        return false;
      }
    }
    return true;
  }

  private boolean isColumnDifferent(int column, Row other) {
    return columns[column].secure()
        ? compareBytes(column, other, Column.SECURE_DIGEST_CHARACTERS) != 0
        : compareColumn(column, other) != 0;
  }

  private int compareBytes(int column, Row other, int maxBytes) {
    int from = slots[column].offset;
    int otherFrom = other.slots[column].offset;
    return Arrays.compareUnsigned(
        slots[column].array,
        from,
        from + Math.min(slots[column].length, maxBytes),
        other.slots[column].array,
        otherFrom,
        otherFrom + Math.min(other.slots[column].length, maxBytes));
  }

  /** Returns the non-null values of the visible columns, by name. */
  public Map<String, Object> toMap() {
    Map<String, Object> values = new LinkedHashMap<>();
    for (int column = 0; column < columns.length; column++) {
      Object value = get(column);
      if (value != null && columns[column].isVisible()) {
        values.put(columns[column].name(), value);
      }
    }
    return values;
  }

  /**
   * Prepares a row from any source for storage: fills in an event's missing ids with {@linkplain
   * ProvisionalKey provisional} values, computes the digests, and truncates an event's timestamp to
   * seconds so that sources with different precision produce the same value.
   *
   * @throws InvalidRowException if a required column is null
   */
  public Row complete() {
    if (isEvent()) {
      ProvisionalKey.fillMissingIds(this);
    } else if (table.onDemand()) {
      OnDemandTables.fillKeyColumns(this);
    }
    for (int column : requiredInputColumns) {
      if (isNull(column)) {
        throw new InvalidRowException(columns[column].name() + " is missing");
      }
    }
    for (int column : computedColumns) {
      byte[] text = getDigestCalculator(column).computeDigest(this);
      setBytes(column, text, 0, text.length);
    }
    if (eventTimeColumn >= 0) {
      Slot time = slots[eventTimeColumn];
      time.number -= Math.floorMod(time.number, 1000L);
    }
    return this;
  }

  private Digest.Calculator getDigestCalculator(int column) {
    if (digestCalculators == null) {
      digestCalculators = new Digest.Calculator[columns.length];
    }
    if (digestCalculators[column] == null) {
      digestCalculators[column] = requireNonNull(columns[column].digest()).new Calculator(table);
    }
    return digestCalculators[column];
  }

  @Override
  public String toString() {
    return table.name() + toMap();
  }
}
