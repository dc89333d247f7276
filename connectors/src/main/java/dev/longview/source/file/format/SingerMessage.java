package dev.longview.source.file.format;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One line of a Singer tap's output.
 *
 * @param stream null unless this is a {@code RECORD} message
 * @param recordStart the offset of the {@code record} object in the line's buffer
 */
record SingerMessage(@Nullable String stream, int recordStart, int recordEnd) {
  private static final JsonFactory JSON = new JsonFactory();
  private static final SingerMessage CONTROL_MESSAGE = new SingerMessage(null, 0, 0);

  /** Returns null if the text is not a Singer message. */
  static @Nullable SingerMessage parse(char[] text, int start, int end) {
    String type = "";
    String stream = null;
    boolean hasControlPayload = false;
    int recordStart = 0;
    int recordEnd = 0;
    try (JsonParser parser = JSON.createParser(text, start, end - start)) {
      if (parser.nextToken() != JsonToken.START_OBJECT) {
        return null;
      }
      for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
        JsonToken value = parser.nextToken();
        if (name.equals("record") && value == JsonToken.START_OBJECT) {
          recordStart = start + (int) parser.currentLocation().getCharOffset() - 1;
          recordEnd = start + (int) parser.skipChildren().currentLocation().getCharOffset();
        } else if (name.equals("type") && value == JsonToken.VALUE_STRING) {
          type = parser.getText().toUpperCase(Locale.ROOT);
        } else if (name.equals("stream") && value == JsonToken.VALUE_STRING) {
          stream = parser.getText();
        } else {
          hasControlPayload |=
              name.equals("version")
                  || (value.isStructStart() && (name.equals("schema") || name.equals("value")));
          parser.skipChildren();
        }
      }
      if (parser.nextToken() != null) {
        return null;
      }
    } catch (IOException invalidJson) {
      return null;
    }
    return switch (type) {
      case "RECORD" ->
          stream != null && recordEnd > 0
              ? new SingerMessage(stream, recordStart, recordEnd)
              : null;
      case "SCHEMA", "STATE", "ACTIVATE_VERSION" -> hasControlPayload ? CONTROL_MESSAGE : null;
      default -> null;
    };
  }

  static @Nullable SingerMessage parse(Cells line) {
    return parse(line.getBuffer(), line.getStartOffset(0), line.getEndOffset(0));
  }
}
