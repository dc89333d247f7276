package dev.longview.streams.policy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.UUID;

/**
 * A reading of a monotonic clock, which is unaffected by changes to the wall clock. Two readings
 * are comparable only if they have the same {@code bootId}.
 */
record Uptime(String bootId, Duration elapsed) {
  private static final Path BOOT_ID_FILE = Path.of("/proc/sys/kernel/random/boot_id");
  private static final Path UPTIME_FILE = Path.of("/proc/uptime");

  /**
   * Reads the kernel's uptime on Linux, which all processes share, and this process's uptime
   * elsewhere.
   */
  static Uptime read() {
    try {
      String seconds = Files.readString(UPTIME_FILE).replaceFirst("(?s)[. ].*", "");
      return new Uptime(
          Files.readString(BOOT_ID_FILE).strip(), Duration.ofSeconds(Long.parseLong(seconds)));
    } catch (IOException | NumberFormatException _) {
      return new Uptime(
          ProcessOrigin.ID, Duration.ofNanos(System.nanoTime() - ProcessOrigin.NANOS));
    }
  }

  private static final class ProcessOrigin {
    static final String ID = UUID.randomUUID().toString();
    static final long NANOS = System.nanoTime();
  }
}
