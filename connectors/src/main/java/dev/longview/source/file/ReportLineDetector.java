package dev.longview.source.file;

import dev.longview.source.file.format.Cells;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Recognizes the lines of a report that are not data: totals, underlines and footers. */
final class ReportLineDetector {
  private static final int MAX_LABEL_LENGTH = 40;
  private static final int SAMPLED_ROW_COUNT = 1000;
  private static final String FOOTER_REASON = "the row is a footer, not data";

  private static final Pattern TOTAL_LABEL =
      Pattern.compile(
          "(?iu)((grand|sub)[ -]?)?(totals?|totale|sum|summe|gesamt(summe|ergebnis)?)"
              + "( (général|rows|records|count))?( ?:.*| ?\\(.*)?");
  private static final Pattern NUMBER = Pattern.compile("[^\\p{L}\\d]*+\\d\\P{L}*+|-");
  private static final Pattern UNDERLINE = Pattern.compile("[-=+ ]*");
  private static final Pattern FOOTER =
      Pattern.compile(
          "(?i)\\(?[\\d,.]+ (rows?|records?)\\b.*|(generated|exported|printed|created)[ :].*"
              + "|page \\d.*|end of .*|(source|notes?|filters?):.*|confidential\\b.*|[#©] .*");
  private static final Pattern SENTENCE = Pattern.compile("\\S+ \\S+ \\S.*");

  private int sampledRowCount;
  private boolean hasDataWithSpaces;

  /** Returns why the record is not data; null if it is. Must be called for each record in order. */
  @Nullable String findReason(Cells cells) {
    int lastIndex = cells.getCellCount() - 1;
    int index = 0;
    while (index < lastIndex && cells.getStartOffset(index) == cells.getEndOffset(index)) {
      index++;
    }
    // Cells are contiguous, so equal end offsets mean that the later cells are empty.
    boolean singleValue = cells.getEndOffset(index) == cells.getEndOffset(lastIndex);
    if (mayBeLabel(cells, index)) {
      String label = cells.get(index);
      List<String> values = cells.toList().subList(index + 1, lastIndex + 1);
      if (TOTAL_LABEL.matcher(label).matches()
          && (values.contains("") || values.stream().allMatch(NUMBER.asMatchPredicate()))) {
        return "the row is a total, not data";
      }
      if (label.startsWith("--")
          && cells.toList().stream().allMatch(UNDERLINE.asMatchPredicate())) {
        return "the row is an underline, not data";
      }
    }
    if (cells.getParseError() != null) {
      return singleValue && FOOTER.matcher(cells.get(index)).matches() ? FOOTER_REASON : null;
    }
    if (singleValue && isFooter(cells.get(index))) {
      return FOOTER_REASON;
    }
    if (sampledRowCount < SAMPLED_ROW_COUNT) {
      sampledRowCount++;
      hasDataWithSpaces |= cells.get(index).contains(" ");
    }
    return null;
  }

  private boolean isFooter(String text) {
    return FOOTER.matcher(text).matches()
        || (sampledRowCount > 0 && !hasDataWithSpaces && SENTENCE.matcher(text).matches());
  }

  /** A cheap check that spares nearly every data row the regular expressions. */
  private static boolean mayBeLabel(Cells cells, int index) {
    int start = cells.getStartOffset(index);
    int length = cells.getEndOffset(index) - start;
    char[] text = cells.getBuffer();
    return length >= 2
        && length <= MAX_LABEL_LENGTH
        && switch (text[start] | 0x20) {
          case 't' -> (text[start + 1] | 0x20) == 'o';
          case 's' -> (text[start + 1] | 0x20) == 'u';
          case 'g' -> (text[start + 1] | 0x20) == 'r' || (text[start + 1] | 0x20) == 'e';
          case '-' -> text[start + 1] == '-';
          default -> false;
        };
  }
}
