package dev.longview.interop;

import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.abort;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** The paths, external programs and timeout that the integration tests depend on. */
public final class TestEnvironment {
  /** The root of the checkout. */
  static final Path PROJECT_ROOT = Path.of("..").toAbsolutePath().normalize();

  static final Path INSTALL_DIRECTORY = PROJECT_ROOT.resolve("server/target/installed/longview");

  static final String JAVA_EXECUTABLE =
      Path.of(System.getProperty("java.home"), "bin", "java").toString();

  /** Long enough for a machine under load. */
  static final Duration TIMEOUT = Duration.ofSeconds(Long.getLong("timeoutSeconds", 240));

  private TestEnvironment() {}

  /**
   * Finds a program in {@code extraDirectories} or on the PATH. Calls {@link #skipOrFail} if it is
   * absent.
   */
  static Path findProgram(String name, List<Path> extraDirectories) {
    Stream<Path> path = Stream.of(System.getenv("PATH").split(File.pathSeparator)).map(Path::of);
    return Stream.concat(extraDirectories.stream(), path)
        .map(directory -> directory.resolve(name))
        .filter(Files::isExecutable)
        .findFirst()
        .orElseGet(() -> skipOrFail(name + " is not installed"));
  }

  public static String findProgram(String name) {
    return findProgram(name, List.of()).toString();
  }

  /**
   * Returns the script that runs Confluent's JavaScript client. Calls {@link #skipOrFail} if the
   * client is not installed.
   */
  static String findConfluentScript() {
    Path directory = PROJECT_ROOT.resolve("interop/confluent-js");
    if (!Files.isDirectory(directory.resolve("node_modules"))) {
      skipOrFail("Confluent's client is not installed: run npm install in " + directory);
    }
    return directory.resolve("serde.js").toString();
  }

  /** Skips the test, or fails it in CI, where a skipped test must not look like a pass. */
  static Path skipOrFail(String reason) {
    return "true".equals(System.getenv("CI")) ? fail(reason) : abort(reason);
  }

  public static ConditionFactory await() {
    return Awaitility.await()
        .atMost(TIMEOUT)
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(250));
  }
}
