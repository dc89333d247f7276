package dev.longview.service.coverage.volume;

import static java.util.Objects.requireNonNull;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds the ranges in which a business unit has fewer responses than its sends predict. */
final class UnitResponses {
  static final String SENT = "sent";
  static final String OPENS = ResponseTable.OPENS.tableName;
  static final String BOUNCES = ResponseTable.BOUNCES.tableName;

  /** The evidence against any one day being a holiday. */
  private static final double HOLIDAY_EVIDENCE = 4;

  /** Opens with less evidence than this do not add to the evidence of missing sends. */
  private static final double MIN_OPENS_EVIDENCE = 3;

  /** A send late in an hour, or a brief delay at the source, can explain a shorter range. */
  private static final int MIN_HOURS = 4;

  private final Map<String, ResponseBaseline> baselines = new LinkedHashMap<>();
  private final Map<String, List<Candidate>> candidates = new LinkedHashMap<>();

  /** Fits each response table in {@code spans} that has events during the unit's sends. */
  UnitResponses(Map<String, EventSpan> spans, ZoneId zone) {
    EventSpan sent = spans.get(SENT);
    if (sent == null) {
      return;
    }
    int endHour = sent.hours.to();
    for (ResponseTable table : ResponseTable.values()) {
      endHour = Math.max(endHour, spans.getOrDefault(table.tableName, sent).hours.to());
    }
    RecentSends sends = new RecentSends(sent, endHour + 2 * Hours.PER_WEEK, zone);
    for (ResponseTable table : ResponseTable.values()) {
      EventSpan span = spans.get(table.tableName);
      if (span != null && !ResponseBaseline.selectFittedHours(span, sends).isEmpty()) {
        baselines.put(table.tableName, new ResponseBaseline(table, span, sends));
      }
    }
  }

  /** Whether {@code tableName} holds sends or responses to them. */
  static boolean isEmailTable(String tableName) {
    for (ResponseTable table : ResponseTable.values()) {
      if (table.tableName.equals(tableName)) {
        return true;
      }
    }
    return tableName.equals(SENT);
  }

  /** Returns the baseline of {@code table}; empty unless it is predicted from the sends. */
  Optional<ResponseBaseline> findBaseline(String table) {
    return Optional.ofNullable(baselines.get(table));
  }

  /** Lists the low runs of {@code table}, which must have a baseline, oldest first. */
  List<Candidate> listCandidates(String table) {
    return candidates.computeIfAbsent(table, this::findCandidates);
  }

  private List<Candidate> findCandidates(String table) {
    ResponseBaseline baseline = getBaseline(table);
    List<Candidate> found = new ArrayList<>();
    for (Hours run :
        baseline.listLowRuns(table.equals(OPENS) ? MIN_OPENS_EVIDENCE : Evidence.THRESHOLD)) {
      Candidate candidate = new Candidate(run, computeEvidence(table, run));
      Hours silence = baseline.span.findLongestSilence(run);
      if (!candidate.isImplausible() && silence.length() < run.length()) {
        double evidence = computeEvidence(table, silence);
        candidate = evidence > candidate.evidence() ? new Candidate(silence, evidence) : candidate;
      }
      if (candidate.evidence() >= MIN_OPENS_EVIDENCE) {
        found.add(candidate);
      }
    }
    return found;
  }

  /**
   * Returns the evidence that {@code range} has too few rows in {@code table}. The other response
   * tables can add to the evidence of the opens.
   */
  double computeEvidence(String table, Hours range) {
    ResponseBaseline baseline = getBaseline(table);
    if (range.length() < MIN_HOURS
        || !isLow(baseline, baseline.span.sumCounts(range), baseline.estimateCount(range))
        || baseline.followsDailyBatch(range)) {
      return 0;
    }
    double evidence = computePooledEvidence(baseline, List.of(baseline), range);
    if (!table.equals(OPENS)) {
      return evidence;
    }
    List<ResponseBaseline> pooled = new ArrayList<>(baselines.values());
    pooled.removeIf(
        other -> !other.span.hours.overlaps(range) && other.table != ResponseTable.OPENS);
    return Math.max(evidence, computePooledEvidence(baseline, pooled, range));
  }

  private static double computePooledEvidence(
      ResponseBaseline tested, List<ResponseBaseline> pooled, Hours range) {
    long observed = 0;
    double expected = 0;
    for (ResponseBaseline baseline : pooled) {
      observed += baseline.span.sumCounts(range);
      expected += baseline.computeMinLocalRatio(range) * baseline.estimateCount(range);
    }
    if (!isLow(tested, observed, expected)) {
      return 0;
    }
    double shape = tested.computeShape(range);
    double evidence = Evidence.computeDeficit(observed, expected, shape);
    // Each alternative explanation limits the evidence to what counts against that explanation.
    if (evidence > HOLIDAY_EVIDENCE) {
      double holidayExpected = expected * tested.computeHolidayRatio(range);
      evidence =
          Math.min(
              evidence,
              HOLIDAY_EVIDENCE + Evidence.computeDeficit(observed, holidayExpected, shape));
    }
    double noResponseEvidence =
        -Math.log(tested.table.noResponseProbability)
            * Math.max(1, tested.countSendDays(range) / 2);
    if (evidence > noResponseEvidence) {
      double lateExpected = 0;
      for (ResponseBaseline baseline : pooled) {
        lateExpected +=
            baseline.computeMinLocalRatio(range) * baseline.estimateLateResponses(range);
      }
      noResponseEvidence +=
          Evidence.computeDeficit(observed, lateExpected, shape)
              + tested.computeResumptionEvidence(range);
    }
    return Math.min(evidence, noResponseEvidence);
  }

  private static boolean isLow(ResponseBaseline baseline, long observed, double expected) {
    return observed <= baseline.table.maxObservedShare * expected + 1;
  }

  private ResponseBaseline getBaseline(String table) {
    return requireNonNull(baselines.get(table), table);
  }
}
