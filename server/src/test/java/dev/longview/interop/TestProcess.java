package dev.longview.interop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;

/** A process started by a test, with its standard output and standard error redirected to files. */
final class TestProcess implements AutoCloseable {
  /** The launcher's first run builds the startup cache, which takes minutes on busy cores. */
  private static final long EXIT_TIMEOUT_MINUTES = 10;

  private final List<String> command;
  private final Path stdoutFile;
  private final Path stderrFile;
  private final Process process;

  TestProcess(Path directory, Map<String, String> environment, List<String> command) {
    this.command = command;
    try {
      stdoutFile = Files.createTempFile(directory, "child", ".out");
      stderrFile = Files.createTempFile(directory, "child", ".err");
      ProcessBuilder builder = new ProcessBuilder(command).directory(directory.toFile());
      builder.environment().putAll(environment);
      process =
          builder.redirectOutput(stdoutFile.toFile()).redirectError(stderrFile.toFile()).start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Runs {@code command} with {@code input} on standard input, asserts exit status 0, and returns
   * the lines of standard output.
   */
  static List<String> runWithInput(Path directory, List<String> input, String... command) {
    try (TestProcess testProcess = new TestProcess(directory, Map.of(), List.of(command))) {
      try (Writer writer = testProcess.process.outputWriter(UTF_8)) {
        for (String line : input) {
          writer.write(line + "\n");
        }
      }
      return testProcess.awaitSuccess().lines().toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  int awaitExit() {
    return process.onExit().orTimeout(EXIT_TIMEOUT_MINUTES, TimeUnit.MINUTES).join().exitValue();
  }

  /** Waits for exit, asserts status 0, and returns the standard output. */
  String awaitSuccess() {
    assertThat(awaitExit()).as("%s", this).isZero();
    return readFile(stdoutFile);
  }

  /** Waits until {@code condition} is true. Fails immediately if the process exits. */
  void waitUntil(Callable<Boolean> condition) {
    TestEnvironment.await()
        .alias(command.toString())
        .failFast(() -> assertThat(process.isAlive()).as("%s", this).isTrue())
        .ignoreExceptions()
        .until(condition);
  }

  /**
   * Waits until {@code condition} reports that the server is ready. Kills the process if it never
   * does.
   */
  TestProcess awaitReady(Callable<Boolean> condition) {
    try {
      waitUntil(condition);
      return this;
    } catch (RuntimeException e) {
      kill();
      throw new AssertionError(toString(), e);
    }
  }

  String readStderr() {
    return readFile(stderrFile);
  }

  List<ProcessHandle> listDescendants() {
    return process.descendants().toList();
  }

  /** Sends {@code SIGKILL} and waits for exit. */
  void kill() {
    process.destroyForcibly();
    awaitExit();
  }

  /** Sends {@code SIGTERM} and waits for exit. */
  void stop() {
    process.destroy();
    try {
      awaitExit();
    } finally {
      process.destroyForcibly();
    }
  }

  @Override
  public void close() {
    stop();
  }

  @Override
  public String toString() {
    return command + "\n" + readFile(stdoutFile) + readStderr();
  }

  private static String readFile(Path file) {
    try {
      return new String(Files.readAllBytes(file), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
