package dev.longview.service.output;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.SerializableString;
import com.fasterxml.jackson.core.io.CharacterEscapes;
import com.fasterxml.jackson.core.io.SerializedString;
import dev.longview.common.text.TerminalEscaper;
import dev.longview.readmodel.Rows;
import java.io.IOException;
import java.io.Writer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes one JSON document: an array with one object per line, or a single object. */
final class JsonRowWriter {
  private JsonRowWriter() {}

  static long write(Writer out, ValueFormatter valueFormatter, Rows rows) throws IOException {
    List<String> names = rows.getFields().stream().map(Rows.Field::name).toList();
    @Nullable Object[] values = new Object[names.size()];
    JsonGenerator json = createGenerator(out);
    json.writeRaw('[');
    long rowCount = 0;
    for (; rows.next(values); rowCount++) {
      json.writeRaw(rowCount == 0 ? "\n" : ",\n");
      json.writeStartObject();
      for (int column = 0; column < values.length; column++) {
        json.writeFieldName(names.get(column));
        writeValue(json, valueFormatter, values[column]);
      }
      json.writeEndObject();
    }
    json.writeRaw(rowCount == 0 ? "]\n" : "\n]\n");
    json.flush();
    return rowCount;
  }

  static void writeObject(Writer out, ValueFormatter valueFormatter, Object object)
      throws IOException {
    JsonGenerator json = createGenerator(out).useDefaultPrettyPrinter();
    valueFormatter.getMapper().writeValue(json, object);
    json.writeRaw('\n');
    json.flush();
  }

  private static void writeValue(
      JsonGenerator json, ValueFormatter valueFormatter, @Nullable Object value)
      throws IOException {
    switch (value) {
      case null -> json.writeNull();
      case Boolean flag -> json.writeBoolean(flag);
      case Number number when Double.isFinite(number.doubleValue()) ->
          json.writeNumber(valueFormatter.formatValue(number));
      case Object nested when ValueFormatter.isNested(nested) ->
          valueFormatter.getMapper().writeValue(json, nested);
      default -> json.writeString(valueFormatter.formatValue(value));
    }
  }

  private static JsonGenerator createGenerator(Writer out) throws IOException {
    return new JsonFactory()
        .createGenerator(out)
        .setRootValueSeparator(null)
        .setCharacterEscapes(new TerminalEscapes());
  }

  /** Standard JSON escaping covers only some terminal control characters; this escapes the rest. */
  private static final class TerminalEscapes extends CharacterEscapes {
    private static final int DELETE = 0x7F;

    @Override
    public int[] getEscapeCodesForAscii() {
      int[] escapes = standardAsciiEscapesForJSON();
      escapes[DELETE] = ESCAPE_STANDARD;
      return escapes;
    }

    @Override
    public @Nullable SerializableString getEscapeSequence(int character) {
      return TerminalEscaper.isControlCharacter(character)
          ? new SerializedString(TerminalEscaper.escapeCharacter(character))
          : null;
    }
  }
}
