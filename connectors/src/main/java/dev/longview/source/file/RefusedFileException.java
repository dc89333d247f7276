package dev.longview.source.file;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.OptionProblem;
import dev.longview.common.text.TerminalEscaper;
import org.jspecify.annotations.Nullable;

/**
 * A refusal that can quote the file's content. The quotation is not part of the message, because
 * messages are logged and stored, where erasure does not reach, and content may be personal data.
 */
public final class RefusedFileException extends InvalidInputException {
  private static final int MAX_QUOTED_LENGTH = 200;

  private final String quotation;

  /** Creates a refusal. {@code quotation} is a sentence, or is empty. */
  RefusedFileException(String message, String quotation) {
    this(message, quotation, null);
  }

  RefusedFileException(String message, String quotation, @Nullable OptionProblem optionProblem) {
    super(message, optionProblem);
    this.quotation = quotation;
  }

  /** Returns the message and the quotation, for the user who supplied the file. */
  public String formatFullMessage() {
    return (getMessage() + " " + quotation).strip();
  }

  /** Shortens {@code text}, and escapes its control characters. */
  static String abbreviate(String text) {
    return TerminalEscaper.escapeLine(
        text.length() > MAX_QUOTED_LENGTH ? text.substring(0, MAX_QUOTED_LENGTH) + "..." : text);
  }
}
