package dev.longview.source.file.format;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Reader;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * Passes delimited text on, except that it replaces each line with malformed quotes by one quoted
 * field: {@link #MARKER} and the line's text. The lines after it can then be parsed. It is slow, so
 * {@link Splitter} uses it only from the first malformed record.
 */
final class StrayQuoteReader extends Reader {
  static final char MARKER = Splitter.NO_SEPARATOR;

  /**
   * The later lines of a malformed record are scanned again, which must not take quadratic time.
   */
  private static final int MAX_RESCANNED_LINES = 100;

  private enum State {
    FIELD_START,
    UNQUOTED,
    QUOTED,
    AFTER_QUOTE,
    AFTER_PADDING,
    MALFORMED
  }

  private final BufferedReader source;
  private final Splitter.Dialect dialect;
  private final Deque<String> unreadLines = new ArrayDeque<>();
  private long skippedLineCount;
  private String record = "";
  private int position;

  /**
   * Creates a reader that starts after the first {@code skippedLineCount} lines of {@code source}.
   */
  StrayQuoteReader(Reader source, Splitter.Dialect dialect, long skippedLineCount) {
    this.source = new BufferedReader(source);
    this.dialect = dialect;
    this.skippedLineCount = skippedLineCount;
  }

  @Override
  public int read(char[] target, int offset, int length) throws IOException {
    for (; skippedLineCount > 0; skippedLineCount--) {
      readLine();
    }
    if (position == record.length()) {
      record = readRecord();
      position = 0;
    }
    int count = Math.min(length, record.length() - position);
    record.getChars(position, position + count, target, offset);
    position += count;
    return record.isEmpty() ? -1 : count;
  }

  /**
   * Returns the next record with its line break; empty at the end. A quote that is still open after
   * many lines, at the end or at the size limit, is left for the parser to report.
   */
  private String readRecord() throws IOException {
    List<String> lines = new ArrayList<>();
    State state = State.FIELD_START;
    int length = 0;
    do {
      String line = readLine();
      if (line.isEmpty()) {
        break;
      }
      lines.add(line);
      length += line.length();
      state = scanLine(line, state);
    } while (state == State.QUOTED && length <= Records.MAX_ROW_CHARACTERS);
    boolean unclosedInLastLine =
        state == State.QUOTED
            && !lines.isEmpty()
            && lines.stream().skip(1).allMatch(String::isBlank);
    if ((state != State.MALFORMED || lines.size() > MAX_RESCANNED_LINES) && !unclosedInLastLine) {
      return String.join("", lines);
    }
    lines.subList(1, lines.size()).reversed().forEach(unreadLines::addFirst);
    String line = lines.getFirst();
    String text = line.lines().findFirst().orElse("");
    return "\"" + MARKER + text.replace("\"", "\"\"") + "\"" + line.substring(text.length());
  }

  private State scanLine(String line, State initialState) {
    State state = initialState;
    for (int index = 0; index < line.length() && state != State.MALFORMED; index++) {
      char next = line.charAt(index);
      boolean padding = dialect.padded() && next <= ' ';
      if (state == State.QUOTED) {
        state = next == '"' ? State.AFTER_QUOTE : State.QUOTED;
      } else if (next == dialect.separator() || next == '\r' || next == '\n') {
        state = State.FIELD_START;
      } else if (next == '"' && (state == State.FIELD_START || state == State.AFTER_QUOTE)) {
        state = State.QUOTED;
      } else if (state == State.AFTER_QUOTE || state == State.AFTER_PADDING) {
        state = padding ? State.AFTER_PADDING : State.MALFORMED;
      } else if (!padding) {
        state = State.UNQUOTED;
      }
    }
    return state;
  }

  /** Returns the next line with its line break; empty at the end. */
  private String readLine() throws IOException {
    if (!unreadLines.isEmpty()) {
      return unreadLines.removeFirst();
    }
    StringBuilder line = new StringBuilder();
    for (int next = source.read(); next >= 0; next = source.read()) {
      if (line.append((char) next).length() > 4 * Records.MAX_ROW_CHARACTERS) {
        throw new LimitExceededException("a row", Records.MAX_ROW_CHARACTERS, "characters");
      }
      if (next == '\r') {
        source.mark(1);
        if (source.read() == '\n') {
          line.append('\n');
        } else {
          source.reset();
        }
      }
      if (next == '\r' || next == '\n') {
        break;
      }
    }
    return line.toString();
  }

  @Override
  public void close() throws IOException {
    source.close();
  }
}
