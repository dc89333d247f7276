package dev.longview.schema.parse;

import org.jspecify.annotations.Nullable;

/** The character between the integer part and the fraction. The other one then groups thousands. */
public enum DecimalMark {
  POINT,
  COMMA;

  /**
   * Returns the decimal mark that {@code number} implies, such as {@link #POINT} for {@code 12.5}
   * and {@code 1,234,567}; null if it implies none.
   *
   * @param integer whether the value can have no fraction, as an id, so that {@code 1,234} is
   *     unambiguous
   */
  public static @Nullable DecimalMark detect(String number, boolean integer) {
    return Numbers.detectDecimalMark(number.strip(), integer);
  }

  static DecimalMark of(char mark) {
    return mark == '.' ? POINT : COMMA;
  }

  DecimalMark getOpposite() {
    return this == POINT ? COMMA : POINT;
  }
}
