package dev.longview.service.ingest.file;

import dev.longview.common.errors.InvalidInputException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Parses the repeatable read options, so that the command line and HTTP give them one meaning. */
public final class ReadOptionsParser {
  private static final Pattern COMMA = Pattern.compile(",");

  private ReadOptionsParser() {}

  /** Splits each of {@code values} at commas, and concatenates the column names. */
  public static List<String> parseColumns(List<String> values) {
    return values.stream().flatMap(COMMA::splitAsStream).toList();
  }

  /**
   * Parses {@code NAME=COLUMN} values. Of several values with one NAME, the last applies.
   *
   * @throws InvalidInputException if a value has no {@code =}
   */
  public static Map<String, String> parseRenames(List<String> values) {
    Map<String, String> renames = new HashMap<>();
    for (String value : values) {
      // A file's column name may contain "=", and a table's may not.
      int separatorIndex = value.lastIndexOf('=');
      if (separatorIndex < 0) {
        throw new InvalidInputException("--map must be NAME=COLUMN, not \"%s\".".formatted(value));
      }
      renames.put(value.substring(0, separatorIndex), value.substring(separatorIndex + 1));
    }
    return renames;
  }
}
