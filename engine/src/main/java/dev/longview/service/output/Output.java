package dev.longview.service.output;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.text.TerminalEscaper;
import dev.longview.readmodel.ItemRows;
import dev.longview.readmodel.Rows;
import dev.longview.readmodel.Snapshot;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.ResultSet;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.SequencedMap;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The destination of one result: a stream or a file in some {@link Format}, or a callback. Each
 * {@code write} returns the row count. A file is written under a temporary name and renamed
 * atomically when complete. Not thread-safe.
 */
public final class Output {
  /** Whether CSV output escapes text that a spreadsheet would evaluate as a formula. */
  public enum FormulaEscaping {
    ESCAPED,
    EXACT
  }

  /** Receives the rows of a result as Java values. */
  public interface RowConsumer {
    /**
     * Receives one row, on the thread that called the operation. An exception ends the operation,
     * and is thrown to its caller.
     *
     * @param row the values by column name, in column order; the consumer may keep it. A value is
     *     null, a {@code String}, a {@code Number}, a {@code Boolean}, a {@code LocalDate}, a
     *     {@code LocalDateTime}, an {@code Instant}, or a {@code List} or {@code Map} of values.
     *     Any other SQL type arrives as text.
     */
    void accept(SequencedMap<String, @Nullable Object> row);
  }

  private sealed interface Destination {}

  private record Formatted(
      Format format, ByteDestination bytes, FormulaEscaping formulaEscaping, boolean mayBeTerminal)
      implements Destination {}

  private record Callback(RowConsumer consumer) implements Destination {}

  private final Destination destination;
  private final ValueFormatter valueFormatter;
  private OptionalLong rowLimit = OptionalLong.empty();
  private boolean truncated;
  private long escapedValueCount;
  private boolean zipArchive;

  private Output(Destination destination, ZoneId zone) {
    this.destination = destination;
    valueFormatter = new ValueFormatter(zone);
  }

  /**
   * Creates an output to {@code stream}, which is not closed.
   *
   * @param mayBeTerminal whether CSV must escape control characters, as other formats always do
   */
  public static Output to(
      OutputStream stream,
      Format format,
      ZoneId zone,
      FormulaEscaping formulaEscaping,
      boolean mayBeTerminal) {
    if (format == Format.PARQUET) {
      throw new InvalidInputException("Parquet goes to a file. Add --out FILE.parquet.");
    }
    return new Output(
        new Formatted(format, new ByteDestination(stream), formulaEscaping, mayBeTerminal), zone);
  }

  /** Creates an output to {@code file}, whose directory must exist. */
  public static Output to(Path file, Format format, ZoneId zone, FormulaEscaping formulaEscaping) {
    return new Output(
        new Formatted(format, new ByteDestination(file), formulaEscaping, false), zone);
  }

  /** Creates an output that passes each row to {@code consumer}, without formatting or escaping. */
  public static Output to(RowConsumer consumer) {
    return new Output(new Callback(consumer), ZoneOffset.UTC);
  }

  /** Returns the format, or null if the rows go to a {@link RowConsumer}. */
  public @Nullable Format getFormat() {
    return destination instanceof Formatted formatted ? formatted.format() : null;
  }

  /**
   * Whether the output is a table on a stream, in which case a command may print free-form text
   * instead of rows.
   */
  public boolean isHumanReadable() {
    return getFormat() == Format.TABLE && !getByteDestination().isFile();
  }

  public ValueFormatter getValueFormatter() {
    return valueFormatter;
  }

  /** Makes each later write stop after {@code maxRowCount} rows. */
  public void setRowLimit(long maxRowCount) {
    if (maxRowCount < 1) {
      throw new InvalidInputException("The row limit must be 1 or more, not " + maxRowCount + ".");
    }
    rowLimit = OptionalLong.of(maxRowCount);
  }

  public OptionalLong getRowLimit() {
    return rowLimit;
  }

  /** Whether the row limit left out a row of the last write. */
  public boolean isTruncated() {
    return truncated;
  }

  /** Runs a query and writes its result. For Parquet this is the fastest way by far. */
  public long write(Snapshot snapshot, String sql, Object... parameters) {
    return acceptsParquetFile()
        ? getByteDestination()
            .writeParquet(target -> snapshot.writeParquet(sql, target, parameters))
        : snapshot.query(sql, result -> write(result), parameters);
  }

  public long write(ResultSet result) {
    try (PrefetchingRows rows = new PrefetchingRows(Rows.of(result))) {
      return write(rows);
    }
  }

  public long write(Rows rows) {
    return write(rows, UnaryOperator.identity());
  }

  /** Applies the row limit and then {@code transform}, so that it sees only the written rows. */
  public long write(Rows allRows, UnaryOperator<Rows> transform) {
    truncated = false;
    Rows rows =
        transform.apply(
            rowLimit.isEmpty()
                ? allRows
                : new LimitedRows(allRows, rowLimit.getAsLong(), () -> truncated = true));
    return switch (destination) {
      case Callback(RowConsumer consumer) -> passToConsumer(rows, consumer);
      case Formatted formatted -> writeFormatted(rows, formatted);
    };
  }

  /** Whether a complete result in a Parquet file can be the output, without being read. */
  public boolean acceptsParquetFile() {
    return getFormat() == Format.PARQUET && rowLimit.isEmpty();
  }

  /** Moves {@code source} to the output path. Requires {@link #acceptsParquetFile}. */
  public void moveParquetFile(Path source) {
    getByteDestination()
        .writeParquet(target -> {
          Files.move(source, target, StandardCopyOption.REPLACE_EXISTING);
          return 1;
        });
  }

  /** Writes a record or a map: as one JSON object with snake_case names, else as one row. */
  public void writeObject(Object object) {
    if (getFormat() == Format.JSON) {
      getByteDestination()
          .writeCharacters(out -> {
            JsonRowWriter.writeObject(out, valueFormatter, object);
            return 1;
          });
      return;
    }
    Map<?, ?> fields = valueFormatter.getMapper().convertValue(object, LinkedHashMap.class);
    ItemRows<Object> row = Rows.from(List.of(object));
    fields.forEach((name, value) -> row.addColumn(name.toString(), _ -> value));
    write(row);
  }

  /**
   * Writes the tables that {@code tables} supplies: in JSON as one object, and in CSV as a zip
   * archive.
   *
   * @throws InvalidInputException for any other format, or with a row limit, before {@code tables}
   *     is called
   */
  public long writeTables(Consumer<TableSink> tables) {
    if (!(destination instanceof Formatted formatted)
        || (formatted.format() != Format.JSON && formatted.format() != Format.CSV)
        || rowLimit.isPresent()) {
      throw new InvalidInputException(
          "This result has several tables, so it needs the format json or csv, and no row limit.");
    }
    zipArchive = formatted.format() == Format.CSV;
    return zipArchive
        ? formatted
            .bytes()
            .writeBytes(out ->
                TableArchive.writeZip(out, valueFormatter, createCsvEscaper(formatted), tables))
        : formatted
            .bytes()
            .writeCharacters(out -> TableArchive.writeJson(out, valueFormatter, tables));
  }

  /** Whether {@link #writeTables} has written a zip archive. */
  public boolean isZipArchive() {
    return zipArchive;
  }

  /** Writes {@code document} verbatim to the stream or the file, regardless of the format. */
  public void writeText(String document) {
    getByteDestination()
        .writeCharacters(out -> {
          out.write(document);
          return 1;
        });
  }

  private ByteDestination getByteDestination() {
    return switch (destination) {
      case Formatted formatted -> formatted.bytes();
      case Callback _ -> throw new IllegalStateException("A RowConsumer accepts only rows.");
    };
  }

  private long writeFormatted(Rows rows, Formatted formatted) {
    ByteDestination bytes = formatted.bytes();
    return switch (formatted.format()) {
      case TABLE ->
          bytes.writeCharacters(out -> new TableWriter(out, valueFormatter, rows).write());
      case CSV ->
          bytes.writeCharacters(
              out -> CsvRowWriter.write(out, valueFormatter, rows, createCsvEscaper(formatted)));
      case JSON -> bytes.writeCharacters(out -> JsonRowWriter.write(out, valueFormatter, rows));
      case PARQUET -> bytes.writeParquet(target -> ParquetRows.write(target, valueFormatter, rows));
    };
  }

  /** Returns how many values CSV output has changed, because they look like formulas. */
  public long getEscapedValueCount() {
    return escapedValueCount;
  }

  private String escapeFormula(String text) {
    String escaped = CsvRowWriter.escapeFormula(text);
    escapedValueCount += escaped.length() == text.length() ? 0 : 1;
    return escaped;
  }

  private UnaryOperator<String> createCsvEscaper(Formatted formatted) {
    UnaryOperator<String> escaper =
        formatted.formulaEscaping() == FormulaEscaping.EXACT
            ? UnaryOperator.identity()
            : this::escapeFormula;
    return formatted.mayBeTerminal()
        ? text -> TerminalEscaper.escapeLines(escaper.apply(text))
        : escaper;
  }

  private static long passToConsumer(Rows rows, RowConsumer consumer) {
    List<Rows.Field> fields = rows.getFields();
    @Nullable Object[] values = new Object[fields.size()];
    long rowCount = 0;
    for (; rows.next(values); rowCount++) {
      SequencedMap<String, @Nullable Object> row = LinkedHashMap.newLinkedHashMap(values.length);
      for (int column = 0; column < values.length; column++) {
        row.put(fields.get(column).name(), values[column]);
      }
      consumer.accept(row);
    }
    return rowCount;
  }
}
