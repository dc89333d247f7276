package dev.longview.service.coverage.reconciliation;

import dev.longview.readmodel.EventCounts.JobCount;
import dev.longview.service.coverage.reconciliation.SendPeriods.SendPeriod;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Compares the stored counts of each job with the source's totals and with the job's responses. It
 * performs no I/O. A stored count above the total is never a difference, because the total may be
 * older, and {@code clicks} and {@code bounces} can have several rows for one send.
 */
final class JobComparator {
  /** The source's totals still count the events of contacts that it has deleted. */
  private static final double SEND_TOLERANCE = 0.01;

  private static final double RESPONSE_TOLERANCE = 0.05;

  /** A test send can have a total, or responses, without tracked sends. */
  static final int MAX_TEST_SEND_RECIPIENTS = 5;

  /** The time that an event can take to appear in the API or in an extract. */
  static final Duration TRACKING_DELAY = Duration.ofDays(1);

  /** How far one table may be loaded behind another, or behind the totals. */
  private static final Duration MAX_LOAD_LAG = Duration.ofDays(2);

  private final StoredEvents sent;
  private final StoredEvents opens;
  private final StoredEvents clicks;
  private final List<StoredEvents> responses;
  private final SendPeriods sendPeriods;
  private final Instant sendsDueUntil;
  private final Instant now;

  JobComparator(
      StoredEvents sent,
      StoredEvents opens,
      StoredEvents clicks,
      StoredEvents bounces,
      Instant now) {
    this.sent = sent;
    this.opens = opens;
    this.clicks = clicks;
    this.now = now;
    responses = List.of(opens, clicks, bounces);
    sendPeriods = new SendPeriods(sent, responses);
    sendsDueUntil =
        Instants.min(
            now,
            responses.stream()
                .map(table -> table.getEnd().minus(MAX_LOAD_LAG))
                .reduce(sent.getEnd(), Instants::max));
  }

  /**
   * Returns the only time on which {@link #findDifferences} depends. It stops advancing once the
   * clock has passed the end of every table.
   */
  Instant getEffectiveTime() {
    return Instants.min(
        now, responses.stream().map(StoredEvents::getEnd).reduce(sent.getEnd(), Instants::max));
  }

  /** Returns the differences of {@code jobs} and of all other jobs with responses, oldest first. */
  List<JobDifference> findDifferences(List<SourceJob> jobs) {
    Map<Long, SourceJob> jobsById = new HashMap<>();
    jobs.forEach(job -> jobsById.put(job.jobId(), job));
    responses.forEach(table ->
        table
            .getCountsByJob()
            .keySet()
            .forEach(jobId -> jobsById.computeIfAbsent(jobId, SourceJob::createUnknown)));
    return jobsById.values().stream()
        .filter(this::hasDeficit)
        .flatMap(
            job -> sendPeriods.findPeriod(job).stream().flatMap(period -> compareJob(job, period)))
        .sorted(Comparator.comparing(JobDifference::from).thenComparingLong(JobDifference::jobId))
        .toList();
  }

  /**
   * Returns the days in {@code zone} that have sends, all from jobs that agree with their total.
   */
  Set<LocalDate> findReconciledSendDays(List<SourceJob> jobs, ZoneId zone) {
    BitSet agreedDays = new BitSet();
    BitSet doubtfulDays = new BitSet();
    Map<Long, JobCount> uncomparedCounts = new HashMap<>(sent.getCountsByJob());
    for (SourceJob job : jobs) {
      long total = getTotal(job, sent);
      if (total > 0) {
        sendPeriods
            .findPeriod(job)
            .ifPresent(period -> {
              uncomparedCounts.remove(job.jobId());
              long storedCount = sent.countEvents(job.jobId());
              boolean agrees = Math.abs(total - storedCount) <= total * SEND_TOLERANCE;
              if (storedCount > 0 || total > MAX_TEST_SEND_RECIPIENTS) {
                setDays(agrees ? agreedDays : doubtfulDays, period.from(), period.to(), zone);
              }
            });
      }
    }
    uncomparedCounts
        .values()
        .forEach(count ->
            setDays(
                doubtfulDays,
                StoredEvents.toStartOfDay(count.firstDay()),
                StoredEvents.toStartOfDay(count.lastDay().plusDays(1)),
                zone));
    agreedDays.andNot(doubtfulDays);
    return agreedDays.stream().mapToObj(LocalDate::ofEpochDay).collect(Collectors.toSet());
  }

  /** Sets the bit of each epoch day from {@code from} to {@code to}, exclusive, until today. */
  private void setDays(BitSet days, Instant from, Instant to, ZoneId zone) {
    Instant end = Instants.min(to, now);
    if (from.isBefore(end)) {
      days.set(
          (int) LocalDate.ofInstant(from, zone).toEpochDay(),
          (int) LocalDate.ofInstant(end.minusMillis(1), zone).toEpochDay() + 1);
    }
  }

  /** A cheap precondition of every difference, which most jobs fail. */
  private boolean hasDeficit(SourceJob job) {
    return Math.max(getTotal(job, sent), countImpliedSends(job.jobId()))
            > sent.countEvents(job.jobId())
        || responses.stream()
            .anyMatch(table -> getTotal(job, table) > table.countEvents(job.jobId()));
  }

  private Stream<JobDifference> compareJob(SourceJob job, SendPeriod period) {
    Optional<JobDifference> sendDifference =
        job.totalsByTable().containsKey(sent.getTable())
            ? compareSendTotal(job, period)
            : compareSendsWithResponses(job, period);
    return Stream.concat(
        sendDifference.stream(),
        responses.stream().flatMap(table -> compareResponseTotal(job, period, table).stream()));
  }

  private Optional<JobDifference> compareSendTotal(SourceJob job, SendPeriod period) {
    long total = getTotal(job, sent);
    long storedCount = sent.countEvents(job.jobId());
    Instant countedUntil = period.longRunning() ? job.loadedAt() : period.to();
    double tolerance =
        sent.countErasedSince(period.createdAt())
            + Math.max(total * SEND_TOLERANCE, storedCount == 0 ? MAX_TEST_SEND_RECIPIENTS : 0);
    if (countedUntil.plus(TRACKING_DELAY).isAfter(sendsDueUntil)
        || total - storedCount <= tolerance) {
      return Optional.empty();
    }
    return Optional.of(
        createDifference(job, period, sent, JobDifference.Cause.SOURCE_TOTAL, total, countedUntil));
  }

  private Optional<JobDifference> compareSendsWithResponses(SourceJob job, SendPeriod period) {
    long impliedCount = countImpliedSends(job.jobId());
    double tolerance =
        sent.countErasedSince(period.createdAt())
            + Math.max(impliedCount * RESPONSE_TOLERANCE, MAX_TEST_SEND_RECIPIENTS);
    if (period.to().plus(TRACKING_DELAY).isAfter(sendsDueUntil)
        || impliedCount - sent.countEvents(job.jobId()) <= tolerance) {
      return Optional.empty();
    }
    long expectedCount = Math.max(1, opens.countEvents(job.jobId()));
    return Optional.of(
        createDifference(
            job,
            period,
            sent,
            JobDifference.Cause.RESPONSES_WITHOUT_SENDS,
            expectedCount,
            period.longRunning() ? sendsDueUntil : period.to()));
  }

  /**
   * Only {@code opens} has at most one row for a send, so the others count only if there is none.
   */
  private long countImpliedSends(long jobId) {
    return sent.countEvents(jobId) > 0
        ? opens.countEvents(jobId)
        : responses.stream().mapToLong(table -> table.countEvents(jobId)).max().orElseThrow();
  }

  private Optional<JobDifference> compareResponseTotal(
      SourceJob job, SendPeriod period, StoredEvents table) {
    if (table
        .findStart(period.businessUnit())
        .filter(start -> !start.isAfter(period.createdAt()))
        .isEmpty()) {
      return Optional.empty();
    }
    long total = getTotal(job, table);
    Instant end = Instants.min(table.getEnd(), now);
    // The source may count a click without an open as an open.
    long impliedOpenCount = table.equals(opens) ? clicks.countEvents(job.jobId()) : 0;
    double tolerance =
        table.countErasedSince(period.createdAt())
            + impliedOpenCount
            + Math.max(
                total * (RESPONSE_TOLERANCE + computeUnloadedFraction(job, period, end)),
                MAX_TEST_SEND_RECIPIENTS);
    if (total - table.countEvents(job.jobId()) <= tolerance) {
      return Optional.empty();
    }
    return Optional.of(
        createDifference(
            job,
            period,
            table,
            JobDifference.Cause.SOURCE_TOTAL,
            total,
            Instants.min(job.loadedAt(), end)));
  }

  /**
   * Returns the largest fraction of a job's responses that can be in its totals, yet too recent for
   * a table loaded until {@code end}. The rate of responses falls once a job has been sent.
   */
  private static double computeUnloadedFraction(SourceJob job, SendPeriod period, Instant end) {
    Instant settledUntil = end.minus(TRACKING_DELAY);
    if (!job.loadedAt().isAfter(settledUntil)) {
      return 0;
    }
    if (period.longRunning()
        || job.loadedAt().isAfter(end.plus(MAX_LOAD_LAG))
        || !period.to().isBefore(settledUntil)) {
      return 1;
    }
    return (double) Duration.between(settledUntil, job.loadedAt()).toMillis()
        / Duration.between(period.to(), job.loadedAt()).toMillis();
  }

  private static long getTotal(SourceJob job, StoredEvents table) {
    return job.totalsByTable().getOrDefault(table.getTable(), 0L);
  }

  private static JobDifference createDifference(
      SourceJob job,
      SendPeriod period,
      StoredEvents table,
      JobDifference.Cause cause,
      long expectedCount,
      Instant to) {
    return new JobDifference(
        job.jobId(),
        job.name(),
        period.businessUnit(),
        table.getTable(),
        cause,
        expectedCount,
        table.countEvents(job.jobId()),
        period.from(),
        Instants.max(to, period.to()));
  }
}
