package dev.longview.common.errors;

import java.io.Serializable;

/** A query that has an error at a known position of its text. */
public final class InvalidQueryException extends InvalidInputException {
  /**
   * A position in a query.
   *
   * @param line counted from 1
   * @param column counted from 1, in UTF-16 code units
   */
  public record Position(int line, int column) implements Serializable {
    /** Returns the position of the character at {@code index} of {@code text}. */
    public static Position of(String text, int index) {
      String prefix = text.substring(0, index);
      return new Position(
          1 + (int) prefix.chars().filter(character -> character == '\n').count(),
          index - prefix.lastIndexOf('\n'));
    }
  }

  private final Position position;

  public InvalidQueryException(String message, Position position) {
    super("%s\nAt line %d, column %d.".formatted(message, position.line(), position.column()));
    this.position = position;
  }

  public Position getPosition() {
    return position;
  }
}
