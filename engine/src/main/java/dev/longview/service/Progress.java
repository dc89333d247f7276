package dev.longview.service;

/**
 * Receives progress updates of a long-running step. It is called frequently, so an implementation
 * throttles its own output.
 */
public interface Progress {
  Progress NONE = (step, done, total) -> {};

  /** {@code total} is 0 if it is unknown. */
  void update(String step, long done, long total);
}
