package dev.longview.service.query.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.InvalidQueryException;
import dev.longview.common.errors.InvalidQueryException.Position;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the position in a query's text that an error refers to. */
public final class ErrorPositions {
  /**
   * Matches the errors about an unknown name. DuckDB's own position is of no use for them, because
   * it refers to the statement that wraps the query.
   */
  private static final Pattern UNKNOWN_NAME =
      Pattern.compile(
          "(?:Referenced (?:column|table) \"|does not have a column named \"|Function with name |There is no table )"
              + "((?<=\")[^\"]+|\\w+)");

  private static final String LITERAL_OR_COMMENT = "'[^']*+'|--.*+|/\\*(?s:.*?)\\*/";

  private ErrorPositions() {}

  /** Returns {@code error} with the position of the unknown name that it reports, if it does. */
  public static InvalidInputException locateUnknownName(InvalidInputException error, String sql) {
    String message = String.valueOf(error.getMessage());
    Matcher name = UNKNOWN_NAME.matcher(message);
    if (error instanceof InvalidQueryException || !name.find()) {
      return error;
    }
    return Pattern.compile(
            "%s|(?<!\\w)(%s)(?!\\w)".formatted(LITERAL_OR_COMMENT, Pattern.quote(name.group(1))),
            Pattern.CASE_INSENSITIVE)
        .matcher(sql)
        .results()
        .filter(match -> match.group(1) != null)
        .findFirst()
        .<InvalidInputException>map(
            match -> new InvalidQueryException(message, Position.of(sql, match.start())))
        .orElse(error);
  }

  /** Converts the parser's {@code offset}, which counts UTF-8 bytes. */
  static Position convertOffset(String sql, int offset) {
    byte[] bytes = sql.getBytes(UTF_8);
    return Position.of(sql, new String(bytes, 0, Math.min(offset, bytes.length), UTF_8).length());
  }
}
