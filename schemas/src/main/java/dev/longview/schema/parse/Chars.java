package dev.longview.schema.parse;

/** Character predicates that work directly on a reader's buffer, without copying. */
final class Chars {
  private Chars() {}

  static boolean isDigit(char c) {
    return c >= '0' && c <= '9';
  }

  static boolean isLetter(char c) {
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
  }

  /** Spreadsheets and newer locales put no-break spaces in numbers and before AM. */
  static boolean isSpace(char c) {
    return c == ' ' || c == '\t' || c == '\u00A0' || c == '\u202F';
  }

  /**
   * Returns the index of the lower-case entry of {@code words} that equals the text, ignoring case,
   * or -1 if there is none.
   */
  static int indexOfIgnoreCase(String[] words, char[] text, int start, int end) {
    for (int index = 0; index < words.length; index++) {
      if (words[index].length() == end - start && isPrefixOf(words[index], text, start, end)) {
        return index;
      }
    }
    return -1;
  }

  /** Whether the text is a prefix of the lower-case {@code word}, ignoring case. */
  static boolean isPrefixOf(String word, char[] text, int start, int end) {
    if (end - start > word.length()) {
      return false;
    }
    for (int position = start; position < end; position++) {
      if (Character.toLowerCase(text[position]) != word.charAt(position - start)) {
        return false;
      }
    }
    return true;
  }
}
