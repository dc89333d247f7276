package dev.longview.service.coverage.volume;

import static dev.longview.service.coverage.volume.UnitResponses.BOUNCES;
import static dev.longview.service.coverage.volume.UnitResponses.OPENS;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Distinguishes lost sends from a pause in sending, with the unit's opens as evidence. During a
 * pause, opens decay. During a loss, they either stop too or continue as if there had been sends.
 */
final class MissingSends {
  /** The maximum evidence from the sends themselves where a skipped send may explain them. */
  private static final double MAX_SKIP_EVIDENCE = 3;

  /** The same maximum from {@link #MIN_PAUSE_HOURS} on, since such a pause is much rarer. */
  private static final double MAX_PAUSE_EVIDENCE = 6;

  /** Opens are consistent with a pause if they fall below this share of their weekly baseline. */
  private static final double MAX_PAUSE_OPENS_SHARE = 0.6;

  /** The usual count of opens that can refute a pause of several days. */
  private static final double MIN_USUAL_OPEN_COUNT = 50;

  private static final int MIN_PAUSE_HOURS = 5 * Hours.PER_DAY;

  /**
   * Neither sends nor opens for this long is not a pause, if this many sends were expected.
   * Triggered sends seldom pause, so {@link #MIN_PAUSE_HOURS} are enough in a unit that has them.
   */
  private static final int MAX_SILENCE_HOURS = 2 * Hours.PER_WEEK;

  private static final double MIN_SILENCE_SEND_COUNT = 200;

  /** The same count for a silence of any length, if opens usually end soon after each send. */
  private static final double MIN_ABRUPT_SILENCE_SEND_COUNT = 30;

  private static final int MIN_FLOW_SILENCE_HOURS = 6;

  private final WeeklyBaseline sends;
  private final WeeklyBaseline usualOpens;
  private final ResponseBaseline opens;
  private final UnitResponses responses;
  private final boolean hasLateOpens;
  private final NavigableMap<Integer, Candidate> lowOpensByEnd = new TreeMap<>();

  MissingSends(WeeklyBaseline sends, WeeklyBaseline usualOpens, UnitResponses responses) {
    this.sends = sends;
    this.usualOpens = usualOpens;
    this.responses = responses;
    opens = responses.findBaseline(OPENS).orElseThrow();
    hasLateOpens = opens.hasLateResponses();
    for (Candidate candidate : responses.listCandidates(OPENS)) {
      lowOpensByEnd.put(candidate.range().to(), candidate);
    }
  }

  /** Lists the parts of {@code run}, which has few sends, that are losses; none for a pause. */
  List<Hours> listLosses(Hours run) {
    List<Hours> losses = new ArrayList<>();
    findLossWithOpens(run).ifPresent(losses::add);
    findSilentLoss(run).ifPresent(losses::add);
    findLossOfSendsOnly(run).or(() -> findUnexplainedSilence(run)).ifPresent(losses::add);
    return losses;
  }

  /** Finds hours in which the opens stop too, and are followed by responses to unknown sends. */
  private Optional<Hours> findLossWithOpens(Hours run) {
    Hours loss = null;
    for (Candidate candidate : listOverlappingOpens(run)) {
      Hours range = candidate.range().intersect(run);
      double evidence =
          range.length() == candidate.range().length()
              ? candidate.evidence()
              : responses.computeEvidence(OPENS, range);
      if (evidence == 0 || candidate.isImplausible()) {
        // The unit's model reports the sends as missing wherever the opens are.
        continue;
      }
      double surplusEvidence =
          opens.findSurplus(new Hours(range.to(), range.to() + 2 * Hours.PER_DAY), true).evidence();
      double sendEvidence = computeSendEvidence(range);
      if (evidence + surplusEvidence + sendEvidence >= Evidence.THRESHOLD) {
        loss = loss == null ? range : loss.extendToInclude(range);
      }
    }
    return Optional.ofNullable(loss);
  }

  private Collection<Candidate> listOverlappingOpens(Hours run) {
    Map.Entry<Integer, Candidate> last = lowOpensByEnd.ceilingEntry(run.to());
    int lastEnd =
        last != null && last.getValue().range().overlaps(run) ? last.getKey() : run.to() - 1;
    return run.isEmpty()
        ? List.of()
        : lowOpensByEnd.subMap(run.from(), false, lastEnd, true).values();
  }

  private double computeSendEvidence(Hours range) {
    double evidence = sends.computeVolumeEvidence(range);
    // The evidence reaches the threshold only if no reference day was skipped.
    double maxEvidence =
        evidence < Evidence.THRESHOLD ? getMaxSendEvidence(range) : MAX_PAUSE_EVIDENCE;
    return Math.min(evidence, Math.max(maxEvidence, sends.computeContinuityEvidence(range)));
  }

  private static double getMaxSendEvidence(Hours range) {
    return range.length() < MIN_PAUSE_HOURS ? MAX_SKIP_EVIDENCE : MAX_PAUSE_EVIDENCE;
  }

  /** Finds hours without opens that are too long for a pause, or that no late opens were due in. */
  private Optional<Hours> findSilentLoss(Hours run) {
    if (run.length() < MIN_PAUSE_HOURS && hasLateOpens) {
      return Optional.empty();
    }
    Hours silence = opens.span.findLongestSilence(run);
    boolean excludesPause =
        hasLateOpens
            ? silence.length()
                    >= (sends.isSpreadOverDays(run) ? MIN_PAUSE_HOURS : MAX_SILENCE_HOURS)
                && sends.estimateCount(silence) >= MIN_SILENCE_SEND_COUNT
            : sends.estimateCount(silence) >= MIN_ABRUPT_SILENCE_SEND_COUNT;
    return excludesPause && sends.computeEvidence(silence) >= Evidence.THRESHOLD
        ? Optional.of(
            sends.trimIdleHours(silence).extendToInclude(usualOpens.trimIdleHours(silence)))
        : Optional.empty();
  }

  /** Tests whether the responses in {@code run} are too many for the sends that remain. */
  private Optional<Hours> findLossOfSendsOnly(Hours run) {
    double surplusEvidence = computeSurplusEvidence(run);
    if (surplusEvidence + getMaxSendEvidence(run) < Evidence.THRESHOLD) {
      return Optional.empty();
    }
    double sendEvidence = sends.computeEvidence(run);
    double evidence = surplusEvidence + Math.min(sendEvidence, getMaxSendEvidence(run));
    return evidence >= Evidence.THRESHOLD
        ? Optional.of(sends.trimIdleHours(run))
        : Optional.empty();
  }

  /**
   * Finds a stop of several days, or of a steady flow, that the opens do not show to be a pause.
   */
  private Optional<Hours> findUnexplainedSilence(Hours run) {
    Hours silence = sends.span.findLongestSilence(run);
    boolean excludesPause =
        silence.length() >= MIN_PAUSE_HOURS ? hasUsualOpens(silence) : interruptsFlow(silence);
    return excludesPause && sends.computeEvidence(silence) >= Evidence.THRESHOLD
        ? Optional.of(sends.trimIdleHours(silence))
        : Optional.empty();
  }

  /**
   * Whether {@code silence} interrupts a steady flow of sends, and a day off does not explain it.
   */
  private boolean interruptsFlow(Hours silence) {
    double continuityEvidence =
        silence.length() < MIN_FLOW_SILENCE_HOURS ? 0 : sends.computeContinuityEvidence(silence);
    if (continuityEvidence < Evidence.THRESHOLD) {
      return false;
    }
    boolean runsDayAndNight = continuityEvidence >= 2 * Evidence.THRESHOLD;
    boolean tooFewToAffectOpens = sends.estimateCount(silence) < sends.getMeanDailyCount() / 2;
    return runsDayAndNight || tooFewToAffectOpens || hasUsualOpens(silence);
  }

  private boolean hasUsualOpens(Hours range) {
    double usualCount = usualOpens.estimateCount(range);
    return usualCount >= MIN_USUAL_OPEN_COUNT
        && opens.span.sumCounts(range) >= MAX_PAUSE_OPENS_SHARE * usualCount;
  }

  /** Returns the evidence of responses to unknown sends. Bounces only corroborate the opens. */
  private double computeSurplusEvidence(Hours run) {
    Candidate surplus = opens.findSurplus(run, false);
    double evidence = surplus.evidence();
    if (2 * evidence + getMaxSendEvidence(run) < Evidence.THRESHOLD) {
      return evidence;
    }
    // Bounces arrive with the send, which is close to the start of the opens.
    Hours sendHours =
        new Hours(surplus.range().from() - 3, surplus.range().from() + 6).intersect(run);
    double bounceEvidence =
        responses
            .findBaseline(BOUNCES)
            .map(bounces -> bounces.findSurplus(sendHours, false).evidence())
            .orElse(0.0);
    return evidence + Math.min(evidence, bounceEvidence);
  }
}
