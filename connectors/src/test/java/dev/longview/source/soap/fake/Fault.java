package dev.longview.source.soap.fake;

/** The failures that the fake server can inject into a Retrieve call. */
public enum Fault {
  /** Invalidates every token issued so far. */
  TOKEN_EXPIRED,
  RATE_LIMITED,
  /** HTTP 200, with an OverallStatus that starts with "Error". */
  ERROR_STATUS,
  /**
   * As {@link #ERROR_STATUS}, with the error for an installed package that lacks the required
   * scope.
   */
  NO_PERMISSION,
  /** HTTP 503 with an HTML body, as a proxy would send. */
  UNAVAILABLE,
  /** The server advances past the page and never responds. */
  NO_REPLY,
  /**
   * The server advances past the page, sends half of the response and keeps the connection open.
   */
  STALLED,
  /** The server advances past the page, sends half of the response and ends it. */
  TRUNCATED
}
