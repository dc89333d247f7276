package dev.longview.service.query;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.service.query.sql.UserQuery;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;

/** Reads the text of a query from a file or a stream. */
public final class QueryText {
  private QueryText() {}

  /**
   * Reads UTF-8, or UTF-16 with a byte order mark. It stops soon after the maximum length of a
   * query, so that a longer query is refused without being read.
   *
   * @param sourceName names {@code content} in error messages
   * @throws InvalidInputException if the content is blank, or is in neither encoding
   */
  public static String read(String sourceName, InputStream content) throws IOException {
    BufferedInputStream input = new BufferedInputStream(content);
    input.mark(2);
    int firstBytes = input.read() << 8 | input.read();
    input.reset();
    boolean isUtf16 = firstBytes == 0xFEFF || firstBytes == 0xFFFE;
    Reader reader = new InputStreamReader(input, (isUtf16 ? UTF_16 : UTF_8).newDecoder());
    // One character exceeds the limit, and one may be UTF-8's byte order mark.
    CharBuffer buffer = CharBuffer.allocate(UserQuery.MAX_TEXT_CHARACTERS + 2);
    try {
      int count = 0;
      while (count >= 0 && buffer.hasRemaining()) {
        count = reader.read(buffer);
      }
    } catch (CharacterCodingException _) {
      throw createEncodingError(sourceName);
    }
    String text = buffer.flip().toString();
    if (text.indexOf('\0') >= 0) {
      throw createEncodingError(sourceName);
    }
    if (text.replace('\uFEFF', ' ').isBlank()) {
      throw new InvalidInputException("There is no query in " + sourceName + ".");
    }
    return text;
  }

  private static InvalidInputException createEncodingError(String sourceName) {
    return new InvalidInputException(
        "The query in " + sourceName + " is not UTF-8 text. Save it as UTF-8.");
  }
}
