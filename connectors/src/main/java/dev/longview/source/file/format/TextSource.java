package dev.longview.source.file.format;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringReader;
import java.nio.charset.Charset;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A text file: its encoding, and its first lines, from which its format is detected. */
public final class TextSource {
  private static final int HEAD_BYTES = 256 * 1024;
  static final int HEAD_LINES = 100;
  private static final Pattern XML_START = Pattern.compile("\\s*<([?!]|[\\w:.-]++[^<>]*+>\\s*+<)");

  private final Content content;
  private final Charset charset;
  private final int bomLength;
  private final String head;

  /**
   * Reads the head of a file.
   *
   * @param explicitCharset the encoding of a file that has no byte-order mark; UTF-8 if null
   */
  public TextSource(Content content, @Nullable Charset explicitCharset) throws IOException {
    this.content = content;
    byte[] bytes = content.readHead(HEAD_BYTES);
    bomLength = Content.startsWith(bytes, 0xEF, 0xBB, 0xBF) ? 3 : 0;
    if (Content.startsWith(bytes, 0xFF, 0xFE) || Content.startsWith(bytes, 0xFE, 0xFF)) {
      charset = UTF_16;
    } else {
      charset = bomLength > 0 || explicitCharset == null ? UTF_8 : explicitCharset;
    }
    head = new String(bytes, bomLength, bytes.length - bomLength, charset);
  }

  public boolean isBlank() {
    return head.isBlank() && head.length() < HEAD_BYTES / 4;
  }

  /**
   * Returns whether the first line contains a NUL, as in binary files and in UTF-16 that is decoded
   * as UTF-8.
   */
  public boolean startsWithNuls() {
    return head.lines().findFirst().orElse("").indexOf('\0') >= 0;
  }

  public boolean isJsonLines() {
    return head.stripLeading().startsWith("{");
  }

  public boolean isJsonArray() {
    String start = head.stripLeading();
    return start.startsWith("[") && start.substring(1).stripLeading().startsWith("{");
  }

  public boolean isXml() {
    return XML_START.matcher(head).lookingAt();
  }

  /** Returns the first line that is not blank. */
  public String getFirstLine() {
    return head.stripLeading().lines().findFirst().orElse("");
  }

  Charset getCharset() {
    return charset;
  }

  List<String> getFirstLines() {
    return new BufferedReader(new StringReader(head)).lines().limit(HEAD_LINES).toList();
  }

  /** Opens a reader of the entire text, which throws on undecodable bytes. */
  Reader open() throws IOException {
    InputStream bytes = content.open();
    bytes.skipNBytes(bomLength);
    return new BufferedReader(new StrictDecodingReader(bytes, charset));
  }
}
