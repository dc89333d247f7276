package dev.longview.schema.parse;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.util.Set;

/** The text that databases, data frames and spreadsheets write for a null. */
final class NullLiterals {
  private static final int MAX_LENGTH = 6;

  /** Matched case-insensitively. */
  private static final String[] SQL_LITERALS = {"null", "\\n"};

  /** Matched case-insensitively. */
  private static final String[] TOOL_LITERALS = {"(null)", "<null>", "[null]", "<na>", "#n/a"};

  /**
   * Matched exactly, and not in free text, where each can be a real value such as a link's name.
   */
  private static final Set<String> WORD_LITERALS =
      Set.of("None", "NaN", "nan", "NaT", "NA", "N/A", "n/a");

  private NullLiterals() {}

  /**
   * Returns whether the non-empty text denotes null in {@code column}. In a declared table, a text
   * column has no null literal, and other columns have only {@code NULL} and {@code \N}.
   */
  static boolean isNull(Row row, int column, char[] text, int start, int end) {
    if (!isCandidate(text, start, end)) {
      return false;
    }
    boolean sqlLiteral = Chars.indexOfIgnoreCase(SQL_LITERALS, text, start, end) >= 0;
    boolean textColumn = row.getType(column) == ColumnType.STRING;
    if (sqlLiteral && !textColumn) {
      return true;
    }
    TableDefinition table = row.getTable();
    boolean literal =
        sqlLiteral
            || Chars.indexOfIgnoreCase(TOOL_LITERALS, text, start, end) >= 0
            || (WORD_LITERALS.contains(new String(text, start, end - start))
                && (!textColumn || table.columns().get(column).name().equals(table.subject())));
    return literal && BuiltInTables.isBuiltIn(table);
  }

  /** A cheap check that every null literal passes, and most other text does not. */
  static boolean isCandidate(char[] text, int start, int end) {
    return end - start <= MAX_LENGTH
        && end > start
        && switch (text[start]) {
          case 'N', 'n', '\\', '(', '<', '[', '#' -> true;
          default -> false;
        };
  }
}
