package dev.longview.source.file.format;

import java.io.IOException;
import java.io.Reader;

/**
 * Replaces the characters of the first lines with spaces, so that an unmatched quote in a title
 * does not consume later lines, and line numbers are preserved.
 */
final class LineBlankingReader extends Reader {
  private final Reader source;
  private int remainingLineCount;
  private char previous;

  LineBlankingReader(Reader source, int remainingLineCount) {
    this.source = source;
    this.remainingLineCount = remainingLineCount;
  }

  @Override
  public int read(char[] target, int offset, int length) throws IOException {
    int count = source.read(target, offset, length);
    for (int index = offset; remainingLineCount > 0 && index < offset + count; index++) {
      char current = target[index];
      if (current == '\r' || (current == '\n' && previous != '\r')) {
        remainingLineCount--;
      } else if (current != '\n') {
        target[index] = ' ';
      }
      previous = current;
    }
    return count;
  }

  @Override
  public void close() throws IOException {
    source.close();
  }
}
