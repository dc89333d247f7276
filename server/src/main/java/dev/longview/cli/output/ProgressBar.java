package dev.longview.cli.output;

import dev.longview.service.Progress;
import java.io.PrintStream;
import java.time.Duration;
import java.util.Timer;
import java.util.TimerTask;

/**
 * A progress bar that redraws one terminal line. The elapsed time keeps updating during a step of
 * unknown length, so that a wait doesn't look like a hang. Closing it clears the line.
 */
public final class ProgressBar implements Progress, AutoCloseable {
  private static final int BAR_WIDTH = 20;
  private static final long REDRAW_INTERVAL_MILLIS = 200;

  /**
   * Disables line wrapping, since only one line is redrawn, and returns the cursor to the first
   * column, so that other output overwrites the bar.
   */
  private static final String LINE_FORMAT = "\033[?7l\033[K%s\033[?7h\r";

  private final PrintStream err;
  private final Timer timer = new Timer("longview-progress", true);
  private final long startNanos = System.nanoTime();
  private String step = "";
  private long done;
  private long total;

  public ProgressBar(PrintStream err) {
    this.err = err;
    TimerTask redraw =
        new TimerTask() {
          @Override
          public void run() {
            draw();
          }
        };
    timer.schedule(redraw, REDRAW_INTERVAL_MILLIS, REDRAW_INTERVAL_MILLIS);
  }

  @Override
  public synchronized void update(String step, long done, long total) {
    boolean isNewStep = !step.equals(this.step);
    this.step = step;
    this.done = done;
    this.total = total;
    if (isNewStep) {
      draw();
    }
  }

  private synchronized void draw() {
    if (!step.isEmpty()) {
      long elapsedSeconds = Duration.ofNanos(System.nanoTime() - startNanos).toSeconds();
      printLine(
          "%2d:%02d  %s%s".formatted(elapsedSeconds / 60, elapsedSeconds % 60, step, formatBar()));
    }
  }

  private String formatBar() {
    if (total <= 0) {
      return "...";
    }
    double fraction = Math.min(1, (double) done / total);
    int filledWidth = (int) (fraction * BAR_WIDTH);
    return " [%s%s] %3d%%"
        .formatted(
            "#".repeat(filledWidth), "-".repeat(BAR_WIDTH - filledWidth), (int) (fraction * 100));
  }

  private void printLine(String line) {
    err.print(LINE_FORMAT.formatted(line));
    err.flush();
  }

  @Override
  public synchronized void close() {
    timer.cancel();
    if (!step.isEmpty()) {
      step = "";
      printLine("");
    }
  }
}
