package dev.longview.schema.parse;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The types that Avro, Kafka Connect and Debezium declare for dates, times and decimals. Each value
 * converts to the text that a file would have, so that {@link CellParser} applies the same rules.
 */
public enum LogicalType {
  /** Days since 1970. */
  DATE(0, false, "date", "org.apache.kafka.connect.data.Date", "io.debezium.time.Date"),
  INSTANT_MILLIS(1, false, "timestamp-millis", "org.apache.kafka.connect.data.Timestamp"),
  INSTANT_MICROS(1_000, false, "timestamp-micros"),
  INSTANT_NANOS(1_000_000, false, "timestamp-nanos"),
  LOCAL_MILLIS(1, true, "local-timestamp-millis", "io.debezium.time.Timestamp"),
  LOCAL_MICROS(1_000, true, "local-timestamp-micros", "io.debezium.time.MicroTimestamp"),
  LOCAL_NANOS(1_000_000, true, "local-timestamp-nanos", "io.debezium.time.NanoTimestamp"),
  /** ISO 8601 text that ends in Z, although the source column has no zone. */
  LOCAL_TEXT(0, true, "io.debezium.time.IsoTimestamp", "io.debezium.time.IsoDate"),
  /** The bytes of an unscaled value, whose scale is in the schema. */
  DECIMAL(0, false, "decimal", "org.apache.kafka.connect.data.Decimal"),
  /** A struct with the fields {@code scale} and {@code value}. */
  VARIABLE_SCALE_DECIMAL(0, false, "io.debezium.data.VariableScaleDecimal");

  /** No column holds a longer decimal, and formatting a huge one takes minutes. */
  private static final int MAX_DECIMAL_BYTES = 64;

  private static final int MAX_DECIMAL_SCALE = 400;

  private final long unitsPerMilli;
  private final boolean isLocal;

  @SuppressWarnings("ImmutableEnumChecker") // The list is unmodifiable.
  private final List<String> schemaNames;

  LogicalType(long unitsPerMilli, boolean isLocal, String... schemaNames) {
    this.unitsPerMilli = unitsPerMilli;
    this.isLocal = isLocal;
    this.schemaNames = List.of(schemaNames);
  }

  /** Returns the type that an Avro logical type or a Connect schema names; null if unknown. */
  public static @Nullable LogicalType findByName(@Nullable String name) {
    for (LogicalType type : values()) {
      if (name != null && type.schemaNames.contains(name)) {
        return type;
      }
    }
    return null;
  }

  /** Whether a value is a count of milliseconds or smaller units since 1970. */
  public boolean isTimestamp() {
    return unitsPerMilli > 0;
  }

  /** Whether a value is an integer that {@link #formatTime} accepts. */
  public boolean isTimeCount() {
    return this == DATE || isTimestamp();
  }

  /** Formats a date or a timestamp in ISO 8601. A local timestamp has no offset. */
  public String formatTime(long value) {
    if (this == DATE) {
      return LocalDate.ofEpochDay(Math.clamp(value, Integer.MIN_VALUE, Integer.MAX_VALUE))
          .toString();
    }
    String text = Instant.ofEpochMilli(Math.floorDiv(value, unitsPerMilli)).toString();
    return isLocal ? removeZoneSuffix(text) : text;
  }

  /** Converts a value of {@link #LOCAL_TEXT} to text without an offset. */
  public static String removeZoneSuffix(String text) {
    return text.endsWith("Z") ? text.substring(0, text.length() - 1) : text;
  }

  /**
   * Creates a function that converts a timestamp to epoch milliseconds without allocating. It
   * returns {@link Long#MIN_VALUE} for a local time that does not exist in {@code zone}, and is not
   * thread-safe.
   */
  public LongUnaryOperator createEpochMillisConverter(ZoneId zone) {
    if (!isLocal) {
      return unitsPerMilli == 1 ? value -> value : value -> Math.floorDiv(value, unitsPerMilli);
    }
    ZoneOffsets offsets = new ZoneOffsets(zone);
    return value -> {
      long localMillis = Math.floorDiv(value, unitsPerMilli);
      try {
        return localMillis - 1000L * offsets.getOffsetSeconds(Math.floorDiv(localMillis, 1000L));
      } catch (BadValueException skippedTime) {
        return Long.MIN_VALUE;
      }
    };
  }

  /** Formats a decimal without trailing zeros. Returns null if it is empty or too long. */
  public static @Nullable String formatDecimal(byte[] unscaledValue, long scale) {
    if (unscaledValue.length == 0
        || unscaledValue.length > MAX_DECIMAL_BYTES
        || scale < -MAX_DECIMAL_SCALE
        || scale > MAX_DECIMAL_SCALE) {
      return null;
    }
    return new BigDecimal(new BigInteger(unscaledValue), (int) scale)
        .stripTrailingZeros()
        .toPlainString();
  }
}
