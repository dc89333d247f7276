package dev.longview.source.file.format;

import java.io.IOException;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.dhatim.fastexcel.reader.Row;
import org.dhatim.fastexcel.reader.Sheet;

/** Streams the rows of one sheet. Rows above the header and repetitions of it are skipped. */
public final class SheetRecords extends TypedRecords {
  private final Workbook workbook;
  private final Sheet sheet;
  private Stream<Row> rowStream = Stream.empty();
  private Iterator<Row> rows = Collections.emptyIterator();

  SheetRecords(Workbook workbook, Sheet sheet) {
    this.workbook = workbook;
    this.sheet = sheet;
  }

  /** Starts reading a sheet that has no header. */
  public void startWithColumnNames(List<String> columnNames) throws IOException {
    rewind();
    names.addAll(columnNames);
  }

  /**
   * Starts reading after the row that {@code headerScorer} scores highest.
   *
   * @return false if no row scores above zero. The current record is then the first row.
   */
  public boolean startAfterHeader(ToIntFunction<List<String>> headerScorer) throws IOException {
    rewind();
    int bestScore = 0;
    int headerIndex = 0;
    for (int index = 0;
        index < TextSource.HEAD_LINES
            && bestScore < DelimitedRecords.SUFFICIENT_HEADER_SCORE
            && readRow();
        index++) {
      int score = headerScorer.applyAsInt(cells.toList());
      if (score > bestScore) {
        bestScore = score;
        headerIndex = index;
        names.clear();
        names.addAll(cells.toList());
      }
    }
    rewind();
    for (int index = 0; readRow() && index < headerIndex; index++) {
      if (DelimitedRecords.isDataRow(cells.toList(), names.size())) {
        throw new MalformedFileException(
            "has a row at line %d, above its header. Move the header to the top."
                .formatted(cells.getLineNumber()));
      }
    }
    return bestScore > 0;
  }

  private void rewind() throws IOException {
    rowStream.close();
    rowStream = Workbook.callLibrary(sheet::openStream);
    rows = rowStream.iterator();
  }

  @Override
  public boolean next() throws IOException {
    do {
      if (!readRow()) {
        return false;
      }
    } while (cells.get(names.size() - 1).equals(names.getLast()) && cells.toList().equals(names));
    return true;
  }

  /** Advances to the next row that has a value. A row without one of the columns has it empty. */
  private boolean readRow() throws IOException {
    while (Workbook.callLibrary(rows::hasNext)) {
      Row row = rows.next();
      List<SheetValue> values =
          Workbook.callLibrary(() -> row.stream().map(SheetValue::of).toList());
      int lastIndex = values.size() - 1;
      while (lastIndex >= 0 && values.get(lastIndex).text().isEmpty()) {
        lastIndex--;
      }
      if (lastIndex >= 0) {
        List<SheetValue> usedValues = values.subList(0, lastIndex + 1);
        buildRecord(row.getRowNum(), () -> putValues(usedValues));
        return true;
      }
    }
    return false;
  }

  private void putValues(List<SheetValue> values) {
    for (int index = 0; index < Math.max(values.size(), names.size()); index++) {
      SheetValue value = index < values.size() ? values.get(index) : SheetValue.EMPTY;
      page.putCell(index, value.kind(), value.text().toCharArray(), 0, value.text().length());
    }
  }

  @Override
  public String getRawRecord() {
    return String.join(",", cells.toList());
  }

  @Override
  public String getFormatName() {
    return "Excel workbook";
  }

  @Override
  public boolean isReportFormat() {
    return true;
  }

  @Override
  public void close() throws IOException {
    try (workbook) {
      rowStream.close();
    }
  }
}
