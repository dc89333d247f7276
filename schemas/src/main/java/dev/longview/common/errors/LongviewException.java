package dev.longview.common.errors;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A failure whose message states its cause and remedy, so it is shown without a stack trace. */
public class LongviewException extends RuntimeException {
  private final @Nullable OptionProblem optionProblem;

  public LongviewException(String message) {
    super(message);
    optionProblem = null;
  }

  /** Creates a failure that has the option problem of {@code cause}, if any. */
  public LongviewException(String message, Throwable cause) {
    super(message, cause);
    optionProblem = cause instanceof LongviewException known ? known.optionProblem : null;
  }

  public LongviewException(String message, @Nullable OptionProblem optionProblem) {
    super(message);
    this.optionProblem = optionProblem;
  }

  public Optional<OptionProblem> findOptionProblem() {
    return Optional.ofNullable(optionProblem);
  }
}
