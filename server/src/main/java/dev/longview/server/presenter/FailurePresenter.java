package dev.longview.server.presenter;

import dev.longview.common.errors.LongviewException;
import dev.longview.runtime.DataDirectory;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.Optional;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** Turns the exception of a failed operation into a message for its user. */
public final class FailurePresenter {
  private FailurePresenter() {}

  /**
   * Returns the cause and the remedy.
   *
   * @param dataDirectory null if no history has been opened
   * @return empty if {@code failure} is a bug in Longview
   */
  public static Optional<String> formatMessage(
      Exception failure, @Nullable DataDirectory dataDirectory) {
    if (dataDirectory != null
        && dataDirectory.isNearlyFull()
        && ExitStatus.of(failure) == ExitStatus.FAILURE) {
      String advice = dataDirectory.formatDiskFullMessage();
      return Optional.of(
          advice.equals(failure.getMessage()) ? advice : failure.getMessage() + "\n" + advice);
    }
    if (failure instanceof LongviewException) {
      return Optional.of(String.valueOf(failure.getMessage()));
    }
    if (failure instanceof KafkaException || failure instanceof UncheckedIOException) {
      Throwable cause = Objects.requireNonNullElse(failure.getCause(), failure);
      return Optional.of(
          "The operation failed: " + cause + "\nRun the command again to finish it.");
    }
    return Optional.empty();
  }
}
