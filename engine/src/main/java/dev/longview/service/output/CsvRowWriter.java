package dev.longview.service.output;

import de.siegmar.fastcsv.writer.CsvWriter;
import de.siegmar.fastcsv.writer.LineDelimiter;
import dev.longview.readmodel.Rows;
import java.io.IOException;
import java.io.Writer;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Writes rows as CSV with a header line. */
final class CsvRowWriter {
  private static final String FORMULA_PREFIXES = "=+-@\t\r";
  private static final Pattern NUMBER = Pattern.compile("[+-]?\\d+(\\.\\d+)?");

  private CsvRowWriter() {}

  /** {@code escaper} is applied to column names and to the formatted values, except numbers. */
  static long write(
      Writer out, ValueFormatter valueFormatter, Rows rows, UnaryOperator<String> escaper)
      throws IOException {
    CsvWriter csv = CsvWriter.builder().lineDelimiter(LineDelimiter.LF).build(out);
    String[] cells =
        rows.getFields().stream().map(f -> escaper.apply(f.name())).toArray(String[]::new);
    csv.writeRecord(cells);
    @Nullable Object[] values = new Object[cells.length];
    long rowCount = 0;
    for (; rows.next(values); rowCount++) {
      for (int column = 0; column < cells.length; column++) {
        String text = valueFormatter.formatValue(values[column]);
        cells[column] = values[column] instanceof Number ? text : escaper.apply(text);
      }
      csv.writeRecord(cells);
    }
    csv.flush();
    return rowCount;
  }

  /** Prefixes an apostrophe to text that a spreadsheet would evaluate as a formula. */
  static String escapeFormula(String text) {
    boolean isFormula =
        !text.isEmpty()
            && FORMULA_PREFIXES.indexOf(text.charAt(0)) >= 0
            && !NUMBER.matcher(text).matches();
    return isFormula ? "'" + text : text;
  }
}
