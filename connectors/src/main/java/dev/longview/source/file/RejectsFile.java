package dev.longview.source.file;

import java.util.List;
import java.util.regex.Pattern;

/**
 * The file format in which rejected rows are listed, and reloaded after correction: these metadata
 * columns plus the columns of the rows' tables. An empty cell means that the column is absent from
 * the row.
 */
public final class RejectsFile {
  public static final String TABLE = "_table";
  public static final String SOURCE = "_source";
  public static final String LINE = "_line";
  public static final String REASON = "_reason";
  public static final String LOAD = "_load";

  /**
   * The time zone of the row's source file. Set when a timestamp could not be written with its
   * offset.
   */
  public static final String ZONE = "_zone";

  public static final String RAW = "_raw";

  static final List<String> METADATA_COLUMNS =
      List.of(TABLE, SOURCE, LINE, REASON, LOAD, ZONE, RAW);

  /** Matches the start of text that was escaped against CSV formula injection. */
  public static final Pattern ESCAPED_FORMULA = Pattern.compile("^'+[=+\\-@\\t\\r]");

  private RejectsFile() {}

  /** Removes the apostrophe that CSV output prepends to prevent formula injection. */
  static String unescapeFormula(String text) {
    return ESCAPED_FORMULA.matcher(text).lookingAt() ? text.substring(1) : text;
  }
}
