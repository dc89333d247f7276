package dev.longview.service.output;

import dev.longview.common.text.TerminalEscaper;
import dev.longview.readmodel.RowSize;
import dev.longview.readmodel.Rows;
import java.io.IOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Writes rows as a text table with aligned columns. The first rows determine the column widths, so
 * that the remaining rows can be streamed.
 */
final class TableWriter {
  private static final int MAX_SAMPLE_ROWS = 1000;
  private static final String COLUMN_SEPARATOR = "  ";

  private final Writer out;
  private final ValueFormatter valueFormatter;
  private final Rows rows;
  private final String[] columnNames;
  private final int[] columnWidths;
  private final boolean[] isNumeric;

  TableWriter(Writer out, ValueFormatter valueFormatter, Rows rows) {
    this.out = out;
    this.valueFormatter = valueFormatter;
    this.rows = rows;
    columnNames =
        rows.getFields().stream()
            .map(f -> TerminalEscaper.escapeLine(f.name()))
            .toArray(String[]::new);
    columnWidths = Arrays.stream(columnNames).mapToInt(TableWriter::measureWidth).toArray();
    isNumeric = new boolean[columnNames.length];
  }

  long write() throws IOException {
    @Nullable Object[] values = new Object[columnNames.length];
    List<String[]> sampleRows = new ArrayList<>();
    long sampleBytes = 0;
    boolean hasRow = rows.next(values);
    for (;
        hasRow && sampleRows.size() < MAX_SAMPLE_ROWS && sampleBytes < RowSize.MAX_BUFFER_BYTES;
        hasRow = rows.next(values)) {
      String[] cells = formatCells(values);
      sampleBytes += RowSize.estimateBytes(cells);
      sampleRows.add(cells);
      for (int column = 0; column < cells.length; column++) {
        columnWidths[column] = Math.max(columnWidths[column], measureWidth(cells[column]));
        isNumeric[column] |= values[column] instanceof Number;
      }
    }
    writeLine(columnNames);
    writeLine(Arrays.stream(columnWidths).mapToObj("-"::repeat).toArray(String[]::new));
    for (String[] cells : sampleRows) {
      writeLine(cells);
    }
    long rowCount = sampleRows.size();
    for (; hasRow; hasRow = rows.next(values), rowCount++) {
      writeLine(formatCells(values));
    }
    return rowCount;
  }

  private String[] formatCells(@Nullable Object[] values) {
    String[] cells = new String[values.length];
    Arrays.setAll(
        cells, column -> TerminalEscaper.escapeLine(valueFormatter.formatValue(values[column])));
    return cells;
  }

  private void writeLine(String[] cells) throws IOException {
    StringBuilder line = new StringBuilder();
    for (int column = 0; column < cells.length; column++) {
      String padding = " ".repeat(Math.max(0, columnWidths[column] - measureWidth(cells[column])));
      line.append(isNumeric[column] ? padding : cells[column]);
      line.append(isNumeric[column] ? cells[column] : padding).append(COLUMN_SEPARATOR);
    }
    out.append(line.toString().stripTrailing()).append('\n');
  }

  private static int measureWidth(String text) {
    return text.codePointCount(0, text.length());
  }
}
