package dev.longview.service.destination;

import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.OperationContext;
import dev.longview.storage.kafka.LeaderElection;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/** Lets one delivery at a time reach a destination, from any thread or instance. */
final class DeliveryLock {
  private record Key(Path dataDirectory, String destinationName) {}

  private static final Map<Key, ReentrantLock> LOCKS = new ConcurrentHashMap<>();

  private DeliveryLock() {}

  static <T> T callWithLock(HistoryRuntime runtime, String destinationName, Supplier<T> work) {
    ReentrantLock lock =
        LOCKS.computeIfAbsent(
            new Key(runtime.getDataDirectory().getRoot(), destinationName),
            _ -> new ReentrantLock(true));
    if (!lock.tryLock()) {
      OperationContext.getCurrent()
          .messages()
          .accept("Waiting for the running delivery to " + destinationName + ".");
      lock.lock();
    }
    try {
      if (runtime.getSettings().kafka().isEmbedded()) {
        return work.get();
      }
      try (LeaderElection election =
          new LeaderElection(
              runtime.getKafkaRuntime().getKafkaClients(), "delivery." + destinationName)) {
        election.awaitLeadership();
        return work.get();
      }
    } finally {
      lock.unlock();
    }
  }
}
