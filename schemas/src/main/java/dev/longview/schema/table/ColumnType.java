package dev.longview.schema.table;

import java.util.Locale;

/** The column types, each with the Java type that {@link Row#get} returns for it. */
public enum ColumnType {
  /** {@link String}, never empty: empty text is null. */
  STRING(Encoding.BYTES),
  /** {@link Long}. */
  LONG(Encoding.VARINT),
  /** {@link java.math.BigDecimal}, with a precision of up to 38 digits and the column's scale. */
  DECIMAL(Encoding.BYTES),
  /** {@link Double}. */
  DOUBLE(Encoding.EIGHT_BYTES),
  /** {@link Boolean}. */
  BOOLEAN(Encoding.ONE_BYTE),
  /** {@link java.time.LocalDate}. */
  DATE(Encoding.VARINT),
  /** {@link java.time.Instant}, to the millisecond. */
  TIMESTAMP(Encoding.VARINT);

  public static final int DECIMAL_PRECISION = 38;

  /** The four Avro binary encodings that the column types use. */
  enum Encoding {
    VARINT,
    BYTES,
    ONE_BYTE,
    EIGHT_BYTES
  }

  private final Encoding encoding;

  ColumnType(Encoding encoding) {
    this.encoding = encoding;
  }

  Encoding getEncoding() {
    return encoding;
  }

  /** Returns the name used in configuration files and messages. */
  public String getLabel() {
    return name().toLowerCase(Locale.ROOT);
  }

  /**
   * Whether a row stores values of this type as a byte range. All other types are stored in a long.
   */
  public boolean isBytes() {
    return encoding == Encoding.BYTES;
  }
}
