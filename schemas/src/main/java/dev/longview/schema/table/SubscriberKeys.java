package dev.longview.schema.table;

import java.text.Normalizer;
import java.util.Locale;

/**
 * Defines when two SubscriberKeys are equal, in Java and in SQL. Provisional ids and erasure
 * digests are computed from the folded key and are stored, so the folding must not change.
 */
public final class SubscriberKeys {
  /** The first branch is the fast path for ASCII text without surrounding white space. */
  private static final String FOLD_SQL =
      """
      CASE WHEN strlen(KEY) = length(KEY) AND KEY >= '!' AND (KEY)[-1] >= '!' THEN lower(KEY)
      ELSE nfc_normalize(replace(replace(
        lower(nfc_normalize(regexp_replace(KEY, '^SPACE+|SPACE+$', '', 'g'))),
        'i' || chr(775), 'i'), 'ς', 'σ')) END\
      """
          .replace("SPACE", "[\\p{Z}\\p{Cf}\\t-\\r\\x1c-\\x1f]");

  private SubscriberKeys() {}

  /**
   * Returns {@code key} without surrounding white space, in lower case, and in Unicode form NFC.
   */
  public static String fold(String key) {
    String stripped = stripWhiteSpace(key);
    if (isAscii(stripped)) {
      return stripped.toLowerCase(Locale.ROOT);
    }
    // Lower-casing maps the dotted capital I and sigma in more than one way, and its result may not
    // be in NFC.
    String lowerCase = Normalizer.normalize(stripped, Normalizer.Form.NFC).toLowerCase(Locale.ROOT);
    return Normalizer.normalize(
        lowerCase.replace("i\u0307", "i").replace('ς', 'σ'), Normalizer.Form.NFC);
  }

  /** Returns the DuckDB expression that applies {@link #fold} to {@code column}. */
  public static String buildFoldExpression(String column) {
    return FOLD_SQL.replace("KEY", column);
  }

  /** Like {@link String#strip}, but also removes no-break spaces and zero-width characters. */
  public static String stripWhiteSpace(String value) {
    int start = 0;
    int end = value.length();
    while (start < end && isWhiteSpace(value.codePointAt(start))) {
      start = value.offsetByCodePoints(start, 1);
    }
    while (start < end && isWhiteSpace(value.codePointBefore(end))) {
      end = value.offsetByCodePoints(end, -1);
    }
    return value.substring(start, end);
  }

  private static boolean isWhiteSpace(int codePoint) {
    return Character.isWhitespace(codePoint)
        || (codePoint > 0x7F
            && (Character.isSpaceChar(codePoint)
                || Character.getType(codePoint) == Character.FORMAT));
  }

  private static boolean isAscii(String text) {
    for (int index = 0; index < text.length(); index++) {
      if (text.charAt(index) > 0x7F) {
        return false;
      }
    }
    return true;
  }
}
