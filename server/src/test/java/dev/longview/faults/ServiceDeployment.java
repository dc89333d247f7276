package dev.longview.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.testing.TestHistory.Result;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * An embedded deployment run by {@code longview run}. Killing the service also kills its broker.
 */
final class ServiceDeployment extends EmbeddedDeployment {
  private final Instance service;

  ServiceDeployment(
      Path directory, boolean useSmallDisk, Random random, Consumer<Fault> faultListener)
      throws IOException {
    super(directory, useSmallDisk, random, faultListener);
    service = new Instance(this, dataDirectory, directory.resolve("longview.yaml"));
  }

  @Override
  void recover() throws IOException {
    service.awaitReady();
  }

  @Override
  RoundPlan planRound() {
    RoundPlan plan = super.planRound();
    return random.nextInt(3) == 0 ? plan.withFault(Fault.REVOKE_TASKS) : plan;
  }

  @Override
  void stop() throws IOException {
    service.stop();
  }

  @Override
  Optional<Result> startWriter() throws IOException {
    try {
      service.awaitReady();
      return Optional.empty();
    } catch (DamageReportedException e) {
      return Optional.of(e.getResult());
    }
  }

  @Override
  void runAndCrash(List<Task> tasks, RoundPlan plan, boolean fillDisk, Callable<?> concurrentFault)
      throws Exception {
    recover();
    FaultTrigger trigger = new FaultTrigger(service.getDataDirectory().resolve("kafka"), random);
    CompletableFuture<Void> running = CompletableFuture.completedFuture(null);
    if (random.nextInt(4) == 0) {
      // Inject the fault while idle, with the live events sent last, so that no later command has
      // persisted them as a side effect.
      for (Task task : tasks) {
        task.attempt(service);
      }
      Jvm.waitUntil("the live events to be processed", () -> LiveInput.isDrained(createClients()));
    } else {
      running = Task.startAll(tasks, () -> service);
      trigger.await(running);
    }
    concurrentFault.call();
    if (fillDisk) {
      disk.orElseThrow().fill();
      faultListener.accept(Fault.FULL_DISK);
      running.join();
      if (!service.getProcess().isAlive()) {
        assertThat(service.getProcess().readStderr()).contains("is full");
      }
      disk.orElseThrow().restoreCapacity();
      if (service.getProcess().isAlive()) {
        // The service must complete the tasks without a restart, or exit with an error message.
        Task.startAll(tasks.stream().filter(task -> !task.isDone()).toList(), () -> service).join();
      }
    }
    if (service.getProcess().kill()) {
      faultListener.accept(Fault.KILL_SERVICE);
    } else {
      assertThat(fillDisk)
          .as("the service exited before the kill:%n%s", service.getProcess().readStderr())
          .isTrue();
    }
    running.join();
  }

  @Override
  Result run(String... arguments) {
    return service.run(arguments);
  }

  @Override
  Optional<LiveInput> createLiveInput() {
    return Optional.of(new LiveInput(createClients(), 0));
  }

  @Override
  public void close() throws IOException {
    try (var _ = disk.orElse(null)) {
      service.close();
    }
  }
}
