package dev.longview.service.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.json.Json;
import java.io.BufferedOutputStream;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** Writes several tables as one document, and returns their total row count. */
final class TableArchive {
  private long rowCount;
  private String separator = "";

  private TableArchive() {}

  /** Writes one JSON object, with an array of rows under each table's name. */
  static long writeJson(Writer out, ValueFormatter formatter, Consumer<TableSink> tables)
      throws IOException {
    TableArchive archive = new TableArchive();
    out.write("{\n");
    tables.accept((name, rows) ->
        archive.appendTable(() -> {
          out.write(archive.separator + Json.write(name) + ": ");
          archive.separator = ",";
          return JsonRowWriter.write(out, formatter, rows);
        }));
    out.write("}\n");
    return archive.rowCount;
  }

  /** Writes a zip archive with one CSV file for each table. It leaves {@code stream} open. */
  static long writeZip(
      OutputStream stream,
      ValueFormatter formatter,
      UnaryOperator<String> escaper,
      Consumer<TableSink> tables)
      throws IOException {
    TableArchive archive = new TableArchive();
    ZipOutputStream zip = new ZipOutputStream(new BufferedOutputStream(stream));
    Writer out = new BufferedWriter(new OutputStreamWriter(zip, UTF_8));
    tables.accept((name, rows) ->
        archive.appendTable(() -> {
          zip.putNextEntry(new ZipEntry(name + ".csv"));
          long tableRowCount = CsvRowWriter.write(out, formatter, rows, escaper);
          out.flush();
          return tableRowCount;
        }));
    // Only a complete archive gets a central directory.
    zip.finish();
    zip.flush();
    return archive.rowCount;
  }

  private interface TableContent {
    long writeRows() throws IOException;
  }

  private long appendTable(TableContent content) {
    try {
      long tableRowCount = content.writeRows();
      rowCount += tableRowCount;
      return tableRowCount;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
