package dev.longview.service.coverage;

import dev.longview.service.coverage.volume.Deficit;
import dev.longview.service.coverage.volume.Series;
import dev.longview.service.coverage.volume.TimeRange;
import dev.longview.service.coverage.volume.VolumeModel;
import dev.longview.storage.metadata.Days;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Converts the time ranges in which one series lacks events to {@link Gap}s, which have days. */
record SeriesGaps(Series series, VolumeModel model, DayRanges dayRanges) {
  /** A partial gap neither starts nor ends on a day that lacks fewer events. */
  private static final int MIN_DAY_LOSS = 3;

  /** A day next to an empty day is a partial gap only if it lacks at least this many events. */
  private static final int MIN_PARTIAL_LOSS = 20;

  /** Such a day must also have less than this fraction of its expected events. */
  private static final double MAX_PARTIAL_FRACTION = 0.75;

  /** A series with fewer events has no rate, so any silence before or after them is plausible. */
  private static final int MIN_EVENT_COUNT = 10;

  boolean hasRate() {
    return series
        .counts()
        .findSpan()
        .filter(span -> series.counts().sumCounts(span) >= MIN_EVENT_COUNT)
        .isPresent();
  }

  /** Returns the range from the first event to the last, without a few old outliers. */
  Optional<TimeRange> findEventSpan() {
    return series.counts().findSpan().map(_ -> model.getSpan(series.key()));
  }

  List<Deficit> listDeficits() {
    return findEventSpan().isEmpty() ? List.of() : model.listDeficits(series.key());
  }

  /** Whether the series could plausibly have no events between {@code instant} and its events. */
  boolean isPlausiblySilentUntil(Instant instant) {
    return findEventSpan()
        .flatMap(span ->
            instant.isBefore(span.from())
                ? Optional.of(new TimeRange(instant, span.from()))
                : Optional.of(span.to())
                    .filter(instant::isAfter)
                    .map(end -> new TimeRange(end, instant)))
        .map(silence -> model.isPlausibleSilence(series.key(), silence))
        .orElse(true);
  }

  /**
   * Lists the unconfirmed parts of {@code range}, before and after the days of the series' events,
   * in which it is implausible to have none.
   */
  List<TimeRange> listImplausibleSilences(TimeRange range) {
    if (!hasRate()) {
      return List.of();
    }
    TimeRange events = dayRanges.toRange(dayRanges.toOverlappedDays(findEventSpan().orElseThrow()));
    IntervalSet explained = getConfirmed();
    explained.add(events);
    return explained.listComplement(range).stream()
        .filter(silence ->
            !isPlausiblySilentUntil(
                silence.from().isBefore(events.from()) ? silence.from() : silence.to()))
        .toList();
  }

  /** Returns the gaps of the parts of {@code range} that are not confirmed. */
  List<Gap> createUnconfirmedGaps(TimeRange range, Gap.Cause cause) {
    return getConfirmed().listComplement(range).stream()
        .flatMap(part -> createGaps(part, cause, null).stream())
        .toList();
  }

  /**
   * Returns one gap for each run of empty days in {@code range}, and one for each other run of days
   * that lacks many events. A range without an empty day is one partial gap.
   *
   * @param totalLoss the estimated loss in {@code range}, if it is known
   */
  List<Gap> createGaps(TimeRange range, Gap.Cause cause, @Nullable Long totalLoss) {
    Days days = dayRanges.toOverlappedDays(range);
    List<Days> emptyRuns = days.findRuns(this::isEmptyDay);
    if (emptyRuns.isEmpty()) {
      // A deficit may extend into the idle hours of an adjacent day.
      Days lossDays =
          days
              .findRuns(day ->
                  cause != Gap.Cause.LOW_VOLUME
                      || estimateLoss(intersect(new Days(day, day), range)) >= MIN_DAY_LOSS)
              .stream()
              .reduce(Days::extendToInclude)
              .orElse(days);
      return List.of(
          createGap(
              lossDays,
              Gap.Kind.PARTIAL,
              cause,
              totalLoss == null ? estimateLoss(range) : totalLoss));
    }
    List<Gap> gaps = new ArrayList<>();
    for (Days run : emptyRuns) {
      long loss = estimateLoss(dayRanges.toRange(run));
      boolean isBusy =
          cause == Gap.Cause.LOW_VOLUME && loss >= (long) MIN_PARTIAL_LOSS * run.length();
      gaps.add(createGap(isBusy ? trimIdleDays(run) : run, Gap.Kind.MISSING, cause, loss));
    }
    for (Days run : days.findRuns(day -> !isEmptyDay(day))) {
      long loss = estimateLoss(intersect(run, range));
      if (cause == Gap.Cause.BETWEEN_WINDOWS
          || (loss >= MIN_PARTIAL_LOSS && isFarBelowEstimate(dayRanges.toRange(run)))) {
        gaps.add(createGap(run, Gap.Kind.PARTIAL, cause, loss));
      }
    }
    return List.copyOf(gaps);
  }

  /** Removes the days at both ends on which the series never has events, such as a weekend. */
  private Days trimIdleDays(Days days) {
    Predicate<LocalDate> isActive = day -> estimateLoss(dayRanges.toRange(day)) > 0;
    return new Days(
        days.stream().filter(isActive).findFirst().orElse(days.from()),
        days.stream().toList().reversed().stream().filter(isActive).findFirst().orElse(days.to()));
  }

  Gap createGap(Days days, Gap.Kind kind, Gap.Cause cause, long estimatedLoss) {
    return new Gap(
        series.key().table(),
        days,
        kind,
        cause,
        series.key().businessUnit(),
        estimatedLoss > 0 ? estimatedLoss : null);
  }

  /** Returns the kind of a gap on {@code days}. */
  Gap.Kind getKind(Days days) {
    return days.stream().allMatch(this::isEmptyDay) ? Gap.Kind.MISSING : Gap.Kind.PARTIAL;
  }

  private boolean isEmptyDay(LocalDate day) {
    return DayRanges.sumContainedHours(series.counts(), dayRanges.toRange(day)) == 0;
  }

  private IntervalSet getConfirmed() {
    IntervalSet confirmed = new IntervalSet();
    series.confirmed().forEach(confirmed::add);
    return confirmed;
  }

  private TimeRange intersect(Days days, TimeRange range) {
    TimeRange dayRange = dayRanges.toRange(days);
    return new TimeRange(
        Collections.max(List.of(range.from(), dayRange.from())),
        Collections.min(List.of(range.to(), dayRange.to())));
  }

  private boolean isFarBelowEstimate(TimeRange range) {
    return series.counts().sumCounts(range)
        < MAX_PARTIAL_FRACTION * model.estimateCount(series.key(), range);
  }

  private long estimateLoss(TimeRange range) {
    return findEventSpan().isEmpty()
        ? 0
        : model.estimateCount(series.key(), range)
            - DayRanges.sumContainedHours(series.counts(), range);
  }
}
