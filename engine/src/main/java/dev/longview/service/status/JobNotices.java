package dev.longview.service.status;

import dev.longview.common.Notice;
import dev.longview.common.text.TextWrapper;
import dev.longview.service.coverage.reconciliation.JobDifference;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Names the jobs that have fewer events than the source's totals or their responses imply. */
final class JobNotices {
  private static final int MAX_JOBS_LISTED = 10;

  private JobNotices() {}

  /** Returns a warning. Where no window covers a job's days, they are also reported as a gap. */
  static Optional<Notice> findNotice(List<JobDifference> differences) {
    if (differences.isEmpty()) {
      return Optional.empty();
    }
    String jobs =
        differences.stream()
            .limit(MAX_JOBS_LISTED)
            .map(JobNotices::describeDifference)
            .collect(Collectors.joining("; "));
    int unlistedCount = differences.size() - MAX_JOBS_LISTED;
    return Optional.of(
        Notice.warning(
            "Jobs that lack events: %s%s."
                .formatted(
                    jobs,
                    unlistedCount > 0
                        ? "; and " + unlistedCount + " more, which --format json lists"
                        : ""),
            "Load or pull the days of those jobs again. If the source has no more events, accept the days."));
  }

  private static String describeDifference(JobDifference job) {
    return TextWrapper.format(
        "job %d has %,d rows in %s, and %s %,d",
        job.jobId(),
        job.storedCount(),
        job.table(),
        job.cause() == JobDifference.Cause.SOURCE_TOTAL
            ? "Marketing Cloud counts"
            : "its responses need at least",
        job.expectedCount());
  }
}
