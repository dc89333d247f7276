package dev.longview.runtime;

import static java.util.Objects.requireNonNull;

import dev.longview.common.errors.LongviewException;
import dev.longview.config.Settings;
import dev.longview.internal.CompactableStore;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.metadata.ChangelogIdentity;
import dev.longview.storage.metadata.Counts;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.streams.LongviewTopology;
import dev.longview.streams.StreamsSettings;
import dev.longview.streams.policy.PolicyCache;
import dev.longview.streams.processor.HistoryProducer;
import dev.longview.streams.processor.RebuildMarker;
import dev.longview.streams.processor.TopologyContext;
import dev.longview.streams.recovery.Changelog;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the topology in this process with Kafka Streams. A monitor thread restarts it when its
 * RocksDB files are corrupt, or its changelog is lost or rebuilt. Thread-safe.
 */
public final class StreamsSupervisor {
  private static final Logger LOG = LoggerFactory.getLogger(StreamsSupervisor.class);
  private static final Duration CLOSE_TIMEOUT = Duration.ofMinutes(1);
  private static final Duration MONITOR_INTERVAL = Duration.ofSeconds(5);

  /** Recurring corruption indicates a faulty disk, which must be reported to the operator. */
  private static final int MAX_REPAIR_COUNT = 3;

  private final KafkaClients kafkaClients;
  private final KafkaMetadataStore metadataStore;
  private final SchemaRegistry registry;
  private final Settings settings;
  private final DataDirectory dataDirectory;
  private final InstantSource clock;
  private final int threadCount;
  private final Runnable onRestorationProgress;
  private final Map<String, Counts> countsByTable = new ConcurrentHashMap<>();
  private volatile @Nullable KafkaStreams streams;
  private volatile @Nullable Throwable failure;
  private volatile boolean closed;
  private volatile @Nullable ThreadRestartBackoff restartBackoff;
  private final RestoreProgressListener restoreListener = new RestoreProgressListener();
  private final Changelog changelog;
  private final Thread monitorThread =
      Thread.ofPlatform().daemon().name("longview-state-watcher").unstarted(this::runMonitorLoop);
  private volatile @Nullable ChangelogIdentity changelogIdentity;
  private volatile @Nullable Throwable corruptionCause;
  private volatile int repairCount;

  StreamsSupervisor(
      KafkaClients kafkaClients,
      KafkaMetadataStore metadataStore,
      SchemaRegistry registry,
      Settings settings,
      DataDirectory dataDirectory,
      InstantSource clock,
      int threadCount,
      Runnable onRestorationProgress) {
    this.onRestorationProgress = onRestorationProgress;
    this.threadCount = threadCount;
    this.kafkaClients = kafkaClients;
    this.metadataStore = metadataStore;
    this.registry = registry;
    this.settings = settings;
    this.dataDirectory = dataDirectory;
    this.clock = clock;
    changelog =
        new Changelog(
            kafkaClients,
            metadataStore,
            registry,
            settings,
            dataDirectory.getScratchDirectory(),
            clock);
  }

  /**
   * Starts Kafka Streams and joins the application's consumer group, unless already started or
   * closed.
   */
  public synchronized void start() {
    if (streams != null || closed) {
      return;
    }
    new InputTopics(kafkaClients, metadataStore).recordLosses(clock.instant());
    startStreams();
    monitorThread.start();
  }

  /**
   * Rebuilds the changelog if it is incomplete. If Kafka Streams is running here on a different
   * changelog, restarts it on the current one.
   */
  synchronized void ensureState() {
    if (streams == null) {
      changelog.ensureValid();
    } else if (!closed
        && !changelog.findValidIdentity().equals(Optional.ofNullable(changelogIdentity))) {
      stopStreams();
      startStreams();
    }
  }

  /** Rebuilds the topology from the stored tables, if Kafka Streams is running here. */
  synchronized void restartIfStarted() {
    if (streams != null && !closed) {
      stopStreams();
      startStreams();
    }
  }

  private void startStreams() {
    ChangelogIdentity validChangelog = changelog.ensureValid();

    PolicyCache policyCache =
        new PolicyCache(metadataStore, metadataStore::refresh, settings.zone());
    TopologyContext context =
        new TopologyContext(
            kafkaClients.getTopics(),
            policyCache,
            registry,
            settings.zone(),
            clock,
            (table, counts) -> countsByTable.merge(table, counts, Counts::plus));
    OffsetMirror offsets =
        new OffsetMirror(kafkaClients, new InputTopics(kafkaClients, metadataStore).listNames());
    boolean embedded = settings.kafka().isEmbedded();
    if (!embedded) {
      offsets.restoreGroupOffsets();
    }
    KafkaStreams started =
        new KafkaStreams(
            LongviewTopology.build(context),
            new StreamsConfig(
                StreamsSettings.of(
                    kafkaClients.getTopics(),
                    policyCache.getCurrent().getPartitionCount(),
                    threadCount,
                    kafkaClients.getClientSettings(),
                    dataDirectory.prepareStateDirectory(validChangelog),
                    embedded)),
            HistoryProducer.createClientSupplier(embedded ? null : offsets.createEncoder()));
    started.setGlobalStateRestoreListener(restoreListener);
    started.setUncaughtExceptionHandler(this::handleUncaughtException);
    streams = started;
    changelogIdentity = validChangelog;
    failure = null;
    corruptionCause = null;
    try {
      started.start();
    } catch (KafkaException e) {
      // Kafka Streams opens existing on-disk stores in start(), before any stream thread runs.
      if (!isRepairable(e)) {
        throw e;
      }
      corruptionCause = e;
      repairState();
    }
  }

  /**
   * Makes stream threads retry during a Kafka or schema registry outage. By default the failure is
   * reported, which suits a one-off command.
   */
  public void enableRetryOnOutage() {
    restartBackoff = new ThreadRestartBackoff();
  }

  public boolean isBackingOff() {
    ThreadRestartBackoff current = restartBackoff;
    return current != null && current.isWaiting();
  }

  public boolean hasFailed() {
    return failure != null || (corruptionCause == null && getState() == KafkaStreams.State.ERROR);
  }

  public KafkaStreams.State getState() {
    KafkaStreams running = streams;
    return running == null ? KafkaStreams.State.CREATED : running.state();
  }

  /** Returns the number of changelog records that this process has restored. */
  public long getRestoredRecordCount() {
    return restoreListener.getRestoredRecordCount();
  }

  /** Returns the outcome counts per table of the rows that this process has handled. */
  public Map<String, Counts> getCountsByTable() {
    return Map.copyOf(countsByTable);
  }

  /** Throws if Kafka Streams has failed (with the cause) or was closed. */
  public void checkHealth() {
    Throwable cause = failure;
    if (cause != null) {
      throw new LongviewException(
          "The pipeline stopped: "
              + getRootCause(cause).getMessage()
              + "\nNothing committed is lost. Run the command again, and if it fails the same way, `longview rebuild`.",
          cause);
    }
    if (closed) {
      throw new LongviewException("Longview is stopping. Run the command again to finish it.");
    }
  }

  private StreamThreadExceptionResponse handleUncaughtException(Throwable cause) {
    LOG.debug("Kafka Streams failed", cause);
    ThreadRestartBackoff current = restartBackoff;
    if (current != null && current.backOffIfRetriable(cause, () -> closed)) {
      // Kafka Streams rethrows the failure in the replaced thread, which would print a stack trace.
      Thread.currentThread()
          .setUncaughtExceptionHandler(
              (_, rethrown) -> LOG.debug("Replaced a stream thread", rethrown));
      return StreamThreadExceptionResponse.REPLACE_THREAD;
    }
    if (isRepairable(cause)) {
      corruptionCause = cause;
      LockSupport.unpark(monitorThread);
    } else {
      failure = cause;
    }
    return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
  }

  private void runMonitorLoop() {
    long reportedRecordCount = 0;
    while (true) {
      LockSupport.parkNanos(MONITOR_INTERVAL.toNanos());
      if (closed) {
        return;
      }
      if (getRestoredRecordCount() != reportedRecordCount) {
        reportedRecordCount = getRestoredRecordCount();
        reportRestorationProgress();
      }
      if (corruptionCause != null || hasChangelogChanged()) {
        repairState();
      }
    }
  }

  private void reportRestorationProgress() {
    try {
      onRestorationProgress.run();
    } catch (RuntimeException e) {
      LOG.debug("The restoration heartbeat could not be sent", e);
    }
  }

  private boolean hasChangelogChanged() {
    try {
      return failure == null
          && !changelog.findValidIdentity().equals(Optional.ofNullable(changelogIdentity));
    } catch (RuntimeException e) {
      LOG.debug("Could not check whether the changelog is complete; will retry", e);
      return false;
    }
  }

  private synchronized void repairState() {
    Throwable cause = corruptionCause;
    try {
      if (cause == null) {
        ensureState();
      } else if (!closed) {
        LOG.warn(
            "The state is damaged, and will be restored from Kafka: {}",
            getRootCause(cause).getMessage());
        repairCount++;
        stopStreams();
        dataDirectory.deleteState();
        if (isRebuildMarkerMissing(cause)) {
          changelog.invalidate(requireNonNull(changelogIdentity));
        }
        startStreams();
      }
    } catch (RuntimeException e) {
      corruptionCause = null;
      failure = e;
    }
  }

  private boolean isRepairable(Throwable failure) {
    return repairCount < MAX_REPAIR_COUNT
        && (isRebuildMarkerMissing(failure) || isStoreCorruption(failure));
  }

  private static boolean isRebuildMarkerMissing(Throwable failure) {
    return getRootCause(failure) instanceof RebuildMarker.MissingException;
  }

  /** A full disk is not corruption: deleting the state would only force an unnecessary restore. */
  private boolean isStoreCorruption(Throwable failure) {
    return CompactableStore.isRocksDbFailure(getRootCause(failure))
        && !dataDirectory.isNearlyFull();
  }

  private static Throwable getRootCause(Throwable failure) {
    Throwable cause = failure.getCause();
    return cause == null || failure instanceof LongviewException ? failure : getRootCause(cause);
  }

  synchronized void close() {
    closed = true;
    LockSupport.unpark(monitorThread);
    stopStreams();
  }

  /**
   * Closes Kafka Streams and leaves the group, so that the next start doesn't wait for this
   * member's session timeout.
   */
  private void stopStreams() {
    if (streams != null) {
      streams.close(
          CloseOptions.groupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP)
              .withTimeout(CLOSE_TIMEOUT));
    }
  }
}
