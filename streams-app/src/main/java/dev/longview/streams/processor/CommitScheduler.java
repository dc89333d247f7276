package dev.longview.streams.processor;

import java.time.Duration;
import org.apache.kafka.streams.processor.api.ProcessorContext;

/**
 * Requests a commit soon after a record, so that live events are visible within a second. During a
 * backlog the latency of one event doesn't matter, so Streams' longer commit interval applies, and
 * more events share each block write.
 */
final class CommitScheduler {
  private static final Duration CHECK_INTERVAL = Duration.ofMillis(50);
  private static final long LIVE_COMMIT_DELAY_MILLIS = 100;

  /**
   * Long enough that a load seldom waits for a commit, which syncs every partition that it wrote
   * to. Short enough that the read model indexes most rows before the load ends.
   */
  private static final long LOAD_COMMIT_DELAY_MILLIS = 2000;

  /**
   * A record older than this counts as backlog. It exceeds a brief stall, which less frequent
   * commits would only prolong.
   */
  private static final long BACKLOG_AGE_MILLIS = 4000;

  /** A backlog has ended after this many consecutive checks without a backlog record. */
  private static final int MIN_CHECKS_WITHOUT_BACKLOG = 3;

  /** A commit covers all the tasks of a stream thread, so they share one counter. */
  private static final ThreadLocal<BacklogCounter> BACKLOG_COUNTERS =
      ThreadLocal.withInitial(BacklogCounter::new);

  private static final class BacklogCounter {
    long recordCount;
  }

  private final ProcessorContext<?, ?> context;
  private final BacklogCounter backlogCounter = BACKLOG_COUNTERS.get();
  private long lastBacklogCount = backlogCounter.recordCount;
  private int checksWithoutBacklog = MIN_CHECKS_WITHOUT_BACKLOG;
  private long liveDeadlineMillis = Long.MAX_VALUE;
  private long loadDeadlineMillis = Long.MAX_VALUE;

  CommitScheduler(ProcessorContext<?, ?> context, Punctuators punctuators) {
    this.context = context;
    punctuators.schedule(CHECK_INTERVAL, this::requestCommitIfDue);
  }

  void onLiveEvents(long recordTimestamp) {
    long nowMillis = context.currentSystemTimeMs();
    liveDeadlineMillis = Math.min(liveDeadlineMillis, nowMillis + LIVE_COMMIT_DELAY_MILLIS);
    if (nowMillis - recordTimestamp > BACKLOG_AGE_MILLIS) {
      backlogCounter.recordCount++;
    }
  }

  void onLoadBatch() {
    loadDeadlineMillis =
        Math.min(loadDeadlineMillis, context.currentSystemTimeMs() + LOAD_COMMIT_DELAY_MILLIS);
  }

  void onCommit() {
    liveDeadlineMillis = Long.MAX_VALUE;
    loadDeadlineMillis = Long.MAX_VALUE;
  }

  private void requestCommitIfDue(long nowMillis) {
    checksWithoutBacklog =
        backlogCounter.recordCount == lastBacklogCount
            ? Math.min(checksWithoutBacklog + 1, MIN_CHECKS_WITHOUT_BACKLOG)
            : 0;
    lastBacklogCount = backlogCounter.recordCount;
    if (nowMillis >= loadDeadlineMillis
        || (nowMillis >= liveDeadlineMillis
            && checksWithoutBacklog == MIN_CHECKS_WITHOUT_BACKLOG)) {
      context.commit();
    }
  }
}
