package dev.longview.common.errors;

import org.jspecify.annotations.Nullable;

/** Invalid usage, or input that was rejected entirely. No state was changed. */
public class InvalidInputException extends LongviewException {
  public InvalidInputException(String message) {
    super(message);
  }

  public InvalidInputException(String message, Throwable cause) {
    super(message, cause);
  }

  public InvalidInputException(String message, @Nullable OptionProblem optionProblem) {
    super(message, optionProblem);
  }

  /** Creates a refusal whose message is the reason of {@code problem}, and then {@code remedy}. */
  public InvalidInputException(OptionProblem problem, String remedy) {
    super(problem.reason() + " " + remedy, problem);
  }
}
