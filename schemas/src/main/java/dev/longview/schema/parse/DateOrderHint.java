package dev.longview.schema.parse;

/** What a single year-last date indicates about the order of its day and month. */
public enum DateOrderHint {
  /** {@code 25/12/2026}. */
  DAY_FIRST,
  /** {@code 12/25/2026}. */
  MONTH_FIRST,
  /**
   * Valid in both orders, but exactly in Marketing Cloud's format, {@code 3/12/2026 4:06:37 AM}: no
   * leading zero in the month, day or hour, and AM or PM in upper case.
   */
  MARKETING_CLOUD,
  /** Valid in both orders. */
  NONE
}
