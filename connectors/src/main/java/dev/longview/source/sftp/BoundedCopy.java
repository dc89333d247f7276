package dev.longview.source.sftp;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.apache.commons.io.IOUtils;

/** Copies a stream to a new file, up to a size limit. */
final class BoundedCopy {
  private BoundedCopy() {}

  /** Stops and returns false as soon as more than {@code maxBytes} bytes have been read. */
  static boolean copy(InputStream in, Path file, long maxBytes) throws IOException {
    try (OutputStream out = Files.newOutputStream(file, StandardOpenOption.CREATE_NEW)) {
      // A negative length would copy everything.
      return IOUtils.copyLarge(in, out, 0, Math.max(maxBytes, 0) + 1, new byte[1 << 16])
          <= maxBytes;
    }
  }
}
