package dev.longview.source.sftp;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A private key on disk. */
public record KeyFile(Path file, @Nullable String passphrase) {
  @Override
  public String toString() {
    return file.toString();
  }
}
