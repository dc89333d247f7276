package dev.longview.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.FormatMethod;
import dev.longview.cli.output.Terminal;
import dev.longview.common.errors.LongviewException;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.testing.TestHistory.Result;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;

/** One way of running Longview, with the faults that can be injected into it. */
abstract class Deployment implements AutoCloseable {
  static final int RETENTION_DAYS = 30;
  static final String SETTINGS =
      """
      zone: UTC
      retention: {period: %d days}
      versions: {keep: 40}
      """
          .formatted(RETENTION_DAYS);

  final Path directory;
  final FileOffsetClock clock;
  final Random random;
  final Consumer<Fault> faultListener;

  Deployment(Path directory, Random random, Consumer<Fault> faultListener) {
    this.directory = directory;
    this.random = random;
    this.faultListener = faultListener;
    clock = new FileOffsetClock(directory.resolve("clock"));
  }

  /** Starts every stopped process, and waits until it is ready. */
  abstract void recover() throws Exception;

  /** Chooses the next round's faults at random. */
  abstract RoundPlan planRound();

  /**
   * Starts {@code tasks}, injects faults while they run, and returns once each has succeeded or
   * failed.
   *
   * @param concurrentFault an additional fault to inject at the same time
   */
  abstract void runWithFaults(List<Task> tasks, RoundPlan plan, Callable<?> concurrentFault)
      throws Exception;

  /** Runs a command while no fault is being injected. */
  abstract Result run(String... arguments);

  /** Connects to the running deployment, whose address may change at a restart. */
  abstract FaultClients createClients();

  /** Creates a producer of live events, or returns empty if no process runs between commands. */
  abstract Optional<LiveInput> createLiveInput();

  @Override
  public abstract void close() throws IOException;

  /** Preserves the files of a failed run that closing the deployment would discard. */
  void preserveFiles() throws IOException {}

  @FormatMethod
  final void log(String format, Object... arguments) {
    System.out.printf(
        "%tT %s: %s%n",
        LocalTime.now(ZoneOffset.UTC), directory.getFileName(), format.formatted(arguments));
  }

  final List<LogDamage.Injection> injectLogFaults(
      LogDamage damage, Path logDirectory, RoundPlan plan) throws IOException {
    List<LogDamage.Injection> injections = damage.injectAll(logDirectory, plan.getLogFaults());
    for (LogDamage.Injection injection : injections) {
      log(
          "after a %s, %s",
          plan.cleanShutdown() ? "clean shutdown" : "kill",
          injection.description().replace(directory + "/", ""));
      faultListener.accept(injection.fault());
    }
    return injections;
  }

  /** Removes all members from the Streams group, unless it is empty or unreachable. */
  final void revokeTasks(FaultClients clients) {
    try (KafkaClients kafkaClients = clients.openKafkaClients()) {
      String group = kafkaClients.getTopics().getApplicationId();
      KafkaClients.await(
          kafkaClients
              .getAdmin()
              .removeMembersFromConsumerGroup(group, new RemoveMembersFromConsumerGroupOptions())
              .all());
      faultListener.accept(Fault.REVOKE_TASKS);
    } catch (LongviewException e) {
      log("REVOKE_TASKS was not injected: %s", e.getMessage());
    }
  }

  Jvm startProcess(String name, Path dataDirectory, List<String> command) throws IOException {
    List<String> arguments =
        new ArrayList<>(List.of(clock.getFile().toString(), "--data", dataDirectory.toString()));
    arguments.addAll(command);
    return new Jvm(directory, name, FileOffsetClock.class, arguments);
  }

  /** Runs a command in this process and captures its output. Fails after {@link Jvm#TIMEOUT}. */
  Result runAndCaptureOutput(ToIntFunction<Terminal> command) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    Terminal terminal =
        new Terminal(
            InputStream.nullInputStream(),
            new PrintStream(out, false, UTF_8),
            new PrintStream(err, true, UTF_8),
            directory,
            Map.of(),
            false,
            "harness");
    int status =
        CompletableFuture.supplyAsync(
                () -> command.applyAsInt(terminal), Thread.ofPlatform().daemon()::start)
            .orTimeout(Jvm.TIMEOUT.toSeconds(), TimeUnit.SECONDS)
            .join();
    return new Result(status, out.toString(UTF_8), err.toString(UTF_8));
  }

  <T> T chooseRandom(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  /**
   * Asserts that a failed process or command, unless it was killed, printed a remedy and no stack
   * trace.
   */
  static void assertActionableError(Result result) {
    if (result.status() != 0 && result.status() != Jvm.SIGKILL_EXIT_STATUS) {
      assertThat(result.err())
          .as("the message of a failure with status %d", result.status())
          .doesNotContain("\tat ")
          .containsPattern("again|`longview |Check ");
    }
  }
}
