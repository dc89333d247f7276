package dev.longview.source.file.format;

import dev.longview.schema.parse.ValueKind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A view of one record's values, which are stored in a buffer that later records reuse. */
public final class Cells {
  private static final ValueKind[] KINDS = ValueKind.values();

  private CellPage page = new CellPage();
  private int firstCellIndex;
  private int cellCount;
  private long lineNumber;
  private @Nullable String parseError;

  /** The number of the line that the record starts on; in Parquet, the row number. */
  public long getLineNumber() {
    return lineNumber;
  }

  /** Why the record could not be split into columns; null if it could. */
  public @Nullable String getParseError() {
    return parseError;
  }

  public boolean has(int index) {
    return index < cellCount && page.kinds[firstCellIndex + index] != CellPage.ABSENT;
  }

  /**
   * Returns whether every cell up to {@code index} is guaranteed to be present and of kind TEXT.
   */
  public boolean isAllTextUpTo(int index) {
    return index < cellCount && page.allText;
  }

  public ValueKind getKind(int index) {
    return KINDS[page.kinds[firstCellIndex + index]];
  }

  public char[] getBuffer() {
    return page.text;
  }

  public int getStartOffset(int index) {
    return page.startOffsets[firstCellIndex + index];
  }

  public int getEndOffset(int index) {
    return page.endOffsets[firstCellIndex + index];
  }

  /** Returns the cell at {@code index}, or an empty string if it is absent. */
  public String get(int index) {
    return has(index)
        ? new String(
            getBuffer(), getStartOffset(index), getEndOffset(index) - getStartOffset(index))
        : "";
  }

  public boolean contentEquals(int index, char[] expected) {
    return has(index)
        && getEndOffset(index) - getStartOffset(index) == expected.length
        && Arrays.equals(
            getBuffer(), getStartOffset(index), getEndOffset(index), expected, 0, expected.length);
  }

  public List<String> toList() {
    List<String> values = new ArrayList<>();
    for (int index = 0; index < cellCount; index++) {
      values.add(get(index));
    }
    return values;
  }

  /** Returns whether this is the last record of a text file that ends without a line break. */
  boolean isUnterminated() {
    return page.endsWithinField
        && firstCellIndex == page.firstCellIndexes[page.getRecordCount() - 1];
  }

  public int getCellCount() {
    return cellCount;
  }

  Cells moveToRecord(CellPage sourcePage, int recordIndex) {
    page = sourcePage;
    firstCellIndex = sourcePage.firstCellIndexes[recordIndex];
    cellCount = sourcePage.firstCellIndexes[recordIndex + 1] - firstCellIndex;
    lineNumber = sourcePage.lineNumbers[recordIndex];
    parseError = null;
    return this;
  }

  void setParseError(String reason) {
    parseError = reason;
  }
}
