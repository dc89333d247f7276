package dev.longview.embedded;

import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.kafka.common.utils.Utils;

/** Writes files that only their owner can read. */
public final class PrivateFiles {
  private PrivateFiles() {}

  /** Replaces {@code file} atomically and durably. The content never has a mode other than 0600. */
  public static void write(Path file, String content) throws IOException {
    Path temporary = Files.createTempFile(file.getParent(), file.getFileName().toString(), null);
    try {
      Files.writeString(temporary, content, WRITE, SYNC);
      Utils.atomicMoveWithFallback(temporary, file);
    } finally {
      Files.deleteIfExists(temporary);
    }
  }
}
