package dev.longview.runtime.config;

import java.util.Locale;

/** The permissions of a token. Every role may read. */
public enum Role {
  READ,
  /** Upload files, move cursors, purge and erase. */
  WRITE,
  /** Read secure columns as plaintext. */
  REVEAL;

  public String getLabel() {
    return name().toLowerCase(Locale.ROOT);
  }
}
