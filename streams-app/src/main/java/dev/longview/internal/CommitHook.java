package dev.longview.internal;

import dev.longview.common.errors.LongviewException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.RecordMetadata;
import org.apache.kafka.streams.processor.internals.InternalProcessorContext;
import org.apache.kafka.streams.processor.internals.ProcessorNode;
import org.apache.kafka.streams.processor.internals.ProcessorRecordContext;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.internals.CacheFlushListener;
import org.apache.kafka.streams.state.internals.CachedStateStore;
import org.jspecify.annotations.Nullable;

/**
 * Lets a processor buffer records, and still emit them in the transaction that commits their input
 * offsets. Streams flushes every caching store just before a commit, so this is an empty caching
 * store that runs the registered actions on flush.
 *
 * <p>Streams has no public API for this, and the buffered records would be lost if it committed
 * without a flush. The producer therefore calls {@link #checkFlushed} before it sends any offset.
 */
public final class CommitHook implements StateStore, CachedStateStore<Void, Void> {
  /**
   * The input partitions from which a stream thread has processed a record since their last flush.
   */
  private static final ThreadLocal<Set<TopicPartition>> UNFLUSHED_PARTITIONS =
      ThreadLocal.withInitial(ConcurrentHashMap::newKeySet);

  private final String name;
  private final List<Registration> registrations = new ArrayList<>();
  private boolean open;

  /** The flush action of one processor, which must read a single input partition. */
  public static final class Registration {
    private final InternalProcessorContext<?, ?> context;
    private final ProcessorNode<?, ?, ?, ?> processor;
    private final Runnable action;
    private final Set<TopicPartition> unflushedPartitions = UNFLUSHED_PARTITIONS.get();
    private @Nullable TopicPartition unflushedPartition;

    private Registration(InternalProcessorContext<?, ?> context, Runnable action) {
      this.context = context;
      this.action = action;
      processor = context.currentNode();
    }

    /** Forbids committing the offset of the current record until the action has run. */
    public void markUnflushed() {
      if (unflushedPartition == null) {
        RecordMetadata record = context.recordMetadata().orElseThrow();
        unflushedPartition = new TopicPartition(record.topic(), record.partition());
        unflushedPartitions.add(unflushedPartition);
      }
    }

    private void flush() {
      ProcessorNode<?, ?, ?, ?> previousNode = context.currentNode();
      ProcessorRecordContext previousRecordContext = context.recordContext();
      context.setCurrentNode(processor);
      context.setRecordContext(
          new ProcessorRecordContext(
              context.currentSystemTimeMs(), -1, -1, null, new RecordHeaders()));
      try {
        action.run();
      } finally {
        context.setCurrentNode(previousNode);
        context.setRecordContext(previousRecordContext);
      }
      clearUnflushed();
    }

    private void clearUnflushed() {
      if (unflushedPartition != null) {
        unflushedPartitions.remove(unflushedPartition);
        unflushedPartition = null;
      }
    }
  }

  private CommitHook(String name) {
    this.name = name;
  }

  /**
   * Registers {@code action} to run before each commit, in the context of the processor that is
   * being initialised.
   */
  public static Registration register(
      ProcessorContext<?, ?> context, String name, Runnable action) {
    Registration registration = new Registration((InternalProcessorContext<?, ?>) context, action);
    context.<CommitHook>getStateStore(name).registrations.add(registration);
    return registration;
  }

  /**
   * Checks that the current stream thread may commit the offsets of {@code partitions}.
   *
   * @throws LongviewException if a processor has read one of them since its action last ran
   */
  public static void checkFlushed(Set<TopicPartition> partitions) {
    for (TopicPartition partition : UNFLUSHED_PARTITIONS.get()) {
      if (partitions.contains(partition)) {
        throw new LongviewException(
            ("Kafka Streams tried to commit the offset of %s without flushing the buffered rows, so"
                    + " Longview refused the commit. Report this as a bug.")
                .formatted(partition));
      }
    }
  }

  @Override
  public void flushCache() {
    registrations.forEach(Registration::flush);
  }

  /**
   * Streams calls this when it converts an active task to a standby task, after a commit. The
   * processors register again if the task becomes active.
   */
  @Override
  public void clearCache() {
    registrations.clear();
  }

  @Override
  public boolean setFlushListener(CacheFlushListener<Void, Void> listener, boolean sendOldValues) {
    return false;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public void init(StateStoreContext context, StateStore root) {
    context.register(root, (key, value) -> {});
    open = true;
  }

  @Override
  public void close() {
    // Streams reads the uncommitted input of a closed task again.
    registrations.forEach(Registration::clearUnflushed);
    registrations.clear();
    open = false;
  }

  @Override
  public boolean persistent() {
    return false;
  }

  @Override
  public boolean isOpen() {
    return open;
  }

  public static StoreBuilder<CommitHook> builder(String name) {
    return new Builder(name);
  }

  private record Builder(String name) implements StoreBuilder<CommitHook> {
    @Override
    public CommitHook build() {
      return new CommitHook(name);
    }

    @Override
    public StoreBuilder<CommitHook> withCachingEnabled() {
      return this;
    }

    @Override
    public StoreBuilder<CommitHook> withCachingDisabled() {
      return this;
    }

    @Override
    public StoreBuilder<CommitHook> withLoggingEnabled(Map<String, String> config) {
      return this;
    }

    @Override
    public StoreBuilder<CommitHook> withLoggingDisabled() {
      return this;
    }

    @Override
    public Map<String, String> logConfig() {
      return Map.of();
    }

    @Override
    public boolean loggingEnabled() {
      return false;
    }
  }
}
