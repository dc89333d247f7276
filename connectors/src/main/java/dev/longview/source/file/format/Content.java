package dev.longview.source.file.format;

import java.io.IOException;
import java.io.InputStream;

/** A byte source that can be read from its start any number of times. */
@FunctionalInterface
public interface Content {
  InputStream open() throws IOException;

  /** Reads the first {@code length} bytes, or all bytes if there are fewer. */
  default byte[] readHead(int length) throws IOException {
    try (InputStream in = open()) {
      return in.readNBytes(length);
    }
  }

  static boolean startsWith(byte[] head, int... magic) {
    for (int index = 0; index < magic.length; index++) {
      if (index >= head.length || head[index] != (byte) magic[index]) {
        return false;
      }
    }
    return true;
  }
}
