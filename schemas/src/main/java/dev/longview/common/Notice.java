package dev.longview.common;

import org.jspecify.annotations.Nullable;

/**
 * A message for the operator. It contains no personal data.
 *
 * @param text the condition, as a sentence
 * @param remedy the corrective action, as a sentence; null if none is needed
 */
public record Notice(Level level, String text, @Nullable String remedy) {
  /** The severity, highest first. */
  public enum Level {
    /** The history is unreliable until this is fixed: {@code status} exits with 3. */
    PROBLEM,
    WARNING,
    NOTE
  }

  public static Notice problem(String text, String remedy) {
    return new Notice(Level.PROBLEM, text, remedy);
  }

  public static Notice note(String text) {
    return new Notice(Level.NOTE, text, null);
  }

  /** Formats this notice for standard error, or for an HTTP header. */
  public String formatMessage() {
    return (level == Level.NOTE ? "" : "Warning: ") + text + (remedy == null ? "" : " " + remedy);
  }

  public static Notice warning(String text, String remedy) {
    return new Notice(Level.WARNING, text, remedy);
  }
}
