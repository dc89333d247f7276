package dev.longview.common.retry;

import dev.longview.common.errors.LongviewException;
import java.time.Duration;

/**
 * Waits for a condition that can only be polled. It uses no library, because the start-up of every
 * command depends on it.
 */
public final class Polling {
  /** A condition whose evaluation may throw a checked exception. */
  @FunctionalInterface
  public interface Condition<E extends Exception> {
    boolean evaluate() throws E;
  }

  private Polling() {}

  /**
   * Evaluates {@code condition} immediately, and then after each {@code interval}.
   *
   * @return false if {@code condition} was still false after {@code timeout}
   * @throws LongviewException if the thread is interrupted; its interrupt status stays set
   */
  public static <E extends Exception> boolean waitUntil(
      Condition<E> condition, Duration timeout, Duration interval) throws E {
    long startNanos = System.nanoTime();
    while (!condition.evaluate()) {
      if (Duration.ofNanos(System.nanoTime() - startNanos).compareTo(timeout) >= 0) {
        return false;
      }
      try {
        Thread.sleep(interval);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new LongviewException("A wait was interrupted. Run the command again.", e);
      }
    }
    return true;
  }
}
