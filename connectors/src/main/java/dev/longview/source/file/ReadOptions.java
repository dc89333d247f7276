package dev.longview.source.file;

import dev.longview.schema.parse.DateOrder;
import java.nio.charset.Charset;
import java.time.ZoneId;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The user's explicit options for reading files. An option that is null or empty is detected from
 * each file.
 *
 * @param columns the column names of files that have no header
 * @param renames maps a file's column name to a table's column name, or an EventType value to an
 *     event table's name, or either to {@link #IGNORE}
 * @param plainQuotes whether quotes are treated as literal characters
 */
public record ReadOptions(
    @Nullable String table,
    @Nullable ZoneId zone,
    @Nullable DateOrder dateOrder,
    @Nullable Charset encoding,
    List<String> columns,
    Map<String, String> renames,
    boolean plainQuotes) {

  /** A placeholder column name: the column is not loaded. */
  public static final String IGNORE = "-";

  public static final ReadOptions NONE =
      new ReadOptions(null, null, null, null, List.of(), Map.of(), false);

  public ReadOptions {
    columns = List.copyOf(columns);
    renames = Collections.unmodifiableMap(new TreeMap<>(renames));
  }

  /** Returns these options, with each unset option taken from {@code defaults}. */
  public ReadOptions withDefaults(ReadOptions defaults) {
    return new ReadOptions(
        table != null ? table : defaults.table,
        zone != null ? zone : defaults.zone,
        dateOrder != null ? dateOrder : defaults.dateOrder,
        encoding != null ? encoding : defaults.encoding,
        columns.isEmpty() ? defaults.columns : columns,
        renames.isEmpty() ? defaults.renames : renames,
        plainQuotes || defaults.plainQuotes);
  }
}
