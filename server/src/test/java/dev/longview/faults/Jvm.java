package dev.longview.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.runtime.DataDirectory;
import dev.longview.testing.TestHistory.Result;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.awaitility.Awaitility;

/** A Java process that the harness can kill, pause and resume. */
final class Jvm implements AutoCloseable {
  static final Duration TIMEOUT = Duration.ofMinutes(6);
  static final int SIGKILL_EXIT_STATUS = 128 + 9;

  private static final AtomicInteger PROCESS_COUNTER = new AtomicInteger();

  private final Path stdoutFile;
  private final Path stderrFile;
  private final Process process;
  private int outputPosition;

  /**
   * Starts the process. Classes in the {@code patched} subdirectory of {@code directory} come first
   * on its class path.
   */
  Jvm(Path directory, String name, Class<?> mainClass, List<String> arguments) throws IOException {
    Path logDirectory = Files.createDirectories(directory.resolve("logs"));
    String prefix = "%04d-%s".formatted(PROCESS_COUNTER.incrementAndGet(), name);
    stdoutFile = logDirectory.resolve(prefix + ".out");
    stderrFile = logDirectory.resolve(prefix + ".err");
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"));
    // The JVM's own warnings would go to standard output, ahead of a command's JSON.
    command.addAll(List.of("-Xlog:disable", "-XX:-UsePerfData"));
    // A young generation that starts small is collected dozens of times while the broker starts.
    command.add("-Xms512m");
    command.addAll(
        List.of("--enable-native-access=ALL-UNNAMED", "--sun-misc-unsafe-memory-access=allow"));
    // A killed process leaves behind the native libraries that it unpacked.
    command.add(
        "-Djava.io.tmpdir=" + Files.createDirectories(logDirectory.resolve(prefix + ".tmp")));
    Path patchedClassDirectory = directory.resolve("patched");
    String optionsFile = System.getProperty(ClassCache.OPTIONS_PROPERTY);
    if (optionsFile == null || Files.exists(patchedClassDirectory)) {
      String classPathPrefix =
          Files.exists(patchedClassDirectory) ? patchedClassDirectory + File.pathSeparator : "";
      command.addAll(List.of("-cp", classPathPrefix + System.getProperty("java.class.path")));
    } else {
      command.add("@" + optionsFile);
      command.add("-D" + ClassCache.OPTIONS_PROPERTY + "=" + optionsFile);
    }
    command.add(mainClass.getName());
    command.addAll(arguments);
    process =
        new ProcessBuilder(command)
            .directory(directory.toFile())
            .redirectOutput(stdoutFile.toFile())
            .redirectError(stderrFile.toFile())
            .start();
  }

  static void waitUntil(String description, Callable<Boolean> condition) {
    Awaitility.await(description)
        .atMost(TIMEOUT)
        .pollInSameThread()
        .dontCatchUncaughtExceptions()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(100))
        .until(condition);
  }

  boolean isAlive() {
    return process.isAlive();
  }

  String readStderr() throws IOException {
    return new String(Files.readAllBytes(stderrFile), UTF_8);
  }

  /** Returns the complete lines of standard output since the last call. */
  String readNewOutput() throws IOException {
    String output = new String(Files.readAllBytes(stdoutFile), UTF_8);
    int start = outputPosition;
    outputPosition = output.lastIndexOf('\n') + 1;
    return output.substring(start, outputPosition);
  }

  /** Sends {@code TERM}, and waits for the process to exit. */
  Result terminate() throws IOException {
    process.destroy();
    return awaitResult();
  }

  Result awaitResult() throws IOException {
    waitUntil("the exit of the process that logs to " + stderrFile, () -> !process.isAlive());
    return new Result(process.exitValue(), Files.readString(stdoutFile), readStderr());
  }

  /** Sends {@code STOP} or {@code CONT}. */
  void sendSignal(String name) throws IOException, InterruptedException {
    assertThat(
            new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()).start().waitFor())
        .isZero();
  }

  /** Sends {@code SIGKILL}, and returns whether that signal terminated the process. */
  boolean kill() throws IOException {
    process.destroyForcibly();
    int status = awaitResult().status();
    DataDirectory.deleteTree(Path.of(stderrFile.toString().replaceFirst("err$", "tmp")));
    return status == SIGKILL_EXIT_STATUS;
  }

  @Override
  public void close() throws IOException {
    kill();
  }
}
