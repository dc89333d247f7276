package dev.longview.faults;

import dev.longview.cli.Main;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Arrays;

/**
 * A clock that adds an offset read from a file, in milliseconds, so that it changes in all
 * processes at once.
 */
final class FileOffsetClock implements InstantSource {
  private static final long REFRESH_INTERVAL_MILLIS = 20;

  private final Path file;
  private final TaskRevival revival;
  private volatile boolean revivalRequested;
  private volatile long offsetMillis;
  private volatile long lastReadMillis;

  FileOffsetClock(Path file) {
    this.file = file;
    revival = new TaskRevival(file.getParent());
  }

  /** Runs Longview's command line with a clock whose offset file is {@code arguments[0]}. */
  public static void main(String[] arguments) {
    Main.run(
        new FileOffsetClock(Path.of(arguments[0])),
        Arrays.copyOfRange(arguments, 1, arguments.length));
  }

  Path getFile() {
    return file;
  }

  TaskRevival getRevival() {
    return revival;
  }

  /** Writes {@code offset}, and returns once every process is guaranteed to read it. */
  void setOffset(Duration offset) throws IOException, InterruptedException {
    Path tempFile =
        Files.writeString(file.resolveSibling("clock.next"), Long.toString(offset.toMillis()));
    Files.move(tempFile, file, StandardCopyOption.ATOMIC_MOVE);
    Thread.sleep(2 * REFRESH_INTERVAL_MILLIS);
  }

  @Override
  public Instant instant() {
    long nowMillis = System.currentTimeMillis();
    if (nowMillis - lastReadMillis >= REFRESH_INTERVAL_MILLIS) {
      try {
        offsetMillis = Long.parseLong(Files.readString(file));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      revivalRequested = revival.isRequested();
      lastReadMillis = nowMillis;
    }
    if (revivalRequested) {
      revival.throwIfProcessingRecord();
    }
    return Instant.ofEpochMilli(nowMillis + offsetMillis);
  }
}
