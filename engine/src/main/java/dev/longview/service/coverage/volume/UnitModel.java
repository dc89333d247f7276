package dev.longview.service.coverage.volume;

import static dev.longview.service.coverage.volume.UnitResponses.BOUNCES;
import static dev.longview.service.coverage.volume.UnitResponses.OPENS;
import static dev.longview.service.coverage.volume.UnitResponses.SENT;
import static dev.longview.service.coverage.volume.UnitResponses.isEmailTable;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Finds the deficits of one business unit, using each of its tables as evidence for the others. */
final class UnitModel {
  /** The expected count at which a low range shares a deficit that was found elsewhere. */
  static final double MIN_EXPECTED_COUNT = 5;

  /** A range is low if it has at most this share of its expected count. */
  static final double MAX_OBSERVED_SHARE = 0.25;

  /** After a day with this many opens, their decay alone does not explain a silence. */
  private static final int MIN_INTERRUPTED_DAILY_COUNT = 50;

  /** The variation between sends does not explain a silence across this many days of sends. */
  private static final int MIN_SILENT_SEND_DAYS = 5;

  private final Map<String, EventSpan> spans;
  private final UnitResponses responses;
  private final Map<String, WeeklyBaseline> weeklyBaselines = new HashMap<>();
  private final Map<String, List<Hours>> detectedRanges = new HashMap<>();

  /** Null unless the opens can distinguish a pause in sending from a loss. */
  private final @Nullable MissingSends missingSends;

  UnitModel(Map<String, EventSpan> spans, ZoneId zone) {
    this.spans = spans;
    responses = new UnitResponses(spans, zone);
    missingSends =
        responses.findBaseline(OPENS).filter(ResponseBaseline::followsSends).isPresent()
            ? new MissingSends(getWeeklyBaseline(SENT), getWeeklyBaseline(OPENS), responses)
            : null;
  }

  private EventSpan getSpan(String table) {
    return Objects.requireNonNull(spans.get(table), table);
  }

  /** Lists the ranges that lack events in {@code table}, in any order and possibly overlapping. */
  List<Hours> listShortRanges(String table) {
    List<Hours> ranges = new ArrayList<>(getDetectedRanges(table));
    for (String otherTable : spans.keySet()) {
      if (isEmailTable(table) && isEmailTable(otherTable) && !otherTable.equals(table)) {
        for (Hours otherRange : getDetectedRanges(otherTable)) {
          Hours range = otherRange.intersect(getSpan(table).hours);
          // The opens have the most events, so their own bounds are the most precise.
          boolean alreadyBounded =
              table.equals(OPENS) && getDetectedRanges(OPENS).stream().anyMatch(range::overlaps);
          if (!alreadyBounded
              && !hasPredictedResponses(table, range)
              && isLow(table, range, MIN_EXPECTED_COUNT)) {
            ranges.add(range);
          }
        }
      }
    }
    return ranges;
  }

  /** Whether {@code range} has the responses of the stored sends, even if other sends are lost. */
  private boolean hasPredictedResponses(String table, Hours range) {
    long observed = getSpan(table).sumCounts(range);
    return responses
        .findBaseline(table)
        .filter(baseline -> observed > 1 + MAX_OBSERVED_SHARE * baseline.estimateCount(range))
        .isPresent();
  }

  /** Whether {@code range} lacks most of an expected count of at least {@code minExpectedCount}. */
  boolean isLow(String table, Hours range, double minExpectedCount) {
    double expected = estimateCount(table, range);
    return expected >= minExpectedCount
        && getSpan(table).sumCounts(range) <= MAX_OBSERVED_SHARE * expected
        // The time of a send varies, so a fraction of one is expected in many hours.
        && (!table.equals(SENT)
            || getWeeklyBaseline(SENT).isSteadyFlow(range)
            || expected >= getWeeklyBaseline(SENT).getMeanDailyCount() / 2);
  }

  double estimateCount(String table, Hours range) {
    ResponseBaseline baseline = responses.findBaseline(table).orElse(null);
    if (baseline == null) {
      return getWeeklyBaseline(table).estimateCount(range);
    }
    // The prediction from the sends is too low if they are missing too.
    boolean lacksSends =
        range.intersect(getSpan(SENT).hours).length() < range.length()
            || getSpan(SENT).sumCounts(range)
                < MAX_OBSERVED_SHARE * getWeeklyBaseline(SENT).estimateCount(range);
    double estimate = baseline.estimateCount(range);
    return lacksSends
        ? Math.max(estimate, getWeeklyBaseline(table).estimateCount(range))
        : estimate;
  }

  /**
   * Whether {@code range}, which precedes or follows the span of {@code table}, may be complete.
   */
  boolean isPlausibleSilence(String table, Hours range) {
    if (responses.findBaseline(table).isPresent()) {
      return responses.computeEvidence(table, range) < Evidence.THRESHOLD
          && (listRangesWithoutSends(range).isEmpty() || isPlausibleByWeek(table, range));
    }
    if (table.equals(SENT) && missingSends != null) {
      return missingSends.listLosses(range).isEmpty()
          && range.subtract(List.of(getSpan(OPENS).hours)).stream()
              .allMatch(withoutOpens -> isPlausibleByWeek(SENT, withoutOpens));
    }
    return isPlausibleByWeek(table, range);
  }

  private boolean isPlausibleByWeek(String table, Hours range) {
    return getWeeklyBaseline(table).computeEvidence(range) < Evidence.THRESHOLD;
  }

  /** Lists the parts of {@code range} outside the span of the sends that must have had sends. */
  private List<Hours> listRangesWithoutSends(Hours range) {
    Hours sendHours = getSpan(SENT).hours;
    List<Hours> ranges = new ArrayList<>();
    for (Hours edge :
        List.of(new Hours(range.from(), sendHours.from()), new Hours(sendHours.to(), range.to()))) {
      if (!edge.isEmpty() && !isPlausibleSilence(SENT, edge)) {
        ranges.add(edge);
      }
    }
    return ranges;
  }

  private List<Hours> getDetectedRanges(String table) {
    return detectedRanges.computeIfAbsent(table, this::detectRanges);
  }

  private List<Hours> detectRanges(String table) {
    List<Hours> ranges = new ArrayList<>();
    if (responses.findBaseline(table).isPresent()) {
      for (Candidate candidate : responses.listCandidates(table)) {
        if (candidate.isImplausible() || isSilentDespiteSends(table, candidate.range())) {
          ranges.add(candidate.range());
        }
      }
      for (Hours withoutSends : listRangesWithoutSends(getSpan(table).hours)) {
        detectByWeek(table).stream().filter(withoutSends::overlaps).forEach(ranges::add);
      }
      if (table.equals(OPENS)) {
        ranges.addAll(listInterruptionsBeforeFirstSend());
      }
    } else if (table.equals(SENT) && missingSends != null) {
      for (Hours run : getWeeklyBaseline(SENT).listLowRuns()) {
        ranges.addAll(missingSends.listLosses(run));
      }
    } else {
      ranges.addAll(detectByWeek(table));
    }
    return ranges;
  }

  /**
   * Before the first stored send, opens have no prediction, but a pause can't end them abruptly.
   */
  private List<Hours> listInterruptionsBeforeFirstSend() {
    EventSpan opens = getSpan(OPENS);
    int firstSendHour = getSpan(SENT).hours.from();
    if (opens.sumCounts(opens.hours.from(), firstSendHour) < MIN_INTERRUPTED_DAILY_COUNT) {
      return List.of();
    }
    return detectByWeek(OPENS).stream()
        .filter(run -> run.from() < firstSendHour)
        .filter(run ->
            opens.sumCounts(run.from() - Hours.PER_DAY, run.from()) >= MIN_INTERRUPTED_DAILY_COUNT)
        .toList();
  }

  /**
   * Whether {@code range} is empty although both the sends and the neighboring weeks predict
   * events. This finds a loss in a regular table that is too small for its dispersion to be
   * estimated.
   */
  private boolean isSilentDespiteSends(String table, Hours range) {
    ResponseBaseline baseline = responses.findBaseline(table).orElseThrow();
    // A regular table has at least one event a day.
    double minExpectedCount = Math.max(Evidence.THRESHOLD, (double) range.length() / Hours.PER_DAY);
    return getSpan(table).sumCounts(range) == 0
        && baseline.countSendDays(range) >= MIN_SILENT_SEND_DAYS
        && baseline.computeMinLocalRatio(range) * baseline.estimateCount(range) >= minExpectedCount
        && !isPlausibleByWeek(table, range);
  }

  private List<Hours> detectByWeek(String table) {
    // Without the sends, a decline in responses may be a pause in sending.
    double maxObservedShare = isEmailTable(table) && !table.equals(SENT) ? 0.01 : 1;
    return getWeeklyBaseline(table).listImplausibleRuns(maxObservedShare);
  }

  private WeeklyBaseline getWeeklyBaseline(String table) {
    return weeklyBaselines.computeIfAbsent(
        table,
        _ -> new WeeklyBaseline(getSpan(table), table.equals(SENT) || table.equals(BOUNCES)));
  }
}
