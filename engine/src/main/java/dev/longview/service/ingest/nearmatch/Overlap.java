package dev.longview.service.ingest.nearmatch;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Counts how the sends that two sets of events have in common match. */
final class Overlap {
  /** One or two repeated opens can be a whole number of hours apart by chance. */
  private static final int MIN_NEAR_MATCH_COUNT = 3;

  private static final Duration HOUR = Duration.ofHours(1);

  /** Ordered from the closest match to the most distant. */
  enum MatchType {
    SAME,
    OTHER_BATCH,
    SHIFTED,
    OTHER_EVENT
  }

  /** How an event relates to another event of the same job, list and subscriber. */
  record Match(MatchType type, Duration shift) {
    static final Match SAME = new Match(MatchType.SAME, Duration.ZERO);
    static final Match OTHER_BATCH = new Match(MatchType.OTHER_BATCH, Duration.ZERO);
    static final Match OTHER_EVENT = new Match(MatchType.OTHER_EVENT, Duration.ZERO);

    static Match ofShift(Duration shift) {
      return new Match(MatchType.SHIFTED, shift);
    }

    boolean isNearMatch() {
      return type == MatchType.OTHER_BATCH || type == MatchType.SHIFTED;
    }
  }

  private final Map<Match, Integer> counts = new HashMap<>();
  private final int totalCount;

  Overlap(List<Comparison> comparisons) {
    comparisons.forEach(comparison -> counts.merge(comparison.match(), 1, Integer::sum));
    totalCount = comparisons.size();
  }

  /** Describes the mismatch if a majority of the compared sends differ only in BatchID. */
  Optional<String> diagnoseBatchMismatch() {
    int otherBatchCount = getCount(Match.OTHER_BATCH);
    return isMajority(otherBatchCount)
        ? Optional.of(
            formatRatio(otherBatchCount)
                + " differ only in BatchID, and would be stored twice. Tracking Extracts, data views and the API may number batches differently")
        : Optional.empty();
  }

  /** Describes the mismatch if a majority of the compared sends have the same time offset. */
  Optional<String> diagnoseShift() {
    return counts.keySet().stream()
        .filter(match ->
            match.type() == MatchType.SHIFTED && isMajority(countWithDaylightSaving(match)))
        .max(Comparator.comparingInt(this::getCount))
        .map(match ->
            formatRatio(countWithDaylightSaving(match))
                + " are "
                + formatShift(match.shift())
                + " than events that are otherwise the same. The time zone of one of the two is likely wrong");
  }

  /** A wrong time zone with daylight saving time causes two offsets, one hour apart. */
  private int countWithDaylightSaving(Match match) {
    return getCount(match)
        + Math.max(
            getCount(Match.ofShift(match.shift().plus(HOUR))),
            getCount(Match.ofShift(match.shift().minus(HOUR))));
  }

  private int getCount(Match match) {
    return counts.getOrDefault(match, 0);
  }

  private boolean isMajority(int count) {
    return count >= MIN_NEAR_MATCH_COUNT && 2 * count > totalCount;
  }

  private String formatRatio(int count) {
    return count + " of the " + totalCount + " compared";
  }

  private static String formatShift(Duration shift) {
    BigDecimal hours = BigDecimal.valueOf(shift.abs().toMinutes() / 60.0).stripTrailingZeros();
    return hours.toPlainString()
        + (shift.abs().equals(HOUR) ? " hour " : " hours ")
        + (shift.isNegative() ? "earlier" : "later");
  }
}
