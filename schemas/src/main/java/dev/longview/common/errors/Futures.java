package dev.longview.common.errors;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Helpers for waiting on futures. */
public final class Futures {
  private Futures() {}

  /**
   * Waits for {@code future}, and rethrows its unchecked exception or error without the {@code
   * CompletionException} wrapper.
   */
  public static <T> T join(CompletableFuture<T> future) {
    try {
      return future.join();
    } catch (CompletionException e) {
      throw unwrapFailure(e.getCause());
    }
  }

  /**
   * Like {@link #join}, but ends if the calling thread is interrupted.
   *
   * @param activity completes the error message "Interrupted while"
   */
  public static <T> T joinInterruptibly(Future<T> future, String activity) {
    try {
      return future.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new LongviewException("Interrupted while " + activity + ".", e);
    } catch (ExecutionException e) {
      throw unwrapFailure(e.getCause());
    }
  }

  /** Throws {@code cause} if it is an error, and wraps it only if it is a checked exception. */
  private static RuntimeException unwrapFailure(@Nullable Throwable cause) {
    if (cause instanceof Error error) {
      throw error;
    }
    return cause instanceof RuntimeException failure ? failure : new CompletionException(cause);
  }
}
