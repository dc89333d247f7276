package dev.longview.schema.parse;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.exc.MismatchedInputException;
import dev.longview.common.json.Json;
import dev.longview.schema.table.InvalidRowException;
import java.io.IOException;
import java.util.Arrays;
import java.util.Set;

/**
 * Splits one JSON record, from a file or a producer, into the fields of its row. It removes
 * {@linkplain JsonEnvelope envelopes} and Avro's union wrappers, and converts {@linkplain
 * LogicalType logical types}.
 *
 * <p>Both {@code read} methods throw {@link InvalidRowException} if the input is not exactly one
 * object, or exceeds {@link #MAX_LENGTH} or {@link #MAX_DEPTH}.
 */
public final class JsonFields {
  static final int MAX_LENGTH = 1 << 20;
  public static final int MAX_DEPTH = 32;

  private static final char[] EMPTY_TEXT = {};
  private static final char[] UNAVAILABLE_VALUE = Debezium.UNAVAILABLE_VALUE.toCharArray();

  /** The fewest digits of an integer that {@link CellParser} reads as epoch milliseconds. */
  private static final int MIN_EPOCH_MILLIS_DIGITS = 12;

  private static final Set<String> UNION_BRANCHES =
      Set.of("string", "int", "long", "float", "double", "boolean");
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .streamReadConstraints(StreamReadConstraints.builder().maxNestingDepth(MAX_DEPTH).build())
          .build();

  /** Receives each field. {@code text} is valid only during the call. */
  @FunctionalInterface
  public interface Handler {
    void handleField(String name, ValueKind kind, char[] text, int start, int end);
  }

  private interface ParserFactory {
    JsonParser createParser() throws IOException;
  }

  /** A holder class, so that reading flat objects does not load Jackson's data binding. */
  private static final class Trees {
    static final ObjectReader READER =
        Json.MAPPER
            .reader()
            .with(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .with(DeserializationFeature.FAIL_ON_READING_DUP_TREE_KEY)
            .without(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES);
  }

  private JsonFields() {}

  /** Reads a producer's record. A tombstone has no fields. */
  static RecordKind read(byte[] json, int start, int end, JsonTypes types, Handler handler) {
    return read(() -> JSON.createParser(json, start, end - start), end - start, types, handler);
  }

  /** Reads a record of a file. A change event that deletes its row is invalid. */
  public static void read(char[] json, int start, int end, Handler handler) {
    if (read(
            () -> JSON.createParser(json, start, end - start),
            end - start,
            JsonTypes.PLAIN,
            handler)
        != RecordKind.ROW) {
      throw new InvalidRowException(
          "the record is a delete, which only a producer can apply; it is not loaded as a row");
    }
  }

  private static RecordKind read(
      ParserFactory parserFactory, int length, JsonTypes types, Handler handler) {
    if (length > MAX_LENGTH) {
      throw new InvalidRowException("the JSON is longer than " + MAX_LENGTH + " bytes");
    }
    try (JsonParser parser = parserFactory.createParser()) {
      JsonToken firstToken = parser.nextToken();
      if (firstToken == JsonToken.VALUE_NULL && parser.nextToken() == null) {
        return RecordKind.TOMBSTONE;
      }
      if (firstToken != JsonToken.START_OBJECT) {
        throw new InvalidRowException("the JSON is not an object");
      }
      parser.nextToken();
      RecordKind kind =
          parser.hasToken(JsonToken.FIELD_NAME)
                  && JsonEnvelope.isEnvelopeField(parser.currentName())
                  && hasOnlyEnvelopeFields(parserFactory)
              ? readEnvelope(Trees.READER.readTree(parser), types, handler)
              : readRow(parser, types, handler);
      if (parser.nextToken() != null) {
        throw new InvalidRowException("trailing content follows the JSON object");
      }
      return kind;
    } catch (StreamConstraintsException e) {
      throw new InvalidRowException(
          "the JSON nests deeper than " + MAX_DEPTH + " levels, or has an overlong name or number");
    } catch (MismatchedInputException e) {
      throw new InvalidRowException("a field is given twice");
    } catch (IOException | NumberFormatException e) {
      // Jackson's message quotes the input, which may be personal data.
      throw new InvalidRowException("the text is not valid JSON");
    }
  }

  private static boolean hasOnlyEnvelopeFields(ParserFactory parserFactory) throws IOException {
    try (JsonParser parser = parserFactory.createParser()) {
      parser.nextToken();
      for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
        if (!JsonEnvelope.isEnvelopeField(name)) {
          return false;
        }
        parser.nextToken();
        parser.skipChildren();
      }
      return true;
    }
  }

  private static RecordKind readEnvelope(JsonNode object, JsonTypes types, Handler handler)
      throws IOException {
    JsonEnvelope envelope = JsonEnvelope.unwrap(object, types);
    try (JsonParser parser = envelope.row().traverse()) {
      parser.nextToken();
      parser.nextToken();
      RecordKind rowKind = readRow(parser, envelope.types(), handler);
      return envelope.kind() == RecordKind.ROW ? rowKind : envelope.kind();
    }
  }

  /** Reads fields from the current token to the end of the object. */
  private static RecordKind readRow(JsonParser parser, JsonTypes types, Handler handler)
      throws IOException {
    boolean isDelete = false;
    String name = parser.hasToken(JsonToken.FIELD_NAME) ? parser.currentName() : null;
    for (; name != null; name = parser.nextFieldName()) {
      JsonToken token = parser.nextToken();
      JsonTypes type = types.isPlain() ? types : types.getField(name);
      if (name.equals(Debezium.DELETED)) {
        isDelete = readDeleteMarker(parser);
      } else if (type.hasLogicalType() && token != JsonToken.VALUE_NULL) {
        readTypedValue(name, Trees.READER.readTree(parser), type, handler);
      } else {
        readValue(name, token, parser, type, handler);
      }
    }
    return RecordKind.of(isDelete);
  }

  private static boolean readDeleteMarker(JsonParser parser) throws IOException {
    if (!parser.hasToken(JsonToken.START_OBJECT)) {
      return Boolean.parseBoolean(parser.skipChildren().getText());
    }
    JsonNode union = Trees.READER.readTree(parser);
    return union.valueStream().anyMatch(value -> Boolean.parseBoolean(value.asText()));
  }

  private static void readTypedValue(String name, JsonNode value, JsonTypes type, Handler handler)
      throws IOException {
    String text = type.formatValue(value);
    if (text != null) {
      ValueKind kind = type.isDecimal() ? ValueKind.NUMBER : ValueKind.TEXT;
      handler.handleField(name, kind, text.toCharArray(), 0, text.length());
      return;
    }
    try (JsonParser parser = value.traverse()) {
      readValue(name, parser.nextToken(), parser, JsonTypes.UNKNOWN, handler);
    }
  }

  private static void readValue(
      String name, JsonToken token, JsonParser parser, JsonTypes type, Handler handler)
      throws IOException {
    switch (token) {
      case VALUE_NULL -> handler.handleField(name, ValueKind.TEXT, EMPTY_TEXT, 0, 0);
      case START_OBJECT -> readObjectValue(name, parser, type, handler);
      case START_ARRAY -> {
        parser.skipChildren();
        handler.handleField(name, ValueKind.NESTED, EMPTY_TEXT, 0, 0);
      }
      default -> {
        char[] text = parser.getTextCharacters();
        int start = parser.getTextOffset();
        handleScalar(
            name,
            getKind(token, parser, type),
            text,
            start,
            start + parser.getTextLength(),
            handler);
      }
    }
  }

  /**
   * Reads a union such as <code>{"string": "a"}</code> as its value, and skips any other object.
   */
  private static void readObjectValue(
      String name, JsonParser parser, JsonTypes type, Handler handler) throws IOException {
    char[] text = null;
    ValueKind kind = ValueKind.NESTED;
    int fieldCount = 0;
    for (String branch = parser.nextFieldName(); branch != null; branch = parser.nextFieldName()) {
      JsonToken token = parser.nextToken();
      fieldCount++;
      if (UNION_BRANCHES.contains(branch)
          && token.isScalarValue()
          && token != JsonToken.VALUE_NULL) {
        text = parser.getText().toCharArray();
        kind = getKind(token, parser, type);
      }
      parser.skipChildren();
    }
    if (text != null && fieldCount == 1) {
      handleScalar(name, kind, text, 0, text.length, handler);
    } else {
      handler.handleField(name, ValueKind.NESTED, EMPTY_TEXT, 0, 0);
    }
  }

  /**
   * A long integer of unknown type is passed as text, which a numeric column accepts and a
   * timestamp column rejects.
   */
  private static ValueKind getKind(JsonToken token, JsonParser parser, JsonTypes type)
      throws IOException {
    boolean hasUnknownUnit =
        type.isUnknown()
            && token == JsonToken.VALUE_NUMBER_INT
            && parser.getTextLength() >= MIN_EPOCH_MILLIS_DIGITS;
    return token.isNumeric() && !hasUnknownUnit ? ValueKind.NUMBER : ValueKind.TEXT;
  }

  private static void handleScalar(
      String name, ValueKind kind, char[] text, int start, int end, Handler handler) {
    if (end - start != UNAVAILABLE_VALUE.length
        || !Arrays.equals(text, start, end, UNAVAILABLE_VALUE, 0, UNAVAILABLE_VALUE.length)) {
      handler.handleField(name, kind, text, start, end);
    }
  }
}
