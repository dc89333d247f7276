package dev.longview.source.file.format;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.OptionProblem;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * The rest of a file can't be parsed. The message continues a sentence that begins with the file's
 * name.
 */
public final class MalformedFileException extends IOException {
  private final @Nullable OptionProblem optionProblem;

  public MalformedFileException(String message) {
    super(message);
    optionProblem = null;
  }

  /**
   * Creates an exception whose message is the reason of {@code problem}, and then {@code remedy}.
   */
  MalformedFileException(OptionProblem problem, String remedy) {
    super(problem.reason() + " " + remedy);
    optionProblem = problem;
  }

  /** Converts this to a refusal whose message begins with {@code fileName}. */
  public InvalidInputException toRefusal(String fileName) {
    return new InvalidInputException(
        fileName + " " + getMessage(),
        optionProblem == null
            ? null
            : optionProblem.option().createProblem(fileName + " " + optionProblem.reason()));
  }
}
