package dev.longview.server.http;

import dev.longview.common.errors.InvalidInputException;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.output.ProxyOutputStream;

/**
 * Writes a response to a file, and stops the operation once it exceeds {@code
 * service.max_result_mb}.
 */
final class ResultFileStream extends ProxyOutputStream {
  private final long maxBytes;
  private long byteCount;

  ResultFileStream(Path file, long maxBytes) throws IOException {
    super(new BufferedOutputStream(Files.newOutputStream(file)));
    this.maxBytes = maxBytes;
  }

  static void checkSize(long byteCount, long maxBytes) {
    if (byteCount > maxBytes) {
      throw new InvalidInputException(
          "The result is larger than service.max_result_mb. Narrow it, or use the command line.");
    }
  }

  @Override
  protected void beforeWrite(int length) {
    byteCount += length;
    checkSize(byteCount, maxBytes);
  }
}
