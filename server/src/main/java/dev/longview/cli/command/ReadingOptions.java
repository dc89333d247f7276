package dev.longview.cli.command;

import dev.longview.config.Settings;
import dev.longview.schema.parse.DateOrder;
import dev.longview.service.ingest.file.ReadOptionsParser;
import dev.longview.source.file.ReadOptions;
import java.nio.charset.Charset;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The options that control how files are parsed. Use it as a {@code @Mixin}. */
final class ReadingOptions {
  @Option(
      names = "--table",
      paramLabel = "TABLE",
      description = "The rows' table. Default: by the columns, EventType or the file's name.")
  private @Nullable String table;

  @Option(
      names = "--zone",
      paramLabel = "ZONE",
      converter = ZoneConverter.class,
      description =
          "The zone of times with no offset, such as UTC or -06:00. A Tracking Extract needs it."
              + " Default: the configured zone.")
  private @Nullable ZoneId zone;

  @Option(
      names = "--date-order",
      paramLabel = "dmy|mdy",
      description = "Day first or month first. Default: as the file's values show.")
  private @Nullable DateOrder dateOrder;

  @Option(
      names = "--encoding",
      paramLabel = "NAME",
      converter = EncodingConverter.class,
      description = "The encoding of files with no byte-order mark. Default: UTF-8.")
  private @Nullable Charset encoding;

  @Option(
      names = "--columns",
      paramLabel = "NAME[,NAME...]",
      description = "The columns of files with no header, in order; - skips one.")
  private List<String> columns = new ArrayList<>();

  @Option(
      names = "--map",
      paramLabel = "NAME=COLUMN",
      description =
          "Load the file's column NAME as COLUMN, or with VALUE=TABLE the rows whose EventType is"
              + " VALUE into TABLE; - skips them. Repeat it for each.")
  private List<String> renames = new ArrayList<>();

  @Option(
      names = "--no-quotes",
      description = "Treat quotes as literal text, for files without quoted fields.")
  private boolean plainQuotes;

  ReadOptions toOptions() {
    return new ReadOptions(
        table,
        zone,
        dateOrder,
        encoding,
        ReadOptionsParser.parseColumns(columns),
        ReadOptionsParser.parseRenames(renames),
        plainQuotes);
  }

  static final class ZoneConverter implements ITypeConverter<ZoneId> {
    @Override
    public ZoneId convert(String name) {
      try {
        return Settings.parseZone(name);
      } catch (DateTimeException e) {
        throw new TypeConversionException("use a zone such as UTC, -06:00 or Europe/Paris");
      }
    }
  }

  static final class EncodingConverter implements ITypeConverter<Charset> {
    @Override
    public Charset convert(String name) {
      try {
        return Charset.forName(name);
      } catch (IllegalArgumentException e) {
        throw new TypeConversionException("use an encoding such as windows-1252 or UTF-16LE");
      }
    }
  }
}
