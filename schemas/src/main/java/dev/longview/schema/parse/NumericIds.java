package dev.longview.schema.parse;

import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.nio.CharBuffer;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Repairs the ids that on-demand tables store as text, after a tool has formatted them as numbers.
 * A MessageID of {@code 31.0} would be another key, and erasure would not match such a Mobile.
 */
final class NumericIds {
  private static final Set<String> COLUMN_NAMES = Set.of("Mobile", "ShortCode", "MessageID");
  private static final Pattern FORMATTED_INTEGER =
      Pattern.compile("(\\d{1,3}(?:[,.\\h]\\d{3}){1,6}|\\d+)(?:[.,]0)?");
  private static final Pattern NON_DIGIT = Pattern.compile("\\D");

  private NumericIds() {}

  /** Returns the digits of the text if it is a formatted integer in such a column, or else null. */
  static @Nullable String findDigits(Row row, int column, char[] text, int start, int end) {
    TableDefinition table = row.getTable();
    if (!table.onDemand() || !COLUMN_NAMES.contains(table.columns().get(column).name())) {
      return null;
    }
    Matcher integer = FORMATTED_INTEGER.matcher(CharBuffer.wrap(text, start, end - start));
    return integer.matches() ? NON_DIGIT.matcher(integer.group(1)).replaceAll("") : null;
  }
}
