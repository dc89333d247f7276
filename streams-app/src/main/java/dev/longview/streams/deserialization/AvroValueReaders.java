package dev.longview.streams.deserialization;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.bytes.ByteInput;
import dev.longview.schema.parse.CellParser;
import dev.longview.schema.parse.Debezium;
import dev.longview.schema.parse.LogicalType;
import dev.longview.schema.parse.ParsedRecord;
import dev.longview.schema.parse.ValueKind;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.InvalidRowException;
import dev.longview.schema.table.Row;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Creates the readers of Avro values, once per schema. A reader sets a common value directly, and
 * passes any other to {@link CellParser} as text, so that it gets the same result as in a file. It
 * always consumes its value, and records an invalid one in the {@link ParsedRecord}.
 */
final class AvroValueReaders {
  /** Reads one value into the row, or skips it. */
  interface ValueReader {
    void read(ByteInput in);
  }

  /**
   * Every rule accepts a timestamp between these bounds, which are in 1973 and 2286, so it is set
   * directly.
   */
  private static final long MIN_DIRECT_MILLIS = 100_000_000_000L;

  private static final long MAX_DIRECT_MILLIS = 9_999_999_999_999L;

  /** The last day of the year 9999. */
  private static final long MAX_DIRECT_EPOCH_DAY = LocalDate.of(9999, 12, 31).toEpochDay();

  /** Longer text is not a null literal. */
  private static final int MAX_NULL_LITERAL_LENGTH = 6;

  private final ParsedRecord result;
  private final Row row;
  private final ZoneId zone;
  private final CellParser cellParser;
  private final char[] shortText = new char[MAX_NULL_LITERAL_LENGTH];

  AvroValueReaders(ParsedRecord result, ZoneId zone) {
    this.result = result;
    this.zone = zone;
    row = result.getRow();
    cellParser = new CellParser(zone, null);
  }

  /** Creates a reader for a union that calls the reader of the value's branch. */
  static ValueReader createUnionReader(Schema union, Function<Schema, ValueReader> readerFactory) {
    ValueReader[] branches =
        union.getTypes().stream().map(readerFactory).toArray(ValueReader[]::new);
    return in -> branches[Math.toIntExact(in.readLong())].read(in);
  }

  ValueReader createReader(Schema schema, int column) {
    LogicalType logicalType = findLogicalType(schema);
    return switch (schema.getType()) {
      case NULL -> _ -> row.setNull(column);
      case UNION -> createUnionReader(schema, branch -> createReader(branch, column));
      case INT, LONG -> createIntegerReader(schema, logicalType, column);
      case BYTES, FIXED -> createBytesReader(schema, logicalType, column);
      case STRING ->
          logicalType == LogicalType.LOCAL_TEXT
              ? in -> parseText(column, LogicalType.removeZoneSuffix(readString(in)))
              : createStringReader(column);
      case ENUM ->
          in -> parseText(column, schema.getEnumSymbols().get(Math.toIntExact(in.readLong())));
      case BOOLEAN ->
          row.getType(column) == ColumnType.BOOLEAN
              ? in -> row.setLong(column, Objects.checkIndex(in.readByte(), 2))
              : in -> parseText(column, Boolean.toString(in.readByte() != 0));
      case FLOAT ->
          in ->
              parseFloatingPoint(
                  column, Float.intBitsToFloat(Integer.reverseBytes((int) in.readBigEndian(4))));
      case DOUBLE ->
          in ->
              parseFloatingPoint(
                  column, Double.longBitsToDouble(Long.reverseBytes(in.readBigEndian(8))));
      case RECORD ->
          isVariableScaleDecimal(schema, logicalType)
              ? in -> readVariableScaleDecimal(in, column)
              : createTypeMismatchReader(schema, column);
      case ARRAY, MAP -> createTypeMismatchReader(schema, column);
    };
  }

  /** Reads a string, and replaces any invalid UTF-8. */
  static String readString(ByteInput in) {
    int length = in.readLength();
    return new String(in.getArray(), in.skip(length), length, UTF_8);
  }

  private static @Nullable LogicalType findLogicalType(Schema schema) {
    LogicalType connectType = LogicalType.findByName(schema.getProp("connect.name"));
    if (connectType != null) {
      return connectType;
    }
    return LogicalType.findByName(
        schema.getLogicalType() == null ? schema.getFullName() : schema.getLogicalType().getName());
  }

  private ValueReader createIntegerReader(
      Schema schema, @Nullable LogicalType logicalType, int column) {
    ColumnType type = row.getType(column);
    boolean isPlainInteger = schema.getLogicalType() == null;
    if (type == ColumnType.LONG && isPlainInteger) {
      return in -> row.setLong(column, in.readLong());
    }
    if (logicalType != null && logicalType.isTimeCount()) {
      return createTimeReader(logicalType, column);
    }
    if (!isPlainInteger) {
      return createTypeMismatchReader(schema, column);
    }
    return in -> {
      long value = in.readLong();
      if (type == ColumnType.TIMESTAMP && isDirectTimestamp(value)) {
        row.setLong(column, value);
      } else {
        parseValue(column, ValueKind.NUMBER, Long.toString(value));
      }
    };
  }

  private ValueReader createTimeReader(LogicalType logicalType, int column) {
    if (row.getType(column) == ColumnType.TIMESTAMP && logicalType.isTimestamp()) {
      LongUnaryOperator toEpochMillis = logicalType.createEpochMillisConverter(zone);
      return in -> {
        long value = in.readLong();
        long epochMillis = toEpochMillis.applyAsLong(value);
        if (isDirectTimestamp(epochMillis)) {
          row.setLong(column, epochMillis);
        } else {
          parseText(column, logicalType.formatTime(value));
        }
      };
    }
    boolean isDate = row.getType(column) == ColumnType.DATE && logicalType == LogicalType.DATE;
    return in -> {
      long value = in.readLong();
      if (isDate && value >= 0 && value <= MAX_DIRECT_EPOCH_DAY) {
        row.setLong(column, value);
      } else {
        parseText(column, logicalType.formatTime(value));
      }
    };
  }

  private static boolean isDirectTimestamp(long epochMillis) {
    return epochMillis >= MIN_DIRECT_MILLIS && epochMillis <= MAX_DIRECT_MILLIS;
  }

  private ValueReader createBytesReader(
      Schema schema, @Nullable LogicalType logicalType, int column) {
    boolean isFixed = schema.getType() == Schema.Type.FIXED;
    if (logicalType != LogicalType.DECIMAL) {
      return isFixed ? createTypeMismatchReader(schema, column) : createStringReader(column);
    }
    int scale =
        schema.getLogicalType() instanceof LogicalTypes.Decimal decimal
            ? decimal.getScale()
            : getConnectScale(schema);
    return in ->
        parseDecimal(
            column, in.readBytes(isFixed ? schema.getFixedSize() : in.readLength()), scale);
  }

  /** Returns a scale that no decimal accepts if the schema declares none. */
  private static int getConnectScale(Schema schema) {
    return schema.getObjectProp("connect.parameters") instanceof Map<?, ?> parameters
            && parameters.get("scale") instanceof String scale
            && scale.matches("-?\\d{1,9}")
        ? Integer.parseInt(scale)
        : Integer.MAX_VALUE;
  }

  private static boolean isVariableScaleDecimal(Schema schema, @Nullable LogicalType logicalType) {
    return logicalType == LogicalType.VARIABLE_SCALE_DECIMAL
        && schema.getFields().stream()
            .map(field -> field.schema().getType())
            .toList()
            .equals(List.of(Schema.Type.INT, Schema.Type.BYTES));
  }

  private void readVariableScaleDecimal(ByteInput in, int column) {
    long scale = in.readLong();
    parseDecimal(column, in.readBytes(in.readLength()), scale);
  }

  private void parseDecimal(int column, byte[] unscaledValue, long scale) {
    String text = LogicalType.formatDecimal(unscaledValue, scale);
    if (text == null) {
      addError(column, "is a decimal whose length or scale is out of range");
    } else {
      parseValue(column, ValueKind.NUMBER, text);
    }
  }

  private void parseFloatingPoint(int column, Number value) {
    parseValue(
        column,
        Double.isFinite(value.doubleValue()) ? ValueKind.NUMBER : ValueKind.TEXT,
        value.toString());
  }

  private ValueReader createStringReader(int column) {
    boolean isTextColumn = row.getType(column) == ColumnType.STRING;
    return in -> {
      int length = in.readLength();
      int start = in.skip(length);
      byte[] bytes = in.getArray();
      boolean isAscii = Utf8.isAsciiWithoutNul(bytes, start, length);
      if (isAscii && length <= MAX_NULL_LITERAL_LENGTH) {
        parseShortAscii(column, bytes, start, length);
      } else if (!isAscii && !Utf8.isValid(bytes, start, length)) {
        addError(column, "is not valid UTF-8");
      } else if (isTextColumn
          && isOrdinaryText(bytes, start, length)
          && (isAscii || !Utf8.containsNul(bytes, start, length))) {
        row.setBytes(column, bytes, start, length);
      } else {
        parseText(column, new String(bytes, start, length, UTF_8));
      }
    };
  }

  /** Whether the text can't be a number such as 2.15E+09, in quotes, or Debezium's placeholder. */
  private static boolean isOrdinaryText(byte[] bytes, int start, int length) {
    return (length < 3 || bytes[start + length - 3] != '+')
        && bytes[start] != '"'
        && bytes[start] != '_';
  }

  private void parseShortAscii(int column, byte[] bytes, int start, int length) {
    for (int index = 0; index < length; index++) {
      shortText[index] = (char) bytes[start + index];
    }
    parseValue(column, ValueKind.TEXT, shortText, length);
  }

  private void parseText(int column, String text) {
    if (!text.equals(Debezium.UNAVAILABLE_VALUE)) {
      parseValue(column, ValueKind.TEXT, text);
    }
  }

  private void parseValue(int column, ValueKind kind, String text) {
    parseValue(column, kind, text.toCharArray(), text.length());
  }

  private void parseValue(int column, ValueKind kind, char[] text, int length) {
    try {
      cellParser.parseInto(row, column, kind, text, 0, length);
    } catch (InvalidRowException e) {
      result.addError(column, e);
    }
  }

  private ValueReader createTypeMismatchReader(Schema schema, int column) {
    String avroType =
        schema.getLogicalType() == null
            ? schema.getType().getName()
            : schema.getLogicalType().getName();
    String reason =
        "is an Avro %s, which can't be read as a %s"
            .formatted(avroType, row.getType(column).getLabel());
    return in -> {
      AvroSkipper.skip(schema, in);
      addError(column, reason);
    };
  }

  private void addError(int column, String reason) {
    result.addError(
        column,
        new InvalidRowException(row.getTable().columns().get(column).name() + " " + reason));
  }
}
