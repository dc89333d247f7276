package dev.longview.service.subject;

import dev.longview.streams.policy.SubjectNames;
import dev.longview.streams.policy.SubjectNames.Kind;
import java.util.Optional;

/**
 * One identifier of a person.
 *
 * @param value the result of {@link SubjectNames#normalize}, which is never empty
 */
public record Identifier(Kind kind, String value) {
  /** Normalizes {@code text}; empty if it is not an identifier of {@code kind}. */
  public static Optional<Identifier> parse(Kind kind, String text) {
    String value = SubjectNames.normalize(kind, text);
    return value.isEmpty() ? Optional.empty() : Optional.of(new Identifier(kind, value));
  }

  /** Parses {@code text} as an email address or a mobile number. No text is both. */
  public static Optional<Identifier> parseAddress(String text) {
    return parse(Kind.EMAIL_ADDRESS, text).or(() -> parse(Kind.MOBILE_NUMBER, text));
  }

  boolean isAddress() {
    return kind == Kind.EMAIL_ADDRESS || kind == Kind.MOBILE_NUMBER;
  }

  /**
   * Whether it is a SubscriberID that Marketing Cloud does not assign: a filler of 0, or a negative
   * placeholder. Such an id links no rows.
   */
  boolean isPlaceholder() {
    return kind == Kind.SUBSCRIBER_ID && Long.parseLong(value) <= 0;
  }
}
