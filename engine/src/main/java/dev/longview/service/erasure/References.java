package dev.longview.service.erasure;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.text.TerminalEscaper;
import dev.longview.service.subject.Identifier;
import dev.longview.service.subject.IdentifierSet;
import dev.longview.streams.policy.SubjectNames.Kind;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Validates the reference of an erasure or an export, which the audit log keeps permanently. */
final class References {
  private static final int MAX_LENGTH = 200;
  private static final Pattern SEPARATORS = Pattern.compile("[\\h,;:()<>\\[\\]\"']+|\\.(?=\\h|$)");

  private References() {}

  /**
   * Checks {@code reference}, if there is one.
   *
   * @throws InvalidInputException if it is not one short line, or has a word that is a key or an
   *     address in {@code identifiers}
   */
  static void checkReference(@Nullable String reference, IdentifierSet identifiers) {
    if (reference == null) {
      return;
    }
    if (reference.isBlank()
        || reference.length() > MAX_LENGTH
        || reference.chars().anyMatch(TerminalEscaper::isControlCharacter)) {
      throw new InvalidInputException(
          "The reference must be one line of 1 to %d characters.".formatted(MAX_LENGTH));
    }
    boolean namesSubject =
        Stream.concat(Stream.of(reference), SEPARATORS.splitAsStream(reference))
            .flatMap(word ->
                Stream.concat(
                    Identifier.parse(Kind.KEY, word).stream(),
                    Identifier.parseAddress(word).stream()))
            .anyMatch(identifiers::contains);
    if (namesSubject) {
      throw new InvalidInputException(
          "The reference contains the person's key or address, and the audit log keeps it permanently. Use a case number instead.");
    }
  }
}
