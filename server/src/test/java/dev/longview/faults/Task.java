package dev.longview.faults;

import dev.longview.testing.TestHistory.Result;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** An operation that is attempted under faults, and retried afterwards until it is acknowledged. */
interface Task {
  /** Runs a Longview command in some process of the deployment. */
  interface Runner {
    Result run(String... arguments);
  }

  void attempt(Runner runner);

  boolean isDone();

  /** Starts each task on its own thread. The returned future completes when all have finished. */
  static CompletableFuture<Void> startAll(List<Task> tasks, Supplier<Runner> runners) {
    List<CompletableFuture<Void>> running = new ArrayList<>();
    for (Task task : tasks) {
      Runner runner = runners.get();
      running.add(
          CompletableFuture.runAsync(
              () -> task.attempt(runner), runnable -> new Thread(runnable).start()));
    }
    return CompletableFuture.allOf(running.toArray(CompletableFuture<?>[]::new))
        .orTimeout(Jvm.TIMEOUT.toSeconds(), TimeUnit.SECONDS);
  }

  /** A command, with a callback that updates the reference model when it succeeds. */
  final class Command implements Task {
    private final String[] arguments;
    private final Consumer<Result> onSuccess;
    private volatile boolean done;
    private volatile String lastMessage = "";

    Command(Consumer<Result> onSuccess, String... arguments) {
      this.arguments = arguments.clone();
      this.onSuccess = onSuccess;
    }

    @Override
    public void attempt(Runner runner) {
      Result result = runner.run(arguments);
      Deployment.assertActionableError(result);
      lastMessage = result.err();
      if (result.status() == 0) {
        onSuccess.accept(result);
        done = true;
      }
    }

    @Override
    public boolean isDone() {
      return done;
    }

    @Override
    public String toString() {
      return String.join(" ", arguments) + ": " + lastMessage;
    }
  }
}
