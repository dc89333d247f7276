package dev.longview.faults;

import dev.longview.testing.TestHistory.Result;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.function.Consumer;

/**
 * A deployment whose only injected process fault is to kill each load at its first write to {@code
 * topic}.
 */
final class KilledLoadDeployment extends CommandDeployment {
  private final String topic;

  KilledLoadDeployment(Path directory, String topic, Random random, Consumer<Fault> faultListener)
      throws IOException {
    super(directory, false, random, faultListener);
    this.topic = topic;
  }

  @Override
  void runWithFaults(List<Task> tasks, RoundPlan plan, Callable<?> concurrentFault)
      throws Exception {
    stop();
    runAndKill(
        new FaultTrigger(dataDirectory.resolve("kafka"), topic, 0), tasks.getFirst(), () -> true);
  }

  /** A load that fails by itself would leave the round without its fault. */
  @Override
  void checkExitBeforeKill(Result result) {
    result.expectStatus(0);
  }
}
