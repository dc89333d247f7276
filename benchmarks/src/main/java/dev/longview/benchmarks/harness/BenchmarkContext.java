package dev.longview.benchmarks.harness;

import dev.longview.benchmarks.workload.TrafficGenerator;
import dev.longview.config.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.regex.Pattern;

/**
 * The context of one benchmark run. It owns every child process and temporary directory, and
 * releases them all when it is closed.
 */
public final class BenchmarkContext implements AutoCloseable {
  private static final Path HOME = Path.of(System.getProperty("longview.home"));
  private static final String JVM_OPTIONS_VARIABLE = "LONGVIEW_OPTS";

  private static final Path LAUNCHER_CONF_DIRECTORY = HOME.resolve("server/src/main/conf");
  private static final List<String> JVM_FLAGS =
      List.of(
          "@" + LAUNCHER_CONF_DIRECTORY.resolve("memory.options"),
          "-XX:+ExitOnOutOfMemoryError",
          "--enable-native-access=ALL-UNNAMED",
          "--sun-misc-unsafe-memory-access=allow");
  private static final String COMPILER_FLAGS =
      "@" + LAUNCHER_CONF_DIRECTORY.resolve("compiler.options");

  private final Options options;
  private final LocalDate today = LocalDate.now(Settings.DEFAULT_ZONE);
  private final Deque<AutoCloseable> resources = new ConcurrentLinkedDeque<>();
  private final TempDirectory logDirectory;

  public BenchmarkContext(Options options) throws IOException {
    this.options = options;
    logDirectory = createTempDirectory();
  }

  public Options getOptions() {
    return options;
  }

  public LocalDate getToday() {
    return today;
  }

  public TrafficGenerator createTrafficGenerator() {
    return new TrafficGenerator(options.getTrafficMix(), today);
  }

  public TempDirectory createTempDirectory() throws IOException {
    return registerResource(new TempDirectory(Files.createTempDirectory("longview-benchmark")));
  }

  /**
   * Registers {@code resource} to be closed with this context. Its {@code close} must be
   * idempotent, because the caller may close it earlier.
   */
  public <T extends AutoCloseable> T registerResource(T resource) {
    resources.push(resource);
    return resource;
  }

  public ChildProcess startProcess(String name, ProcessBuilder process) throws IOException {
    return registerResource(new ChildProcess(name, process, logDirectory.path()));
  }

  /** Starts {@code mainClass}, a class of this module, in a new JVM. */
  public ChildProcess startJvm(Class<?> mainClass, List<String> arguments) throws IOException {
    return startJvm(System.getProperty("java.class.path"), List.of(mainClass.getName()), arguments);
  }

  /**
   * Starts {@code mainClass} in a new JVM, with the JIT compiler flags that the launcher passes to
   * Longview.
   */
  public ChildProcess startJvmWithLauncherFlags(Class<?> mainClass, List<String> arguments)
      throws IOException {
    return startJvm(
        System.getProperty("java.class.path"),
        List.of(COMPILER_FLAGS, mainClass.getName()),
        arguments);
  }

  /** Starts {@code mainClass} in a new JVM, on the class path of {@code module}. */
  public ChildProcess startJvmInModule(String module, String mainClass, List<String> arguments)
      throws IOException {
    Path buildDirectory = HOME.resolve(module).resolve("target");
    return startJvm(
        buildDirectory.resolve("classes")
            + ":"
            + Files.readString(buildDirectory.resolve("classpath")),
        List.of(mainClass),
        arguments);
  }

  private ChildProcess startJvm(String classPath, List<String> flagsAndMain, List<String> arguments)
      throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(JVM_FLAGS);
    // Native libraries are extracted to java.io.tmpdir, and not all of them are deleted on exit.
    command.add("-Djava.io.tmpdir=" + logDirectory.path());
    Pattern.compile("\\S+")
        .matcher(System.getenv().getOrDefault(JVM_OPTIONS_VARIABLE, ""))
        .results()
        .forEach(flag -> command.add(flag.group()));
    command.addAll(List.of("-cp", classPath));
    command.addAll(flagsAndMain);
    command.addAll(arguments);
    return startProcess(flagsAndMain.getLast(), new ProcessBuilder(command));
  }

  /**
   * Creates a command that runs bin/longview in {@code directory}.
   *
   * @param timed false to unset LONGVIEW_OPTS, so that a profile contains only the measured
   *     commands
   */
  public static ProcessBuilder createLauncherCommand(
      Path directory, boolean timed, String... arguments) {
    ProcessBuilder process = new ProcessBuilder(HOME.resolve("bin/longview").toString());
    process.command().addAll(List.of(arguments));
    if (!timed) {
      process.environment().remove(JVM_OPTIONS_VARIABLE);
    }
    return process.directory(directory.toFile());
  }

  public ChildProcess startLongview(Path directory, boolean timed, String... arguments)
      throws IOException {
    return startProcess(
        "longview " + String.join(" ", arguments),
        createLauncherCommand(directory, timed, arguments));
  }

  @Override
  public synchronized void close() {
    while (!resources.isEmpty()) {
      try {
        resources.pop().close();
      } catch (Exception e) {
        System.err.println("Couldn't clean up: " + e);
      }
    }
  }
}
