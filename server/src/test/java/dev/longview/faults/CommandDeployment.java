package dev.longview.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.cli.command.LongviewCommand;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.config.RuntimeSettings;
import dev.longview.testing.TestHistory.Result;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * An embedded deployment without a service. The command that receives the fault runs in a child
 * process. Later commands open the same data directory in the current process, where they start
 * much faster.
 */
class CommandDeployment extends EmbeddedDeployment {
  private HistoryRuntime runtime;
  private volatile Jvm targetProcess;

  CommandDeployment(Path directory, boolean smallDisk, Random random, Consumer<Fault> faultListener)
      throws IOException {
    super(directory, smallDisk, random, faultListener);
  }

  @Override
  void recover() {
    if (runtime == null) {
      runtime = createRuntime();
      runtime.startWriting();
    }
  }

  @Override
  final void stop() {
    if (runtime != null) {
      runtime.close();
      runtime = null;
    }
  }

  @Override
  final Optional<Result> startWriter() {
    runtime = createRuntime();
    Result result = run("load", directory.resolve("loads/first").toString());
    if (result.status() == 0) {
      return Optional.empty();
    }
    assertActionableError(result);
    stop();
    return Optional.of(result);
  }

  private HistoryRuntime createRuntime() {
    return new HistoryRuntime(dataDirectory, RuntimeSettings.parse(SETTINGS), clock, message -> {});
  }

  @Override
  void runAndCrash(List<Task> tasks, RoundPlan plan, boolean fillDisk, Callable<?> concurrentFault)
      throws Exception {
    stop();
    // An interrupted rebuild leaves the read model incomplete, so a repair could not restore rows
    // from it.
    Task task =
        !plan.damagesLogs() && random.nextInt(6) == 0
            ? new Task.Command(result -> {}, "rebuild")
            : random.nextBoolean() ? tasks.getFirst() : chooseRandom(tasks);
    FaultTrigger trigger = new FaultTrigger(dataDirectory.resolve("kafka"), random);
    if (!fillDisk) {
      runAndKill(trigger, task, concurrentFault);
      return;
    }
    CompletableFuture<Void> running = startAndAwaitTrigger(trigger, task);
    concurrentFault.call();
    disk.orElseThrow().fill();
    if (targetProcess.isAlive()) {
      faultListener.accept(Fault.FULL_DISK);
    }
    running.join();
    if (targetProcess.awaitResult().status() == 1) {
      assertThat(targetProcess.readStderr()).contains("is full");
    }
    disk.orElseThrow().restoreCapacity();
  }

  final void runAndKill(FaultTrigger trigger, Task task, Callable<?> concurrentFault)
      throws Exception {
    CompletableFuture<Void> running = startAndAwaitTrigger(trigger, task);
    concurrentFault.call();
    if (targetProcess.kill()) {
      faultListener.accept(Fault.KILL_COMMAND);
    } else {
      checkExitBeforeKill(targetProcess.awaitResult());
    }
    running.join();
  }

  /** Called if the command exited by itself before it could be killed. */
  void checkExitBeforeKill(Result result) {}

  final HistoryRuntime getRuntime() {
    return runtime;
  }

  private CompletableFuture<Void> startAndAwaitTrigger(FaultTrigger trigger, Task task)
      throws InterruptedException {
    CountDownLatch started = new CountDownLatch(1);
    Task.Runner childProcessRunner =
        arguments -> {
          try {
            targetProcess = startProcess(arguments[0], dataDirectory, List.of(arguments));
            started.countDown();
            Result result = targetProcess.awaitResult();
            targetProcess.close();
            return result;
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        };
    CompletableFuture<Void> running = Task.startAll(List.of(task), () -> childProcessRunner);
    assertThat(started.await(Jvm.TIMEOUT.toSeconds(), TimeUnit.SECONDS)).isTrue();
    trigger.await(running);
    return running;
  }

  @Override
  Result run(String... arguments) {
    return runAndCaptureOutput(terminal -> LongviewCommand.execute(terminal, runtime, arguments));
  }

  @Override
  Optional<LiveInput> createLiveInput() {
    return Optional.empty();
  }

  @Override
  public void close() throws IOException {
    try (var _ = disk.orElse(null);
        Jvm processToClose = targetProcess) {
      stop();
    }
  }
}
