package dev.longview.service.erasure;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvRecord;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.streams.policy.SubjectNames;
import dev.longview.streams.policy.SubjectNames.Kind;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Reads a file of subject keys: one on each line, or a CSV file whose header names a column of
 * keys, email addresses or mobile numbers. A misread key would leave its subject unerased, so
 * ambiguous input is rejected, and no line but a header is skipped.
 */
public final class KeyList {
  private static final String DELIMITERS = ",;\t";
  private static final int HEADER_SEARCH_BYTES = 8192;
  private static final List<Kind> KINDS_BY_PREFERENCE =
      List.of(Kind.KEY, Kind.EMAIL_ADDRESS, Kind.MOBILE_NUMBER);
  private static final Pattern SECOND_COLUMN = Pattern.compile("[;\t\r\n]");
  private static final Pattern EMPTY_CELLS = Pattern.compile("(?<![;\t])[;\t]++$");
  private static final Pattern ROUNDED_NUMBER = Pattern.compile("\\d[.,]\\d+E\\+\\d+");
  private static final Pattern JOINED_HEADER =
      Pattern.compile("(?i)\uFEFF|((subscriber|contact)[ _]?key|email[ _]?address)$");
  private static final Pattern FORMULA_ESCAPE_PREFIX = Pattern.compile("^'(?=[=+@-])");

  private record IdentifierColumn(int index, Kind kind) {}

  private final String fileName;
  private final List<String> keys = new ArrayList<>();

  /** The columns of the latest header, in order of preference; empty before the first header. */
  private List<IdentifierColumn> columns = List.of();

  private int columnCount = 1;
  private long lineNumber;

  private KeyList(String fileName) {
    this.fileName = fileName;
  }

  /**
   * Returns the keys in {@code content}, which may be several lists joined together. It stops after
   * one more key than an erasure accepts.
   *
   * @throws InvalidInputException if a line has no single interpretation
   */
  public static List<String> read(String fileName, InputStream content) {
    KeyList list = new KeyList(fileName);
    BufferedInputStream input = new BufferedInputStream(content);
    try (CsvReader<CsvRecord> lines = createReader(detectDelimiter(input), input)) {
      for (CsvRecord line : lines) {
        list.addLine(line);
        if (list.keys.size() > Eraser.MAX_KEY_COUNT) {
          break;
        }
      }
    } catch (IOException | UncheckedIOException | CsvParseException e) {
      throw new InvalidInputException(
          "Can't read " + fileName + " as one key on each line. Nothing was erased.", e);
    }
    return list.keys;
  }

  /** Returns the delimiter of a header with several columns at the start, or else a comma. */
  private static char detectDelimiter(BufferedInputStream input) throws IOException {
    input.mark(HEADER_SEARCH_BYTES);
    byte[] start = input.readNBytes(HEADER_SEARCH_BYTES);
    input.reset();
    for (int index = 0; index < DELIMITERS.length(); index++) {
      char delimiter = DELIMITERS.charAt(index);
      try (CsvReader<CsvRecord> lines = createReader(delimiter, new ByteArrayInputStream(start))) {
        if (lines.stream()
            .findFirst()
            .map(KeyList::listCells)
            .filter(cells -> cells.size() > 1 && !findColumns(cells).isEmpty())
            .isPresent()) {
          return delimiter;
        }
      } catch (CsvParseException _) {
        // The quotes of the first line do not fit this delimiter.
      }
    }
    return ',';
  }

  private static CsvReader<CsvRecord> createReader(char delimiter, InputStream input) {
    return CsvReader.builder()
        .fieldSeparator(delimiter)
        .detectBomHeader(true)
        .extraFieldStrategy(FieldMismatchStrategy.IGNORE)
        .missingFieldStrategy(FieldMismatchStrategy.IGNORE)
        .ofCsvRecord(input);
  }

  /** Lists the stripped cells of {@code line}, without the blank ones at its end. */
  private static List<String> listCells(CsvRecord line) {
    List<String> cells = new ArrayList<>();
    line.getFields()
        .forEach(field ->
            cells.add(SubjectNames.stripWhiteSpace(EMPTY_CELLS.matcher(field).replaceFirst(""))));
    while (!cells.isEmpty() && cells.getLast().isEmpty()) {
      cells.removeLast();
    }
    return cells;
  }

  private static List<IdentifierColumn> findColumns(List<String> cells) {
    List<IdentifierColumn> found = new ArrayList<>();
    for (int index = 0; index < cells.size(); index++) {
      // A byte order mark before a quoted name, in a joined list, leaves the quotes in the cell.
      Optional<Kind> kind =
          SubjectNames.findKind(cells.get(index).replace("\"", ""))
              .filter(KINDS_BY_PREFERENCE::contains);
      if (kind.isPresent()) {
        found.add(new IdentifierColumn(index, kind.get()));
      }
    }
    found.sort(Comparator.comparingInt(column -> KINDS_BY_PREFERENCE.indexOf(column.kind())));
    return found;
  }

  private void addLine(CsvRecord line) {
    lineNumber = line.getStartingLineNumber();
    List<String> cells = listCells(line);
    if (cells.isEmpty()) {
      return;
    }
    // This precedes the test for a header, which would skip the value.
    if (lineNumber > 1
        && (columnCount == 1 || cells.size() > columnCount)
        && cells.stream().anyMatch(KeyList::isJoinedToHeader)) {
      throw createError("has a header joined to a value. End each list with a line break");
    }
    List<IdentifierColumn> headerColumns = findColumns(cells);
    if (isHeader(cells, headerColumns)) {
      columns = headerColumns;
      columnCount = cells.size();

    } else if (cells.size() > columnCount) {
      throw createSeveralValuesError();
    } else {
      keys.add(validateKey(selectKey(cells)));
    }
  }

  /**
   * A word such as {@code email} can also be a value in another column. After the first line, it
   * therefore starts a header only if it is where a key would be.
   */
  private boolean isHeader(List<String> cells, List<IdentifierColumn> headerColumns) {
    if (headerColumns.isEmpty()) {
      return false;
    }
    int keyIndex = columns.isEmpty() ? 0 : columns.getFirst().index();
    boolean namesKeyColumn = headerColumns.getFirst().kind() == Kind.KEY;
    if ((keys.isEmpty() && columns.isEmpty())
        || cells.size() == 1
        || (namesKeyColumn && cells.size() > columnCount)
        || headerColumns.stream().anyMatch(column -> column.index() == keyIndex)) {
      return true;
    }
    if (namesKeyColumn) {
      throw createError("may be a row, or a header with other columns. Give each list separately");
    }
    return false;
  }

  /**
   * Whether {@code cell} is the last value of a list, directly followed by the next list's header.
   */
  private static boolean isJoinedToHeader(String cell) {
    return JOINED_HEADER.matcher(cell).find() && SubjectNames.findKind(cell).isEmpty();
  }

  /** Returns the line's key, or its address if the key is blank. */
  private String selectKey(List<String> cells) {
    if (columnCount == 1) {
      return removeFormulaEscape(cells.getFirst());
    }
    for (IdentifierColumn column : columns) {
      if (column.index() < cells.size() && !cells.get(column.index()).isEmpty()) {
        String value = removeFormulaEscape(cells.get(column.index()));
        if (SubjectNames.normalize(column.kind(), value).isEmpty()) {
          throw createError(
              "has no valid address in column " + (column.index() + 1) + ". Correct it");
        }
        return value;
      }
    }
    throw createError("has no key, email address or mobile number. Add one, or remove the line");
  }

  private String validateKey(String key) {
    if (key.indexOf('\uFFFD') >= 0 || key.indexOf('\0') >= 0) {
      throw createError("is not UTF-8. Save the file as UTF-8");
    }
    if (SECOND_COLUMN.matcher(key).find()) {
      throw createSeveralValuesError();
    }
    if (ROUNDED_NUMBER.matcher(key).matches()) {
      throw createError("is a number that a spreadsheet has rounded. Export the keys as text");
    }
    return key;
  }

  private static String removeFormulaEscape(String cell) {
    return FORMULA_ESCAPE_PREFIX.matcher(cell).replaceFirst("");
  }

  private InvalidInputException createSeveralValuesError() {
    return createError(
        columnCount > 1
            ? "has more values than the header has columns. Quote the values that contain a delimiter"
            : "has more than one value. Keep only the column of keys, or add a header that names it SubscriberKey");
  }

  private InvalidInputException createError(String problem) {
    return new InvalidInputException(
        "Line %d of %s %s. Nothing was erased.".formatted(lineNumber, fileName, problem));
  }
}
