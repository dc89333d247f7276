package dev.longview.service.query.sql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a process's resident memory: from procfs on Linux, and elsewhere from {@code ps}. */
final class ResidentMemory {
  private static final boolean HAS_PROCFS = Files.exists(Path.of("/proc/self/status"));
  private static final Pattern STATUS_KILOBYTES = Pattern.compile("(?m)^VmRSS:\\s*(\\d+)");
  private static final Pattern PS_KILOBYTES = Pattern.compile("(\\d+)");

  private ResidentMemory() {}

  /** Returns 0 for a process that has exited. */
  static long readBytes(ProcessHandle process) {
    String pid = Long.toString(process.pid());
    try {
      Matcher kilobytes =
          HAS_PROCFS
              ? STATUS_KILOBYTES.matcher(
                  Files.readString(Path.of("/proc", pid, "status"), ISO_8859_1))
              : PS_KILOBYTES.matcher(runPs(pid));
      return kilobytes.find() ? Long.parseLong(kilobytes.group(1)) << 10 : 0;
    } catch (IOException _) {
      return 0;
    }
  }

  private static String runPs(String pid) throws IOException {
    Process ps = new ProcessBuilder("ps", "-o", "rss=", "-p", pid).start();
    try {
      return new String(ps.getInputStream().readAllBytes(), ISO_8859_1);
    } finally {
      ps.destroy();
    }
  }
}
