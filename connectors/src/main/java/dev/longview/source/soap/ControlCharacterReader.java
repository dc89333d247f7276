package dev.longview.source.soap;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PushbackReader;
import java.io.Reader;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.io.input.BOMInputStream;

/**
 * Escapes the control characters that XML 1.0 forbids, literal or as character references, so that
 * a response that contains one can be parsed. A bounce reason can hold any text that a mail server
 * returned. The escapes are the 32 Unicode noncharacters from U+FDD0, and {@link #unescape} reverts
 * them.
 */
final class ControlCharacterReader extends Reader {
  private static final char FIRST_ESCAPE = 0xFDD0;
  private static final char REPLACEMENT_CHARACTER = 0xFFFD;

  /**
   * Replaces the ampersand of a character reference. A tab is valid XML, so its escape is unused.
   */
  private static final char AMPERSAND_ESCAPE = FIRST_ESCAPE + '\t';

  private static final Pattern ESCAPE_PATTERN =
      Pattern.compile("\\x{FDD9}#(?:x0*(\\p{XDigit}{1,6})|0*(\\d{1,7}));|[\\x{FDD0}-\\x{FDEF}]");

  private final PushbackReader input;

  ControlCharacterReader(InputStream utf8) throws IOException {
    input =
        new PushbackReader(
            new InputStreamReader(BOMInputStream.builder().setInputStream(utf8).get(), UTF_8));
  }

  @Override
  public int read(char[] buffer, int offset, int length) throws IOException {
    int charCount = input.read(buffer, offset, length);
    int end = offset + charCount;
    for (int index = offset; index < end; index++) {
      char character = buffer[index];
      if (character == '&' && (index + 1 < end ? buffer[index + 1] : peekCharacter()) == '#') {
        buffer[index] = AMPERSAND_ESCAPE;
      } else if (character < ' ' && character != '\t' && character != '\n' && character != '\r') {
        buffer[index] = (char) (FIRST_ESCAPE + character);
      } else if (character > REPLACEMENT_CHARACTER) {
        buffer[index] = REPLACEMENT_CHARACTER;
      }
    }
    return charCount;
  }

  /** Restores the characters of parsed {@code text}. NUL and invalid code points become U+FFFD. */
  static String unescape(String text) {
    for (int index = 0; index < text.length(); index++) {
      if (text.charAt(index) >= FIRST_ESCAPE) {
        return ESCAPE_PATTERN
            .matcher(text)
            .replaceAll(escape -> Matcher.quoteReplacement(decodeEscape(escape)));
      }
    }
    return text;
  }

  private static String decodeEscape(MatchResult escape) {
    int codePoint;
    if (escape.group(1) != null) {
      codePoint = Integer.parseInt(escape.group(1), 16);
    } else if (escape.group(2) != null) {
      codePoint = Integer.parseInt(escape.group(2));
    } else {
      char character = escape.group().charAt(0);
      codePoint = character == AMPERSAND_ESCAPE ? '&' : character - FIRST_ESCAPE;
    }
    return Character.toString(
        codePoint > 0 && Character.isValidCodePoint(codePoint) ? codePoint : REPLACEMENT_CHARACTER);
  }

  private int peekCharacter() throws IOException {
    int next = input.read();
    if (next >= 0) {
      input.unread(next);
    }
    return next;
  }

  @Override
  public void close() throws IOException {
    input.close();
  }
}
