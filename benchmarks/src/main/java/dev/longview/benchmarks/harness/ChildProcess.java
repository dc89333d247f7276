package dev.longview.benchmarks.harness;

import dev.longview.common.errors.LongviewException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** A child process of the benchmark, with its output redirected to files. */
public final class ChildProcess implements AutoCloseable {
  private static final Pattern PEAK_RSS_PATTERN = Pattern.compile("VmHWM:\\s+(\\d+) kB");
  private static final Duration STOP_TIMEOUT = Duration.ofMinutes(2);
  private static final int POLL_INTERVAL_MILLIS = 50;
  private static final int MAX_LOG_LINES_IN_ERROR = 30;

  private final String name;
  private final Path stdoutFile;
  private final Path stderrFile;
  private final long startNanos;
  private final Process process;
  private long peakBytes;

  ChildProcess(String name, ProcessBuilder builder, Path logDirectory) throws IOException {
    this.name = name;
    stdoutFile = Files.createTempFile(logDirectory, "child", ".out");
    stderrFile = Files.createTempFile(logDirectory, "child", ".err");
    builder.redirectOutput(stdoutFile.toFile()).redirectError(stderrFile.toFile());
    startNanos = System.nanoTime();
    process = builder.start();
    process.getOutputStream().close();
  }

  /**
   * Waits for the process to exit, and throws unless the exit status is 0 or in {@code
   * allowedStatuses}.
   */
  public Sample awaitExit(int... allowedStatuses) throws InterruptedException {
    while (!process.waitFor(POLL_INTERVAL_MILLIS, TimeUnit.MILLISECONDS)) {
      updatePeakBytes();
    }
    Sample sample = Sample.since(startNanos).withPeakBytes(peakBytes);
    int status = process.exitValue();
    if (status != 0 && IntStream.of(allowedStatuses).noneMatch(allowed -> allowed == status)) {
      throw createExitException();
    }
    return sample;
  }

  /** Waits for the process to exit with status 0, and returns the lines of its standard output. */
  public List<String> awaitOutput() throws IOException, InterruptedException {
    awaitExit();
    return Files.readAllLines(stdoutFile);
  }

  /**
   * Returns the file with the standard output, for output that is too large to read into memory.
   */
  public Path getStdoutFile() {
    return stdoutFile;
  }

  /** Waits until {@code condition} is true, and throws if the process exits first. */
  public void waitUntil(Callable<Boolean> condition) throws Exception {
    while (!condition.call()) {
      if (process.waitFor(POLL_INTERVAL_MILLIS, TimeUnit.MILLISECONDS)) {
        throw createExitException();
      }
    }
  }

  /**
   * Updates and returns the peak resident set size so far, which includes native memory. Returns 0
   * on systems without /proc.
   */
  public long updatePeakBytes() {
    try {
      Matcher matcher =
          PEAK_RSS_PATTERN.matcher(
              Files.readString(Path.of("/proc", Long.toString(process.pid()), "status")));
      peakBytes = matcher.find() ? Long.parseLong(matcher.group(1)) << 10 : peakBytes;
      return peakBytes;
    } catch (IOException processExited) {
      return peakBytes;
    }
  }

  /** Returns the lines of the standard output and standard error so far. */
  public List<String> readLog() {
    try {
      return (Files.readString(stdoutFile) + Files.readString(stderrFile)).lines().toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private LongviewException createExitException() {
    List<String> log = readLog();
    return new LongviewException(
        "%s exited with status %d:%n%s"
            .formatted(
                name,
                process.exitValue(),
                String.join(
                    "\n",
                    log.subList(Math.max(0, log.size() - MAX_LOG_LINES_IN_ERROR), log.size()))));
  }

  /**
   * Requests a clean shutdown before killing the process, so that state is flushed and a flight
   * recording is written.
   */
  public void stop() {
    process.destroy();
    process.onExit().completeOnTimeout(process, STOP_TIMEOUT.toSeconds(), TimeUnit.SECONDS).join();
    kill();
  }

  public void kill() {
    process.destroyForcibly().onExit().join();
  }

  @Override
  public void close() {
    stop();
  }
}
