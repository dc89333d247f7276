package dev.longview.common.text;

/** Escapes the characters that could control a terminal. */
public final class TerminalEscaper {
  private TerminalEscaper() {}

  /** Escapes every control character, line breaks and tabs included. */
  public static String escapeLine(String text) {
    return escapeAllExcept(text, "");
  }

  /** As {@link #escapeLine}, but keeps line breaks and tabs. */
  public static String escapeLines(String text) {
    return escapeAllExcept(text, "\n\t");
  }

  /** Whether {@code character} is an ISO control or a bidirectional formatting character. */
  public static boolean isControlCharacter(int character) {
    return Character.isISOControl(character)
        || (character >= 0x202A && character <= 0x202E)
        || (character >= 0x2066 && character <= 0x2069);
  }

  public static String escapeCharacter(int character) {
    return "\\u%04x".formatted(character);
  }

  private static String escapeAllExcept(String text, String allowed) {
    StringBuilder escaped = null;
    for (int index = 0; index < text.length(); index++) {
      char next = text.charAt(index);
      boolean endsLine = next == '\r' && !allowed.isEmpty() && text.startsWith("\n", index + 1);
      if (isControlCharacter(next) && allowed.indexOf(next) < 0 && !endsLine) {
        escaped = escaped == null ? new StringBuilder(text.substring(0, index)) : escaped;
        escaped.append(next == '\n' ? "\\n" : next == '\t' ? "\\t" : escapeCharacter(next));
      } else if (escaped != null) {
        escaped.append(next);
      }
    }
    return escaped == null ? text : escaped.toString();
  }
}
