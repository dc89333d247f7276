package dev.longview.source.file.format;

import java.util.Locale;

/**
 * A record exceeds a documented limit. It is unchecked, because it is thrown inside parser
 * callbacks.
 */
final class LimitExceededException extends RuntimeException {
  LimitExceededException(String subject, int limit, String units) {
    super(
        String.format(Locale.ROOT, "%s of more than %,d %s", subject, limit, units),
        null,
        false,
        false);
  }

  static LimitExceededException forField() {
    return new LimitExceededException("a field", Records.MAX_FIELD_CHARACTERS, "characters");
  }

  MalformedFileException toMalformedFileException(long lineNumber) {
    return new MalformedFileException(
        "has "
            + getMessage()
            + " at line "
            + lineNumber
            + ", which is over the limit. Look there for a missing line end or an unclosed quote.");
  }
}
