package dev.longview.service.coverage;

import dev.longview.storage.metadata.GapAcknowledgement;

/** The coverage state of one table on one day. */
public enum DayState {
  EVENTS,
  /** No events, and a load's window covers the entire day. */
  DECLARED,
  /** No events, and a {@link GapAcknowledgement} confirms that there were none. */
  ACCEPTED,
  /** No events, which is plausible for this table. */
  QUIET,
  /** Some or all of its events are missing. */
  GAP,
  /** Before the start of the history, or after the last loaded day. */
  OUTSIDE
}
