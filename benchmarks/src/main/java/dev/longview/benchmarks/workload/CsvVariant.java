package dev.longview.benchmarks.workload;

import static java.util.Objects.requireNonNull;

import dev.longview.config.Settings;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * The combinations of encoding and date format in which events are written as CSV. No generated
 * value needs quoting.
 */
public enum CsvVariant {
  UTF8_ISO(StandardCharsets.UTF_8, "", "uuuu-MM-dd'T'HH:mm:ss", "\n"),
  /** The format of Marketing Cloud's exports. */
  UTF16_AM_PM(StandardCharsets.UTF_16LE, "\uFEFF", "M/d/uuuu h:mm:ss a", "\r\n");

  private final Charset charset;
  private final String byteOrderMark;
  private final DateTimeFormatter dateFormatter;
  private final String lineSeparator;

  CsvVariant(Charset charset, String byteOrderMark, String datePattern, String lineSeparator) {
    this.charset = charset;
    this.byteOrderMark = byteOrderMark;
    this.dateFormatter =
        DateTimeFormatter.ofPattern(datePattern, Locale.US).withZone(Settings.DEFAULT_ZONE);
    this.lineSeparator = lineSeparator;
  }

  public String getLabel() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** A directory with one file for each table. */
  public record Extract(Path directory, List<TableDefinition> tables, long rowCount) {
    public Path resolveFile(TableDefinition table) {
      return directory.resolve(table.name() + ".csv");
    }
  }

  public Extract writeExtract(Events events, List<TableDefinition> tables, Path directory)
      throws IOException {
    Extract emptyExtract = new Extract(directory, tables, 0);
    Map<String, Writer> writers = new HashMap<>();
    try {
      for (TableDefinition table : tables) {
        Writer writer = Files.newBufferedWriter(emptyExtract.resolveFile(table), charset);
        writers.put(table.name(), writer);
        List<String> names = table.listVisibleColumns().stream().map(Column::name).toList();
        writer.write(byteOrderMark + String.join(",", names) + lineSeparator);
      }
      long rowCount =
          events.forEach(row -> writeRow(row, requireNonNull(writers.get(row.getTable().name()))));
      return new Extract(directory, tables, rowCount);
    } finally {
      for (Writer writer : writers.values()) {
        writer.close();
      }
    }
  }

  private void writeRow(Row row, Writer writer) {
    StringBuilder line = new StringBuilder(256);
    for (int column = 0; column < row.size(); column++) {
      Object value = row.get(column);
      if (column > 0) {
        line.append(',');
      }
      if (value instanceof Instant instant) {
        dateFormatter.formatTo(instant, line);
      } else if (value != null) {
        line.append(value);
      }
    }
    try {
      writer.append(line.append(lineSeparator));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
