package dev.longview.source.file.format;

import dev.longview.schema.parse.ValueKind;
import java.util.Arrays;

/**
 * The values of a batch of records, stored contiguously in one buffer. {@link Cells} reads them.
 */
final class CellPage {
  static final byte ABSENT = -1;

  @SuppressWarnings("EnumOrdinal")
  private static final byte TEXT = (byte) ValueKind.TEXT.ordinal();

  /**
   * Large enough that passing a page to another thread has negligible cost, and small enough to fit
   * the CPU cache.
   */
  private static final int CHARACTER_THRESHOLD = 128 << 10;

  private static final int CELL_THRESHOLD = 32 << 10;

  char[] text = new char[1024];
  int[] startOffsets = new int[32];
  int[] endOffsets = new int[32];

  /**
   * Each cell's {@link ValueKind} ordinal, or {@link #ABSENT}. Storing references would cost one GC
   * write barrier per cell.
   */
  byte[] kinds = new byte[32];

  /** The index of each record's first cell. The last entry is that of the record being written. */
  int[] firstCellIndexes = new int[32];

  long[] lineNumbers = new long[32];

  /** Whether every cell is present and of kind TEXT. */
  boolean allText;

  /** Whether the file ends directly after the last unquoted field of this page's last record. */
  boolean endsWithinField;

  private int recordCount;
  private int cellCount;
  private int characterCount;

  // The start of the record being written.
  private int firstCellIndex;
  private int firstCharacterOffset;

  /** Returns the number of completed records. */
  int getRecordCount() {
    return recordCount;
  }

  boolean isFull() {
    return characterCount >= CHARACTER_THRESHOLD || cellCount >= CELL_THRESHOLD;
  }

  CellPage clear() {
    allText = true;
    endsWithinField = false;
    recordCount = 0;
    firstCellIndex = 0;
    firstCharacterOffset = 0;
    cellCount = 0;
    characterCount = 0;
    return this;
  }

  /** Starts a record, discarding any record that was not completed. */
  void beginRecord(long lineNumber) {
    lineNumbers[recordCount] = lineNumber;
    cellCount = firstCellIndex;
    characterCount = firstCharacterOffset;
  }

  long getCurrentLineNumber() {
    return lineNumbers[recordCount];
  }

  int getCurrentCellCount() {
    return cellCount - firstCellIndex;
  }

  boolean hasCell(int index) {
    return index < getCurrentCellCount() && kinds[firstCellIndex + index] != ABSENT;
  }

  boolean isCurrentRecordBlank() {
    return characterCount == firstCharacterOffset;
  }

  /** Sets the cell at {@code index} of the current record. Skipped cells are marked absent. */
  @SuppressWarnings("EnumOrdinal")
  void putCell(int index, ValueKind kind, char[] source, int start, int end) {
    int cellIndex = firstCellIndex + index;
    writeCell(cellIndex, (byte) kind.ordinal(), source, start, end);
    if (cellIndex > cellCount || kind != ValueKind.TEXT) {
      allText = false;
      Arrays.fill(kinds, Math.min(cellCount, cellIndex), cellIndex, ABSENT);
    }
    cellCount = Math.max(cellCount, cellIndex + 1);
  }

  /** Appends a text cell to the current record. */
  void appendCell(char[] source, int start, int end) {
    writeCell(cellCount++, TEXT, source, start, end);
  }

  private void writeCell(int cellIndex, byte kind, char[] source, int start, int end) {
    int length = end - start;
    int offset = characterCount;
    checkLimits(cellIndex - firstCellIndex, length, offset + length - firstCharacterOffset);
    if (cellIndex >= startOffsets.length || offset + length > text.length) {
      ensureCapacity(cellIndex, offset + length);
    }
    kinds[cellIndex] = kind;
    startOffsets[cellIndex] = offset;
    endOffsets[cellIndex] = offset + length;
    characterCount = offset + length;
    System.arraycopy(source, start, text, offset, length);
  }

  void endRecord() {
    if (++recordCount == lineNumbers.length) {
      lineNumbers = Arrays.copyOf(lineNumbers, 2 * recordCount);
      firstCellIndexes = Arrays.copyOf(firstCellIndexes, 2 * recordCount);
    }
    firstCellIndexes[recordCount] = cellCount;
    firstCellIndex = cellCount;
    firstCharacterOffset = characterCount;
  }

  private static void checkLimits(int index, int fieldLength, int rowLength) {
    if (index >= Records.MAX_COLUMNS) {
      throw new LimitExceededException("a row", Records.MAX_COLUMNS, "columns");
    }
    if (fieldLength > Records.MAX_FIELD_CHARACTERS) {
      throw LimitExceededException.forField();
    }
    if (rowLength > Records.MAX_ROW_CHARACTERS) {
      throw new LimitExceededException("a row", Records.MAX_ROW_CHARACTERS, "characters");
    }
  }

  private void ensureCapacity(int cellIndex, int length) {
    if (cellIndex >= startOffsets.length) {
      startOffsets = Arrays.copyOf(startOffsets, 2 * cellIndex);
      endOffsets = Arrays.copyOf(endOffsets, 2 * cellIndex);
      kinds = Arrays.copyOf(kinds, 2 * cellIndex);
    }
    if (length > text.length) {
      text = Arrays.copyOf(text, 2 * length);
    }
  }
}
