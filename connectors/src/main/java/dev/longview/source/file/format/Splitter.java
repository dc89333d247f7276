package dev.longview.source.file.format;

import de.siegmar.fastcsv.reader.CsvCallbackHandler;
import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import de.siegmar.fastcsv.reader.RecordType;
import dev.longview.common.errors.OptionProblem.Option;
import dev.longview.schema.parse.ValueKind;
import java.io.Closeable;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/**
 * Parses text with FastCSV into {@link CellPage}s, without allocating a string per cell. Leading
 * and trailing spaces of unquoted cells are trimmed.
 */
final class Splitter extends CsvCallbackHandler<CellPage> implements Closeable {
  // FastCSV requires a separator and a quote character. These two are Unicode noncharacters, which
  // valid text does not contain.
  static final char NO_SEPARATOR = '\uFFFE';
  private static final char NO_QUOTE = '\uFFFF';

  /**
   * The CSV syntax of a file.
   *
   * @param padded whether spaces are allowed between a separator and a quote
   */
  record Dialect(char separator, boolean quotingEnabled, boolean padded) {
    static final Dialect LINES = new Dialect(NO_SEPARATOR, false, false);
  }

  /** Opens the text at its start. */
  @FunctionalInterface
  interface ReaderFactory {
    Reader open() throws IOException;
  }

  private final ReaderFactory readerFactory;
  private final Dialect dialect;
  private volatile EndTrackingReader reader;
  private Iterator<CellPage> records;
  private boolean isolatesStrayQuotes;

  /** The number of lines before the start of {@code reader}. */
  private long skippedLineCount;

  private CellPage page = new CellPage();
  private @Nullable IOException failure;

  Splitter(ReaderFactory readerFactory, Dialect dialect) throws IOException {
    this.readerFactory = readerFactory;
    this.dialect = dialect;
    reader = new EndTrackingReader(readerFactory.open());
    records = createIterator(reader);
  }

  private Iterator<CellPage> createIterator(Reader text) {
    return CsvReader.builder()
        .fieldSeparator(dialect.separator())
        .quoteCharacter(dialect.quotingEnabled() ? '"' : NO_QUOTE)
        .trimWhitespacesAroundQuotes(dialect.padded())
        .allowUnclosedQuote(false)
        .extraFieldStrategy(FieldMismatchStrategy.IGNORE)
        .missingFieldStrategy(FieldMismatchStrategy.IGNORE)
        .maxBufferSize(4 * Records.MAX_FIELD_CHARACTERS)
        .build(this, text)
        .iterator();
  }

  /**
   * Clears {@code reusablePage} and fills it with the next non-blank records; it stays empty at the
   * end of input. A failure is thrown only after the records that precede it have been returned.
   */
  CellPage fillPage(CellPage reusablePage) throws IOException {
    page = reusablePage.clear();
    if (failure == null) {
      try {
        splitUntilFull();
      } catch (IOException e) {
        failure = e;
      }
    }
    if (failure != null && page.getRecordCount() == 0) {
      throw failure;
    }
    return page;
  }

  private void splitUntilFull() throws IOException {
    try {
      while (!page.isFull() && records.hasNext()) {
        if (!records.next().isCurrentRecordBlank()) {
          page.endRecord();
          page.endsWithinField = reader.hasEndedWithinField();
        }
      }
    } catch (UncheckedIOException e) {
      if (e.getCause() instanceof CharacterCodingException) {
        throw new MalformedFileException(
            Option.ENCODING.createProblem(
                "has bytes that are not text in its encoding, in the row at line "
                    + page.getCurrentLineNumber()
                    + "."),
            "Name the right one with --encoding, such as --encoding windows-1252.");
      }
      throw e.getCause();
    } catch (CsvParseException e) {
      if (isolatesStrayQuotes || !dialect.quotingEnabled() || !isQuoteError(e)) {
        throw translateException(e);
      }
      reopenAtCurrentRecord();
      splitUntilFull();
    }
  }

  /** FastCSV cannot continue after a malformed record, so a new parser starts at that record. */
  private void reopenAtCurrentRecord() throws IOException {
    isolatesStrayQuotes = true;
    skippedLineCount = page.getCurrentLineNumber() - 1;
    reader.close();
    reader =
        new EndTrackingReader(
            new StrayQuoteReader(readerFactory.open(), dialect, skippedLineCount));
    records = createIterator(reader);
  }

  private static boolean isQuoteError(CsvParseException e) {
    return e.getCause() == null && !String.valueOf(e.getMessage()).contains("buffer size");
  }

  private IOException translateException(CsvParseException e) {
    if (e.getCause() instanceof LimitExceededException limit) {
      return limit.toMalformedFileException(page.getCurrentLineNumber());
    }
    if (e.getCause() != null) {
      return new IOException(e.getCause());
    }
    if (!isQuoteError(e)) {
      return LimitExceededException.forField()
          .toMalformedFileException(page.getCurrentLineNumber());
    }
    return new MalformedFileException(
        Option.NO_QUOTES.createProblem(
            "has a quote that is not closed in the row at line "
                + page.getCurrentLineNumber()
                + "."),
        "If the file is cut off, fetch it again; if its quotes are plain text, pass --no-quotes.");
  }

  @Override
  protected void beginRecord(long lineNumber) {
    page.beginRecord(skippedLineCount + lineNumber);
  }

  @Override
  protected void addField(char[] buffer, int offset, int length, boolean quoted) {
    int start = offset;
    int end = offset + length;
    if (!quoted) {
      while (start < end && buffer[start] == ' ') {
        start++;
      }
      while (start < end && buffer[end - 1] == ' ') {
        end--;
      }
    }
    if (quoted && ValueKind.ofQuoted(buffer, start, end) != ValueKind.TEXT) {
      page.putCell(page.getCurrentCellCount(), ValueKind.QUOTED_TEXT, buffer, start, end);
    } else {
      page.appendCell(buffer, start, end);
    }
  }

  @Override
  protected void setComment(char[] buffer, int offset, int length) {}

  @Override
  protected void setEmpty() {}

  @Override
  protected RecordType getRecordType() {
    return RecordType.DATA;
  }

  @Override
  protected int getFieldCount() {
    return page.getCurrentCellCount();
  }

  @Override
  protected CellPage buildRecord() {
    return page;
  }

  @Override
  public void close() throws IOException {
    reader.close();
  }
}
