package dev.longview.runtime;

import dev.longview.common.errors.LongviewException;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.LeaderElection;
import dev.longview.storage.kafka.TransactionalWriter;
import dev.longview.storage.kafka.WriteSession;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.WriteOperation;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.MemberDescription;
import org.jspecify.annotations.Nullable;

/**
 * Serializes write operations, so that a version never contains part of one.
 *
 * <p>On a cluster a leader election chooses the holder, but can't stop a holder that was paused for
 * longer than its session timeout. So each holder initializes the same transactional id, and its
 * thread writes to the metadata store and the topology only through that producer. Kafka fences
 * every earlier holder.
 */
public final class WriterLock {
  private static final Duration FIRST_REPORT_DELAY = Duration.ofMillis(500);

  /** Long, because a waiter goes to the end of the lock's queue at each timeout. */
  private static final Duration REPORT_INTERVAL = Duration.ofSeconds(30);

  private final KafkaClients kafkaClients;
  private final KafkaMetadataStore metadataStore;
  private final boolean singleProcess;
  private final ReentrantLock inProcessLock = new ReentrantLock(true);

  /**
   * Closed when the current holder releases its outermost hold. Guarded by {@link #inProcessLock}.
   */
  private final Closer resources = new Closer();

  private volatile @Nullable LockOwner owner;

  /**
   * {@code singleProcess} is true if no other process uses this Kafka, which the data directory's
   * lock guarantees for the embedded broker.
   */
  WriterLock(KafkaClients kafkaClients, KafkaMetadataStore metadataStore, boolean singleProcess) {
    this.kafkaClients = kafkaClients;
    this.metadataStore = metadataStore;
    this.singleProcess = singleProcess;
  }

  /** A hold on the lock. Close it on the thread that acquired it. */
  public interface Hold extends AutoCloseable {
    @Override
    void close();
  }

  /**
   * Waits for the lock, then refreshes the metadata store to see the previous holder's writes.
   * Reentrant. While waiting, it reports the holder to the current {@link OperationContext}.
   */
  public Hold acquire() {
    if (inProcessLock.isHeldByCurrentThread()) {
      inProcessLock.lock();
      return this::release;
    }
    OperationContext operation = OperationContext.getCurrent();
    Set<String> reported = new HashSet<>();
    Consumer<String> reportOnce =
        message -> {
          if (reported.add(message)) {
            operation.messages().accept(message);
          }
        };
    lockInProcess(reportOnce);
    boolean acquired = false;
    try {
      LockOwner self = LockOwner.create(operation.name());
      owner = self;
      TransactionalWriter fencedWriter = singleProcess ? null : lockInCluster(self, reportOnce);
      resources.<AutoCloseable>add(kafkaClients::unbindWriteSession);
      kafkaClients.bindWriteSession(new WriteSession(fencedWriter));
      metadataStore.refresh();
      markInterruptedOperations(metadataStore);
      acquired = true;
    } finally {
      if (!acquired) {
        release();
      }
    }
    return this::release;
  }

  public <T> T callWithLock(Supplier<T> work) {
    try (var _ = acquire()) {
      return work.get();
    }
  }

  private void lockInProcess(Consumer<String> messages) {
    try {
      Duration timeout = FIRST_REPORT_DELAY;
      while (!inProcessLock.tryLock(timeout.toMillis(), TimeUnit.MILLISECONDS)) {
        LockOwner current = owner;
        if (current != null) {
          messages.accept(current.formatWaitMessage(""));
          timeout = REPORT_INTERVAL;
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new LongviewException("Interrupted while waiting for the writer lock.", e);
    }
  }

  private TransactionalWriter lockInCluster(LockOwner self, Consumer<String> messages) {
    LeaderElection leaderElection =
        resources.add(new LeaderElection(kafkaClients, "writer", self.toClientId()));
    leaderElection.awaitLeadership(others -> messages.accept(formatWaitMessage(others)));
    TransactionalWriter writer =
        resources.add(
            new TransactionalWriter(kafkaClients, kafkaClients.getTopics().getWriterId()));
    // If this process paused between winning the election and initializing the producer, another
    // process may hold the lock.
    if (!leaderElection.isElectedMemberInGroup()) {
      throw new LongviewException(
          "This process was paused or disconnected from Kafka for too long, and has lost the"
              + " writer lock. Run the command again.");
    }
    return writer;
  }

  /**
   * Kafka reports no assignments during a rebalance. The member with the oldest request is then
   * reported as the holder.
   */
  private static String formatWaitMessage(List<MemberDescription> others) {
    MemberDescription holder =
        others.stream()
            .min(
                Comparator.comparing((MemberDescription member) ->
                        member.assignment().topicPartitions().isEmpty())
                    .thenComparing(member ->
                        LockOwner.parseClientId(member.clientId())
                            .map(LockOwner::since)
                            .orElse(Instant.MIN)))
            .orElseThrow();
    String host = holder.host().replaceFirst("^/", "");
    return LockOwner.parseClientId(holder.clientId())
        .map(other -> other.formatWaitMessage(host))
        .orElse("Waiting for the writer lock, which a process on " + host + " holds.");
  }

  private void release() {
    try {
      if (inProcessLock.getHoldCount() == 1) {
        owner = null;
        resources.close();
      }
    } finally {
      inProcessLock.unlock();
    }
  }

  /**
   * Marks as failed each write operation that is still {@code RUNNING}. No other operation holds
   * the lock, so its process has terminated.
   */
  static void markInterruptedOperations(KafkaMetadataStore metadataStore) {
    for (WriteOperation load : WriteOperation.listAll(metadataStore)) {
      if (load.outcome() == WriteOperation.Outcome.RUNNING) {
        metadataStore.put(MetadataTypes.WRITE_OPERATION, load.id(), load.toInterrupted());
      }
    }
  }
}
