package dev.longview.service.coverage;

import dev.longview.storage.metadata.Days;

/** The reason why a period counts as covered, strongest first. */
public enum Evidence {
  /** A pull or a declared load held every event of the period. */
  WINDOW,
  /** A user confirmed that no events of the period are missing. */
  ACCEPTANCE,
  /** The source's totals agree with the history for every job that was sent in the period. */
  RECONCILIATION,
  /** Only the volume of events was checked, and it is plausible. */
  STATISTICS;

  /** Consecutive days that rest on one kind of evidence. */
  public record Period(Days days, Evidence evidence) {}
}
