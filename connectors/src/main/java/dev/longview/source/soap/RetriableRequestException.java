package dev.longview.source.soap;

import java.time.Duration;

/** A failed request that may succeed if it is retried. */
final class RetriableRequestException extends Exception {
  enum Kind {
    TOKEN_EXPIRED,
    THROTTLED,
    /** No token could be obtained, so the query itself was not sent. */
    TOKEN_UNAVAILABLE,
    TIMED_OUT,
    REQUEST_FAILED
  }

  private final Kind kind;
  private final Duration retryAfter;

  RetriableRequestException(Kind kind, String message) {
    this(kind, message, Duration.ZERO);
  }

  RetriableRequestException(Kind kind, String message, Duration retryAfter) {
    super(message, null, false, false);
    this.kind = kind;
    this.retryAfter = retryAfter;
  }

  Kind getKind() {
    return kind;
  }

  /** Returns the minimum delay that the server requested. */
  Duration getRetryAfter() {
    return retryAfter;
  }

  /**
   * Returns whether the server may have advanced its cursor past a page that the client never
   * received.
   */
  boolean mayHaveLostPage() {
    return kind == Kind.TIMED_OUT || kind == Kind.REQUEST_FAILED;
  }
}
