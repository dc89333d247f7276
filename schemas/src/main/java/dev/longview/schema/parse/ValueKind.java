package dev.longview.schema.parse;

/** The type that a source declares for a value. A null is represented as empty text. */
public enum ValueKind {
  TEXT,
  /** Text that is never a null literal, because its source quotes it. */
  QUOTED_TEXT,
  NUMBER,
  /** A spreadsheet's error, such as {@code #REF!}, or a formula without a result. */
  ERROR,
  /** A list or an object, which no column can hold. */
  NESTED;

  /** Returns the kind of a quoted field: {@link #TEXT} unless the quotes can affect its value. */
  public static ValueKind ofQuoted(char[] text, int start, int end) {
    return NullLiterals.isCandidate(text, start, end) ? QUOTED_TEXT : TEXT;
  }
}
