package dev.longview.service.coverage.reconciliation;

import static dev.longview.service.coverage.reconciliation.StoredEvents.toStartOfDay;

import dev.longview.readmodel.EventCounts.JobCount;
import dev.longview.schema.table.BuiltInTables;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Determines when a job was sent, if all its sends must lie inside the history. */
final class SendPeriods {
  private static final double MAX_CHANCE_PROBABILITY = 1e-3;

  /** One visit, or one link scanner, causes several clicks, which are not independent evidence. */
  private static final int CLICKS_PER_VISIT = 5;

  private static final Duration DAY = Duration.ofDays(1);

  private final StoredEvents sent;
  private final List<StoredEvents> allTables;
  private final Map<Instant, Long> maxJobIdsByStart = new HashMap<>();

  /**
   * When a job was sent.
   *
   * @param createdAt a time that no event of the job precedes
   * @param to the end of the known sends, exclusive; a long-running job may have later ones
   */
  record SendPeriod(
      @Nullable Long businessUnit,
      Instant createdAt,
      Instant from,
      Instant to,
      boolean longRunning) {}

  SendPeriods(StoredEvents sent, List<StoredEvents> responses) {
    this.sent = sent;
    allTables = Stream.concat(Stream.of(sent), responses.stream()).toList();
  }

  /** Returns empty if some of the job's sends may precede the history of its business unit. */
  Optional<SendPeriod> findPeriod(SourceJob job) {
    List<JobCount> counts =
        allTables.stream()
            .flatMap(table -> Stream.ofNullable(table.getCountsByJob().get(job.jobId())))
            .toList();
    Long unit =
        counts.stream()
            .map(JobCount::businessUnit)
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(job.businessUnit());
    Optional<Instant> firstEventDay =
        counts.stream().map(count -> toStartOfDay(count.firstDay())).min(Comparator.naturalOrder());
    Optional<Instant> historyStart = sent.findStart(unit);
    List<Instant> sendTimes = job.listSendTimes();
    if (historyStart.isEmpty() || (sendTimes.isEmpty() && firstEventDay.isEmpty())) {
      return Optional.empty();
    }
    Instant from = sendTimes.isEmpty() ? firstEventDay.orElseThrow() : sendTimes.getFirst();
    Instant to = sendTimes.isEmpty() ? from.plus(DAY) : sendTimes.getLast().plusSeconds(1);
    boolean longRunning = job.longRunning();
    if (firstEventDay.isPresent() && firstEventDay.get().plus(DAY).isBefore(from)) {
      // The dates are those of a later batch.
      longRunning = true;
      from = firstEventDay.get();
    }
    JobCount sends = sent.getCountsByJob().get(job.jobId());
    if (sends != null && toStartOfDay(sends.lastDay()).isAfter(to)) {
      longRunning |= toStartOfDay(sends.lastDay()).isAfter(to.plus(DAY));
      to = toStartOfDay(sends.lastDay().plusDays(1));
    }
    Instant createdAt = Instants.min(from, Objects.requireNonNullElse(job.createdAt(), from));
    boolean isDated = job.createdAt() != null || (!longRunning && !sendTimes.isEmpty());
    if (createdAt.isBefore(historyStart.get())
        || !(isDated || isNewJob(job.jobId(), unit, historyStart.get()))) {
      return Optional.empty();
    }
    // The first response can follow the send by a day.
    Instant earliestSend =
        sendTimes.isEmpty() && sends == null
            ? Instants.max(from.minus(DAY), historyStart.get())
            : from;
    return Optional.of(
        new SendPeriod(
            unit,
            Instants.min(createdAt, earliestSend),
            longRunning ? createdAt : earliestSend,
            to,
            longRunning));
  }

  /**
   * Decides for a job without dates. Job ids ascend, so its id must exceed those of the jobs with
   * which the history begins, and its events must also start too abruptly for an older job.
   */
  private boolean isNewJob(long jobId, @Nullable Long unit, Instant historyStart) {
    return jobId > maxJobIdsByStart.computeIfAbsent(historyStart, this::findMaxJobIdBefore)
        && allTables.stream()
            .anyMatch(table ->
                table
                    .findStart(unit)
                    .filter(
                        start -> startsAbruptly(table, jobId, Instants.max(start, historyStart)))
                    .isPresent());
  }

  private long findMaxJobIdBefore(Instant time) {
    return sent.getCountsByJob().values().stream()
        .filter(count -> toStartOfDay(count.firstDay()).isBefore(time))
        .mapToLong(JobCount::jobId)
        .max()
        .orElse(Long.MIN_VALUE);
  }

  /**
   * The events of a job from before {@code start} arrive at a constant or falling rate. Returns
   * whether such a job is unlikely to have had no event between {@code start} and its first day.
   */
  private static boolean startsAbruptly(StoredEvents table, long jobId, Instant start) {
    JobCount count = table.getCountsByJob().get(jobId);
    if (count == null || !toStartOfDay(count.firstDay()).isAfter(start)) {
      return false;
    }
    Instant end = toStartOfDay(count.lastDay().plusDays(1));
    double activeFraction =
        (double) Duration.between(toStartOfDay(count.firstDay()), end).toSeconds()
            / Duration.between(start, end).toSeconds();
    long independentCount =
        count.eventCount()
            / (table.getTable().equals(BuiltInTables.CLICKS.name()) ? CLICKS_PER_VISIT : 1);
    return Math.pow(activeFraction, (double) independentCount - 1) < MAX_CHANCE_PROBABILITY;
  }
}
