package dev.longview.common.text;

import java.util.Locale;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Wraps and formats text for terminal output. */
public final class TextWrapper {
  private static final int MAX_LINE_WIDTH = 96;

  /**
   * Matches a word, or a command in backticks, which must stay on one line so that it can be
   * copied.
   */
  private static final Pattern UNBREAKABLE_TOKEN = Pattern.compile("(?:`[^`]*`|\\S)+");

  private TextWrapper() {}

  /**
   * Wraps {@code paragraph}. The first line starts with {@code label}, and the other lines are
   * indented by its length.
   */
  public static String wrap(String label, String paragraph) {
    StringJoiner lines = new StringJoiner("\n" + " ".repeat(label.length()), label, "");
    StringJoiner line = new StringJoiner(" ");
    for (Matcher token = UNBREAKABLE_TOKEN.matcher(paragraph); token.find(); ) {
      if (line.length() > 0
          && label.length() + line.length() + token.group().length() >= MAX_LINE_WIDTH) {
        lines.add(line.toString());
        line = new StringJoiner(" ");
      }
      line.add(token.group());
    }
    return lines.add(line.toString()).toString();
  }

  /** Formats with {@link Locale#ROOT}, so that {@code %,d} gives 1,234 in every locale. */
  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
  public static String format(String pattern, Object... values) {
    return String.format(Locale.ROOT, pattern, values);
  }
}
