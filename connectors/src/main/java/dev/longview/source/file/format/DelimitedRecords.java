package dev.longview.source.file.format;

import de.siegmar.fastcsv.writer.CsvWriter;
import dev.longview.source.file.format.Splitter.Dialect;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToIntFunction;

/**
 * Reads CSV and other delimited text. Lines above the header and repetitions of the header are
 * skipped.
 */
public final class DelimitedRecords implements Records {
  private static final char[] SEPARATORS = {',', ';', '\t', '|'};
  private static final Map<Character, String> SEPARATOR_NAMES =
      Map.of(',', "comma", ';', "semicolon", '\t', "tab", '|', "pipe");

  /**
   * The header search stops at this score: a later line with a higher score is a second header, and
   * the rows before it must not be skipped.
   */
  static final int SUFFICIENT_HEADER_SCORE = 4;

  private final ReadAheadReader lines;
  private final Cells cells;
  private final List<String> names;
  private final char[] lastColumnName;
  private final char separator;
  private final String format;
  private final TruncationDetector truncationDetector = new TruncationDetector();

  /** The number of columns up to the last named one. Spreadsheets append unnamed columns. */
  private final int namedColumnCount;

  private DelimitedRecords(
      TextSource textSource, Dialect dialect, List<String> names, ReadAheadReader lines) {
    this.lines = lines;
    this.names = names;
    cells = lines.getCells();
    separator = dialect.separator();
    format = SEPARATOR_NAMES.get(separator) + "-separated " + textSource.getCharset();
    int columnCount = names.size();
    while (columnCount > 1 && names.get(columnCount - 1).isEmpty()) {
      columnCount--;
    }
    namedColumnCount = columnCount;
    lastColumnName = names.get(namedColumnCount - 1).toCharArray();
  }

  /**
   * Detects the header line and the separator together, as the combination that {@code
   * headerScorer} scores highest.
   *
   * @return empty if no combination scores above zero
   */
  public static Optional<Records> openWithHeader(
      TextSource textSource, boolean quotingEnabled, ToIntFunction<List<String>> headerScorer)
      throws IOException {
    List<String> lines = textSource.getFirstLines();
    int bestScore = 0;
    int headerLineIndex = 0;
    char separator = ',';
    for (int lineIndex = 0;
        lineIndex < lines.size() && bestScore < SUFFICIENT_HEADER_SCORE;
        lineIndex++) {
      for (char candidate : SEPARATORS) {
        int score =
            headerScorer.applyAsInt(splitLine(lines.get(lineIndex), candidate, quotingEnabled));
        if (score > bestScore) {
          bestScore = score;
          headerLineIndex = lineIndex;
          separator = candidate;
        }
      }
    }
    if (bestScore == 0) {
      return Optional.empty();
    }
    checkNoRowsAbove(lines.subList(0, headerLineIndex + 1), separator, quotingEnabled);
    Dialect dialect = detectDialect(lines.get(headerLineIndex), separator, quotingEnabled);
    int titleLineCount = headerLineIndex;
    ReadAheadReader reader =
        new ReadAheadReader(
            new Splitter(() -> new LineBlankingReader(textSource.open(), titleLineCount), dialect));
    try {
      if (!reader.next()) {
        throw new MalformedFileException("changed while it was being read.");
      }
      return Optional.of(
          new DelimitedRecords(textSource, dialect, reader.getCells().toList(), reader));
    } catch (IOException e) {
      reader.close();
      throw e;
    }
  }

  /**
   * Opens a file that has no header. The separator is the one that splits the most lines into
   * {@code names.size()} cells.
   */
  public static Records openWithColumnNames(
      TextSource textSource, boolean quotingEnabled, List<String> names) throws IOException {
    List<String> lines = textSource.getFirstLines();
    char separator = ',';
    long maxMatchCount = 0;
    for (char candidate : SEPARATORS) {
      long matchCount =
          lines.stream()
              .filter(l -> splitLine(l, candidate, quotingEnabled).size() == names.size())
              .count();
      if (matchCount > maxMatchCount) {
        maxMatchCount = matchCount;
        separator = candidate;
      }
    }
    Dialect dialect = detectDialect(lines.getFirst(), separator, quotingEnabled);
    return new DelimitedRecords(
        textSource, dialect, names, new ReadAheadReader(new Splitter(textSource::open, dialect)));
  }

  /**
   * Throws if a line above the header looks like a data row, not a title: it has as many cells as
   * the header, and most start with a digit.
   */
  private static void checkNoRowsAbove(
      List<String> linesThroughHeader, char separator, boolean quotingEnabled)
      throws MalformedFileException {
    int columnCount = splitLine(linesThroughHeader.getLast(), separator, quotingEnabled).size();
    for (int lineNumber = 1; lineNumber < linesThroughHeader.size(); lineNumber++) {
      List<String> cells =
          splitLine(linesThroughHeader.get(lineNumber - 1), separator, quotingEnabled);
      if (cells.size() == columnCount && isDataRow(cells, columnCount)) {
        throw new MalformedFileException(
            "has a row at line %d, above its header at line %d. Move the header to the top."
                .formatted(lineNumber, linesThroughHeader.size()));
      }
    }
  }

  static boolean isDataRow(List<String> cells, int columnCount) {
    return columnCount > 2
        && 2 * cells.stream().filter(cell -> cell.matches("\\d.*")).count() > columnCount;
  }

  private static Dialect detectDialect(String line, char separator, boolean quotingEnabled) {
    return new Dialect(
        separator, quotingEnabled, separator != '\t' && line.contains(separator + " "));
  }

  private static List<String> splitLine(String line, char separator, boolean quotingEnabled) {
    try (Splitter splitter =
        new Splitter(
            () -> new StringReader(line), detectDialect(line, separator, quotingEnabled))) {
      CellPage page = splitter.fillPage(new CellPage());
      if (page.getRecordCount() == 0) {
        return List.of();
      }
      Cells cells = new Cells().moveToRecord(page, 0);
      return hasStrayQuote(cells) ? List.of() : cells.toList();
    } catch (IOException wrongSeparator) {
      return List.of();
    }
  }

  @Override
  public List<String> getColumnNames() {
    return names;
  }

  @Override
  public boolean next() throws IOException {
    do {
      if (!lines.next()) {
        return false;
      }
    } while (cells.contentEquals(namedColumnCount - 1, lastColumnName) && isRepeatedHeader());
    int cellCount = cells.getCellCount();
    if (hasStrayQuote(cells)) {
      cells.setParseError(
          "the row has a quote that is not closed, or has text after it; double each quote within a"
              + " quoted value, or pass --no-quotes if the file quotes no value");
    } else if (cellCount > names.size()
        || (cellCount > namedColumnCount
            && cells.getEndOffset(cellCount - 1) > cells.getEndOffset(namedColumnCount - 1))) {
      cells.setParseError(formatFieldCountError("; a value that holds the separator needs quotes"));
    } else if (cellCount < namedColumnCount) {
      cells.setParseError(
          formatFieldCountError("; it may be cut off, or hold a line break without quotes"));
    } else if (!cells.isUnterminated()) {
      truncationDetector.addSample(cells, namedColumnCount - 1);
    } else if (cellCount == namedColumnCount
        && truncationDetector.isTruncated(cells.get(namedColumnCount - 1))) {
      cells.setParseError(
          "the file ends without a line break in a value that appears to be cut off; fetch the file"
              + " again, or add a line break if the row is complete");
    }
    return true;
  }

  private static boolean hasStrayQuote(Cells cells) {
    return cells.getCellCount() == 1
        && cells.getEndOffset(0) > cells.getStartOffset(0)
        && cells.getBuffer()[cells.getStartOffset(0)] == StrayQuoteReader.MARKER;
  }

  @Override
  public boolean isReportFormat() {
    return true;
  }

  /** Concatenated files repeat the header, each time possibly with a byte-order mark. */
  private boolean isRepeatedHeader() {
    return cells.toList().stream().map(cell -> cell.replace("\uFEFF", "")).toList().equals(names);
  }

  private String formatFieldCountError(String hint) {
    return "the row has "
        + cells.getCellCount()
        + " fields for "
        + namedColumnCount
        + " columns"
        + hint;
  }

  @Override
  public Cells getCells() {
    return cells;
  }

  @Override
  public String getRawRecord() {
    if (hasStrayQuote(cells)) {
      return cells.get(0).substring(1);
    }
    StringWriter line = new StringWriter();
    CsvWriter.builder()
        .fieldSeparator(separator)
        .bufferSize(0)
        .build(line)
        .writeRecord(cells.toList());
    return line.toString().substring(0, line.getBuffer().length() - "\r\n".length());
  }

  @Override
  public String getFormatName() {
    return format;
  }

  @Override
  public void close() throws IOException {
    lines.close();
  }
}
