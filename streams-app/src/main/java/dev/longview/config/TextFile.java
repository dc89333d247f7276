package dev.longview.config;

import java.io.IOException;
import java.io.Reader;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import org.yaml.snakeyaml.reader.UnicodeReader;

/**
 * Reads a text file in the encoding that its byte-order mark indicates, or in UTF-8 if it has none.
 */
final class TextFile {
  private TextFile() {}

  static String read(Path file) throws IOException {
    try (Reader reader = new UnicodeReader(Files.newInputStream(file))) {
      StringWriter text = new StringWriter();
      reader.transferTo(text);
      return text.toString();
    }
  }
}
