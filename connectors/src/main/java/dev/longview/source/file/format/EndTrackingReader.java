package dev.longview.source.file.format;

import java.io.IOException;
import java.io.Reader;

/** Detects that text has ended without a line break. */
final class EndTrackingReader extends Reader {
  private final Reader source;
  private char lastCharacter = '\n';
  private boolean endOfInput;

  EndTrackingReader(Reader source) {
    this.source = source;
  }

  /** Returns whether the end has been read, and directly follows the text of an unquoted field. */
  boolean hasEndedWithinField() {
    return endOfInput && lastCharacter != '\n' && lastCharacter != '\r' && lastCharacter != '"';
  }

  @Override
  public int read(char[] target, int offset, int length) throws IOException {
    int count = source.read(target, offset, length);
    if (count > 0) {
      lastCharacter = target[offset + count - 1];
    }
    endOfInput = count < 0;
    return count;
  }

  @Override
  public void close() throws IOException {
    source.close();
  }
}
