package dev.longview.source.file.format;

import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;

/**
 * Decodes bytes to text. Unlike the JDK's reader, it throws on undecodable bytes only after the
 * preceding text has been read, so that their line number is known.
 */
final class StrictDecodingReader extends Reader {
  private final InputStream source;
  private final CharsetDecoder decoder;
  private final ByteBuffer bytes = ByteBuffer.allocate(128 << 10).flip();
  private boolean endOfInput;

  StrictDecodingReader(InputStream source, Charset charset) {
    this.source = source;
    decoder = charset.newDecoder();
  }

  /**
   * {@code length} must be at least 2, to fit a surrogate pair, so wrap this reader in a buffered
   * reader.
   */
  @Override
  public int read(char[] target, int offset, int length) throws IOException {
    CharBuffer text = CharBuffer.wrap(target, offset, length);
    CoderResult result = decoder.decode(bytes, text, endOfInput);
    while (result.isUnderflow() && !endOfInput) {
      int freeBytes = bytes.compact().remaining();
      int count = source.readNBytes(bytes.array(), bytes.position(), freeBytes);
      endOfInput = count < freeBytes;
      result = decoder.decode(bytes.position(bytes.position() + count).flip(), text, endOfInput);
    }
    int count = text.position() - offset;
    if (count == 0 && !result.isUnderflow()) {
      result.throwException();
    }
    return count == 0 ? -1 : count;
  }

  @Override
  public void close() throws IOException {
    source.close();
  }
}
