package dev.longview.schema.parse;

import dev.longview.common.bytes.ByteInput;
import dev.longview.schema.parse.FieldNames.Match;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.EventUnion;
import dev.longview.schema.table.InvalidRowException;
import java.nio.CharBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Parses producers' JSON records into rows of one table. Names are matched by {@link FieldNames}, a
 * missing field leaves its column absent, and unknown fields are ignored. Not thread-safe.
 */
public final class JsonRowParser {
  private static final int MAX_CACHED_NAMES = 4096;
  private static final int MAX_CACHED_NAME_LENGTH = 128;
  private static final Match NO_MATCH = new Match(-1, FieldNames.Precedence.ALIAS);

  private final FieldNames fieldNames;
  private final Map<String, Match> matchesByName = new HashMap<>();
  private final @Nullable Match[] matchesByColumn;
  private final CellParser cellParser;
  private final ParsedRecord result;
  private final JsonFields.Handler handler = this::setField;

  /** Creates a parser that writes each record to {@code result}. */
  public JsonRowParser(ParsedRecord result, CellParser cellParser) {
    this.result = result;
    this.cellParser = cellParser;
    fieldNames = new FieldNames(result.getRow().getTable());
    matchesByColumn = new Match[result.getRow().size()];
  }

  /**
   * Parses the remaining bytes of {@code json}, whose schema declares {@code types}.
   *
   * @throws InvalidRowException if they are not exactly one object
   */
  public void parseRecord(ByteInput json, JsonTypes types) {
    result.clear();
    Arrays.fill(matchesByColumn, null);
    int start = json.getPosition();
    result.setKind(
        JsonFields.read(json.getArray(), start, start + json.remaining(), types, handler));
  }

  private void setField(String name, ValueKind kind, char[] text, int start, int end) {
    Match match = findColumn(name);
    if (match.column() < 0 || !claimColumn(match)) {
      return;
    }
    int column = match.column();
    try {
      cellParser.parseInto(result.getRow(), column, kind, text, start, end);
    } catch (InvalidRowException e) {
      result.addError(
          column,
          kind == ValueKind.TEXT
              ? addSchemaHint(e, column, CharBuffer.wrap(text, start, end - start))
              : e);
    }
  }

  /** Returns whether {@code match} is better than every earlier field for its column. */
  private boolean claimColumn(Match match) {
    Match previous = matchesByColumn[match.column()];
    if (previous != null) {
      int comparison = match.precedence().compareTo(previous.precedence());
      if (comparison == 0) {
        result.addDuplicateFieldError(match.column());
      }
      if (comparison >= 0) {
        return false;
      }
      result.clearColumn(match.column());
    }
    matchesByColumn[match.column()] = match;
    if (match.column() == EventUnion.ACCOUNT_ID_INDEX) {
      result.getRow().setHasClientId(fieldNames.isClientId(match));
    }
    return true;
  }

  private InvalidRowException addSchemaHint(
      InvalidRowException error, int column, CharBuffer text) {
    if (result.getRow().getType(column) != ColumnType.TIMESTAMP
        || !text.chars().allMatch(Character::isDigit)) {
      return error;
    }
    return new InvalidRowException(
        result.getRow().getTable().columns().get(column).name()
            + " is a number whose unit and zone no schema declares; send the schema"
            + " (schemas.enable=true), or ISO 8601 text");
  }

  private Match findColumn(String name) {
    Match match = matchesByName.get(name);
    if (match == null) {
      match = Objects.requireNonNullElse(fieldNames.findColumn(name), NO_MATCH);
      if (matchesByName.size() < MAX_CACHED_NAMES && name.length() <= MAX_CACHED_NAME_LENGTH) {
        matchesByName.put(name, match);
      }
    }
    return match;
  }
}
