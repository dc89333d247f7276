package dev.longview.source.file;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.OptionProblem;
import dev.longview.schema.parse.DateOrder;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.MergeRule;
import dev.longview.schema.table.Rejection;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.RowSink;
import dev.longview.schema.table.TableDefinition;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** Reads a file as a load does, with the options set on this instance, and collects the results. */
final class TestFileReader implements RowSink {
  static final TableDefinition CLAIMS =
      TableDefinition.of(
          "claims",
          List.of(
              Column.required("id", ColumnType.STRING),
              Column.optional("day", ColumnType.DATE),
              new Column("amount", ColumnType.DECIMAL, 2, false, false, null),
              Column.optional("note", ColumnType.STRING)),
          List.of("id"),
          MergeRule.LAST_LOADED);

  static final TableDefinition ORDERS =
      TableDefinition.of(
          "orders",
          List.of(
              Column.required("order_no", ColumnType.STRING),
              Column.optional("quantity", ColumnType.LONG),
              new Column("price", ColumnType.DECIMAL, 3, false, false, null),
              Column.optional("paid_at", ColumnType.TIMESTAMP)),
          List.of("order_no"),
          MergeRule.LAST_LOADED);

  static final TableDefinition VISITS =
      TableDefinition.of(
          "visits",
          List.of(
              Column.required("visit_no", ColumnType.LONG),
              new Column("diagnosis", ColumnType.STRING, 0, false, true, null)),
          List.of("visit_no"),
          MergeRule.LAST_LOADED);

  final List<Map<String, Object>> rows = new ArrayList<>();
  final List<String> tables = new ArrayList<>();
  final List<List<String>> absentColumns = new ArrayList<>();
  final List<Rejection> rejections = new ArrayList<>();
  FileReport report;
  int openCount;

  private final Map<String, String> renames = new HashMap<>();
  private final Set<String> staticTables = new HashSet<>();
  private String table;
  private ZoneId zone;
  private DateOrder dateOrder;
  private Charset encoding;
  private List<String> columns = List.of();
  private boolean plainQuotes;

  TestFileReader table(String name) {
    table = name;
    return this;
  }

  TestFileReader zone(String id) {
    zone = ZoneId.of(id);
    return this;
  }

  TestFileReader dateOrder(DateOrder explicitOrder) {
    dateOrder = explicitOrder;
    return this;
  }

  TestFileReader encoding(Charset explicitEncoding) {
    encoding = explicitEncoding;
    return this;
  }

  TestFileReader columns(String... names) {
    columns = List.of(names);
    return this;
  }

  TestFileReader renameColumn(String from, String to) {
    renames.put(from, to);
    return this;
  }

  TestFileReader plainQuotes() {
    plainQuotes = true;
    return this;
  }

  TestFileReader staticSchema(String name) {
    staticTables.add(name);
    return this;
  }

  TestFileReader readFile(String name, String text) {
    return readFile(name, text.getBytes(UTF_8));
  }

  TestFileReader readFile(String name, byte[] bytes) {
    return readFile(
        new InputFile(
            name,
            bytes.length,
            Instant.EPOCH,
            () -> {
              openCount++;
              return new ByteArrayInputStream(bytes);
            },
            null,
            false));
  }

  TestFileReader readFile(InputFile file) {
    RowFileReader reader =
        new RowFileReader(
            Stream.concat(BuiltInTables.ALL.stream(), Stream.of(CLAIMS, ORDERS, VISITS)).toList(),
            staticTables,
            ZoneOffset.ofHours(-6),
            new ReadOptions(table, zone, dateOrder, encoding, columns, renames, plainQuotes),
            Path.of("target", "scratch"));
    try {
      report = reader.read(file, this, fraction -> {});
    } catch (DateOrderMismatchException e) {
      Stream.of(rows, tables, absentColumns, rejections).forEach(List::clear);
      report = reader.read(file, this, fraction -> {});
    }
    return this;
  }

  /** Returns each row's value of {@code column}, as a string. */
  List<String> getColumnValues(String column) {
    return rows.stream().map(row -> String.valueOf(row.get(column))).toList();
  }

  /** Returns each row as its table and its values of {@code columnNames}, separated by spaces. */
  List<String> formatRows(String... columnNames) {
    return IntStream.range(0, rows.size())
        .mapToObj(index ->
            Stream.of(columnNames)
                .map(name -> String.valueOf(rows.get(index).get(name)))
                .collect(Collectors.joining(" ", tables.get(index) + " ", "")))
        .toList();
  }

  /** Returns the message that the user who loads the file sees, and fails if it is not refused. */
  String readRefusal(String name, String text) {
    return readRefusal(name, text.getBytes(UTF_8));
  }

  String readRefusal(String name, byte[] bytes) {
    InvalidInputException refusal =
        assertThrows(InvalidInputException.class, () -> readFile(name, bytes));
    assertFlagHasOptionProblem(refusal);
    return refusal instanceof RefusedFileException quoting
        ? quoting.formatFullMessage()
        : refusal.getMessage();
  }

  /**
   * The page has no flags, so it needs an {@link OptionProblem} in place of a remedy that names
   * one. The stored reason of a rejected row is exempt.
   */
  private static void assertFlagHasOptionProblem(InvalidInputException refusal) {
    String message = refusal.getMessage();
    if (message.matches("(?s).* --[a-z].*") && !message.contains("rows are bad")) {
      OptionProblem problem =
          refusal.findOptionProblem().orElseThrow(() -> new AssertionError(message));
      assertThat(problem.reason()).doesNotContain(" --");
      assertThat(message)
          .contains("--" + problem.option().name().toLowerCase(Locale.ROOT).replace('_', '-'));
    }
  }

  @Override
  public void accept(Row row) {
    rows.add(row.complete().toMap());
    tables.add(row.getTable().name());
    absentColumns.add(
        IntStream.range(0, row.size())
            .filter(row::isAbsent)
            .mapToObj(column -> row.getTable().columns().get(column).name())
            .toList());
  }

  @Override
  public void reject(Rejection rejection) {
    rejections.add(rejection);
  }

  static byte[] gzip(byte[] content) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(bytes)) {
      out.write(content);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  /**
   * Creates a zip archive. {@code entries} alternates between an entry's name and its content, a
   * string or a byte array.
   */
  static byte[] zip(Object... entries) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ZipOutputStream out = new ZipOutputStream(bytes)) {
      for (int index = 0; index < entries.length; index += 2) {
        ZipEntry entry = new ZipEntry((String) entries[index]);
        entry.setTime(Instant.parse("2026-12-01T00:00:00Z").toEpochMilli());
        out.putNextEntry(entry);
        out.write(
            entries[index + 1] instanceof String s
                ? s.getBytes(UTF_8)
                : (byte[]) entries[index + 1]);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }
}
