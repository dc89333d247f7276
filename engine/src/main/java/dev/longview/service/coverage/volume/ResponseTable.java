package dev.longview.service.coverage.volume;

import java.util.Locale;

/** The tables whose rows are responses to a send. */
enum ResponseTable {
  OPENS(0.001, 0.1, Integer.MAX_VALUE, 3600),
  CLICKS(0.02, 0.01, Integer.MAX_VALUE, 1600),
  BOUNCES(0, 0.01, 48, 1600),
  UNSUBSCRIBES(0.02, 0.01, Integer.MAX_VALUE, 1600),
  COMPLAINTS(0.02, 0.01, Integer.MAX_VALUE, 800);

  final String tableName = name().toLowerCase(Locale.ROOT);

  /** The probability that a send has no rows here, as a send without links has no clicks. */
  final double noResponseProbability;

  /** A range with more than this share of its expected count may be a send with few responses. */
  final double maxObservedShare;

  /** No rows are expected this long after the last send. Bounces end with the delivery retries. */
  final int maxDelayHours;

  /** The maximum number of hours that the regression reads, which bounds its time. */
  final int maxSampleCount;

  ResponseTable(
      double noResponseProbability,
      double maxObservedShare,
      int maxDelayHours,
      int maxSampleCount) {
    this.noResponseProbability = noResponseProbability;
    this.maxObservedShare = maxObservedShare;
    this.maxDelayHours = maxDelayHours;
    this.maxSampleCount = maxSampleCount;
  }
}
