package dev.longview.server.scheduler;

import dev.longview.common.errors.LongviewException;
import dev.longview.common.retry.ExponentialBackoff;
import dev.longview.common.text.TerminalEscaper;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.OperationContext;
import dev.longview.storage.kafka.LeaderElection;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one {@link ScheduledTask} on a dedicated thread, so that a slow source blocks no other task.
 * On a cluster, each task has its own leader election among the instances that are configured with
 * it.
 */
public final class TaskRunner {
  private static final Logger LOG = LoggerFactory.getLogger(TaskRunner.class);
  private static final Duration POLL_INTERVAL = Duration.ofSeconds(1);
  private static final ExponentialBackoff BACKOFF =
      new ExponentialBackoff(Duration.ofSeconds(15), Duration.ofMinutes(30));

  private final HistoryRuntime runtime;
  private final ScheduledTask task;
  private final Thread thread;
  private final CountDownLatch stopRequested = new CountDownLatch(1);
  private @Nullable LeaderElection leaderElection;
  private volatile boolean leader;
  private volatile int consecutiveFailureCount;

  public TaskRunner(HistoryRuntime runtime, ScheduledTask task) {
    this.runtime = runtime;
    this.task = task;
    thread =
        Thread.ofPlatform()
            .daemon()
            .name("longview-duty-" + task.getName())
            .unstarted(this::runLoop);
  }

  public String getName() {
    return task.getName();
  }

  public String getMetricLabel() {
    return task.getMetricLabel();
  }

  /** Returns whether this instance is the one that runs the task. */
  public boolean isLeader() {
    return leader;
  }

  public int getConsecutiveFailureCount() {
    return consecutiveFailureCount;
  }

  public void start() {
    thread.start();
  }

  /** Lets the current run finish, and starts no further run. */
  public void requestStop() {
    stopRequested.countDown();
  }

  public void awaitTermination(long deadlineNanos) throws InterruptedException {
    TimeUnit.NANOSECONDS.timedJoin(thread, deadlineNanos - System.nanoTime());
  }

  private void runLoop() {
    try {
      Duration delay = Duration.ZERO;
      while (!stopRequested.await(delay.toMillis(), TimeUnit.MILLISECONDS)) {
        delay = runTaskOnce();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      leader = false;
      if (leaderElection != null) {
        leaderElection.close();
      }
    }
  }

  /**
   * Runs the task if this instance is its leader, and returns the delay before the next attempt.
   */
  private Duration runTaskOnce() {
    try {
      leader = checkLeadership();
      boolean hasMoreWork =
          leader && new OperationContext("scheduled " + getName(), LOG::info).call(task::runOnce);
      consecutiveFailureCount = 0;
      return hasMoreWork ? Duration.ZERO : POLL_INTERVAL;
    } catch (RuntimeException e) {
      int failureCount = consecutiveFailureCount + 1;
      consecutiveFailureCount = failureCount;
      Duration delay = BACKOFF.computeDelay(failureCount);
      if (stopRequested.getCount() > 0) {
        String reason =
            TerminalEscaper.escapeLine(
                e instanceof LongviewException ? String.valueOf(e.getMessage()) : e.toString());
        LOG.warn(
            "{} failed, and will be tried again in {} s: {}", getName(), delay.toSeconds(), reason);
      }
      return delay;
    }
  }

  private boolean checkLeadership() {
    if (task.isLocal() || runtime.getSettings().kafka().isEmbedded()) {
      return true;
    }
    if (leaderElection == null) {
      leaderElection =
          new LeaderElection(runtime.getKafkaRuntime().getKafkaClients(), "duty." + task.getName());
    }
    Optional<KafkaException> failure = leaderElection.getFailure();
    if (failure.isPresent()) {
      leaderElection = null;
      leader = false;
      throw failure.get();
    }
    return leaderElection.isLeader();
  }
}
