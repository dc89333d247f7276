package dev.longview.cli.output;

import dev.longview.service.Progress;
import java.io.PrintStream;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;

/**
 * Reports progress as log lines, since a backfill can take hours. Prints one line per minute for a
 * step whose total is at least {@link #MIN_REPORTED_TOTAL}, and nothing for shorter steps such as
 * those of a nightly pull.
 */
public final class ProgressLines implements Progress {
  private static final int MIN_REPORTED_TOTAL = 50;
  private static final long PRINT_INTERVAL_NANOS = Duration.ofMinutes(1).toNanos();

  private final PrintStream err;
  private final Set<String> reportedSteps = new HashSet<>();
  private long lastPrintNanos;

  public ProgressLines(PrintStream err) {
    this.err = err;
  }

  @Override
  public void update(String step, long done, long total) {
    long now = System.nanoTime();
    if (total >= MIN_REPORTED_TOTAL
        && (reportedSteps.add(step) || now - lastPrintNanos > PRINT_INTERVAL_NANOS)) {
      err.println(step + ": " + done * 100 / total + "%");
      lastPrintNanos = now;
    }
  }
}
