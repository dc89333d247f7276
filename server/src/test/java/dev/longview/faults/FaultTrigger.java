package dev.longview.faults;

import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.function.Predicate;

/**
 * Determines when to inject a fault: just after a write to one Kafka topic. That point is in the
 * middle of the operation on a machine of any speed.
 */
final class FaultTrigger {
  private static final List<String> TOPICS =
      List.of("keyed", "history", "history", "changelog", "receipts", "ledger");

  private final Path logDirectory;
  private final String topic;
  private final long delayMillis;
  private final long initialBytes;

  FaultTrigger(Path logDirectory, Random random) {
    this(
        logDirectory,
        TOPICS.get(random.nextInt(TOPICS.size())),
        random.nextBoolean() ? 0 : random.nextInt(300));
  }

  FaultTrigger(Path logDirectory, String topic, long delayMillis) {
    this.logDirectory = logDirectory;
    this.topic = topic;
    this.delayMillis = delayMillis;
    initialBytes = computeTopicBytes();
  }

  /**
   * Waits until the topic has grown or {@code operation} is done, and then for {@code delayMillis}.
   */
  void await(Future<?> operation) throws InterruptedException {
    while (computeTopicBytes() <= initialBytes && !operation.isDone()) {
      Thread.sleep(10);
    }
    Thread.sleep(delayMillis);
  }

  private long computeTopicBytes() {
    long totalBytes = 0;
    for (File partition : listFiles(logDirectory.toFile(), name -> name.contains(topic))) {
      for (File segment : listFiles(partition, name -> name.endsWith(".log"))) {
        totalBytes += segment.length();
      }
    }
    return totalBytes;
  }

  private static File[] listFiles(File directory, Predicate<String> nameFilter) {
    return Objects.requireNonNullElse(
        directory.listFiles((parent, name) -> nameFilter.test(name)), new File[0]);
  }
}
