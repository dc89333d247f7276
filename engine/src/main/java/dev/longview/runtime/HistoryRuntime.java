package dev.longview.runtime;

import static java.util.Objects.requireNonNull;

import dev.longview.common.Notice;
import dev.longview.common.errors.Futures;
import dev.longview.common.errors.LongviewException;
import dev.longview.config.Settings;
import dev.longview.embedded.broker.EmbeddedBroker;
import dev.longview.internal.CompactableStore;
import dev.longview.readmodel.ReadModel;
import dev.longview.runtime.config.RuntimeSettings;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.RetainedVersions;
import dev.longview.storage.record.DamagedHistoryException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One history, opened on a data directory. Components start lazily: after a clean shutdown, a query
 * on an embedded history opens only the read model. Thread-safe.
 */
public final class HistoryRuntime implements AutoCloseable {
  private static final ScopedValue<Consumer<Notice>> NOTICE_LISTENER = ScopedValue.newInstance();

  private final Settings settings;
  private final StoredSettings storedSettings;
  private final DataDirectory dataDirectory;
  private final InstantSource clock;
  private final Consumer<String> messages;
  private final DamageGuard damageGuard;

  private final ReadModelHolder modelHolder;
  private final KafkaLifecycle kafka;

  private @Nullable DamagedHistoryException reportedDamage;
  private boolean closed;

  private volatile boolean serving;

  /**
   * Opens nothing yet. {@code messages} receives status messages for the user, such as the reason
   * for a wait.
   */
  public HistoryRuntime(
      Path dataPath,
      RuntimeSettings configuration,
      InstantSource clock,
      Consumer<String> messages) {
    settings = configuration.core();
    this.clock = clock;
    this.messages = messages;
    dataDirectory = new DataDirectory(dataPath, messages);
    storedSettings = new StoredSettings(configuration, dataDirectory);
    damageGuard = new DamageGuard(dataDirectory, settings.kafka());
    modelHolder = new ReadModelHolder(settings, storedSettings, dataDirectory, damageGuard);
    kafka = new KafkaLifecycle(settings, storedSettings, dataDirectory, damageGuard, clock);
  }

  public Settings getSettings() {
    return getRuntimeSettings().core();
  }

  public RuntimeSettings getRuntimeSettings() {
    return storedSettings.resolve();
  }

  /**
   * Returns the configuration without the stored settings. Unlike {@link #getSettings}, it never
   * contacts a cluster.
   */
  public Settings getConfiguredSettings() {
    return settings;
  }

  public StoredSettings getStoredSettings() {
    return storedSettings;
  }

  public InstantSource getClock() {
    return clock;
  }

  public void printMessage(String message) {
    messages.accept(message);
  }

  /**
   * Adds {@code notice} to the result of the operation that the current thread runs. Outside {@link
   * #collectNotices}, it is printed.
   */
  public void reportNotice(Notice notice) {
    NOTICE_LISTENER.orElse(unowned -> printMessage(unowned.formatMessage())).accept(notice);
  }

  /**
   * Runs {@code work} on this thread, and passes the notices that it reports to {@code listener}.
   */
  public static <T> T collectNotices(Consumer<Notice> listener, Supplier<T> work) {
    return ScopedValue.where(NOTICE_LISTENER, listener).call(work::get);
  }

  public DataDirectory getDataDirectory() {
    return dataDirectory;
  }

  public DamageGuard getDamageGuard() {
    return damageGuard;
  }

  /**
   * Returns the read model, caught up with all committed records. If Kafka's log is damaged,
   * returns the read model as last indexed; see {@link #findStaleReadWarning}. A command that also
   * writes must call {@link #startWriting} first, because that closes a model that was opened
   * read-only.
   */
  public ReadModel getReadModel() {
    try {
      return getUpToDateModel();
    } catch (DamagedHistoryException damage) {
      return getFallbackModel(damage);
    }
  }

  /**
   * Returns the damage that {@link #getReadModel} has encountered, or that a quick check of the log
   * files finds.
   */
  public synchronized Optional<DamagedHistoryException> findDamage() {
    return Optional.ofNullable(reportedDamage).or(damageGuard::findDamageQuickly);
  }

  /**
   * The warning for results that {@link #getReadModel} took from the read model of a damaged
   * history.
   */
  public synchronized Optional<Notice> findStaleReadWarning() {
    return Optional.ofNullable(reportedDamage)
        .map(damage ->
            Notice.warning(
                requireNonNull(damage.getMessage()),
                "This result comes from the read model, which may lack the latest events."));
  }

  /** Whether this instance has opened the read model or started Kafka. */
  public synchronized boolean isOpen() {
    return modelHolder.isOpen() || kafka.findStartFuture().isPresent();
  }

  /** Returns the Kafka runtime if it has started, and starts nothing. */
  public synchronized Optional<KafkaRuntime> findRunningKafka() {
    return kafka
        .findStartFuture()
        .filter(future -> future.state() == Future.State.SUCCESS)
        .map(Future::resultNow);
  }

  private ReadModel getUpToDateModel() {
    CompletableFuture<KafkaRuntime> started;
    synchronized (this) {
      if (!isOpen()) {
        checkOpen();
        modelHolder.openAfterCleanShutdown();
      }
      damageGuard.checkNoDamageRecorded();
      if (modelHolder.isUpToDate()
          && kafka.findStartFuture().filter(CompletableFuture::isDone).isEmpty()) {
        return modelHolder.getModel();
      }
      started =
          kafka.findWritableFuture().orElseGet(() -> startKafkaAsync(KafkaRuntime.Purpose.READ));
    }
    Futures.join(started).getIndexer().catchUp();
    synchronized (this) {
      return modelHolder.getModel();
    }
  }

  private synchronized ReadModel getFallbackModel(DamagedHistoryException damage) {
    if (!isOpen()) {
      dataDirectory.lockForReading();
    }
    if (!modelHolder.isOpen()) {
      modelHolder.openForReading();
    }
    if (!modelHolder.isComplete()) {
      throw damage;
    }
    reportedDamage = damage;
    return modelHolder.getModel();
  }

  /** Returns the versions that {@code metadataStore} currently retains. */
  public RetainedVersions getRetainedVersions(MetadataStore metadataStore) {
    return new RetainedVersions(metadataStore, getSettings().storageRetention(), clock.instant());
  }

  /**
   * Locks the data directory for writing. Kafka starts and the settings are applied in the
   * background, while the caller reads its input.
   */
  public synchronized void startWriting() {
    checkOpen();
    if (kafka.findWritableFuture().isEmpty()) {
      var _ = startKafkaAsync(serving ? KafkaRuntime.Purpose.SERVE : KafkaRuntime.Purpose.WRITE);
      modelHolder.markOutdatedIfTablesChanged();
      kafka.applySettingsAsync();
    }
  }

  private synchronized CompletableFuture<KafkaRuntime> startKafkaAsync(
      KafkaRuntime.Purpose purpose) {
    checkOpen();
    Optional<CompletableFuture<KafkaRuntime>> startFuture = kafka.findStartFuture();
    if (startFuture.isPresent()) {
      return startFuture.get();
    }
    modelHolder.close();
    dataDirectory.lockForWriting();
    storedSettings.checkFormat1SettingsKnown();
    if (settings.kafka().isEmbedded()) {
      EmbeddedBroker.preloadConfigDefinition();
    }
    damageGuard.checkBeforeBrokerStarts();
    boolean cleanShutdown = dataDirectory.wasCleanShutdown();
    return kafka.startAsync(modelHolder.openForWriting(cleanShutdown), purpose, cleanShutdown);
  }

  /**
   * Like {@link #getKafkaRuntimeWithoutApplyingSettings}, but accepts a history with an unfinished
   * restore. Only for the restore command.
   */
  public KafkaRuntime startRestoring() {
    kafka.allowUnfinishedRestore();
    return awaitStartAndCheckDamage(startKafkaAsync(KafkaRuntime.Purpose.WRITE));
  }

  /** Like {@link #startWriting}, for a long-running process that serves queries. */
  public synchronized void startServing() {
    serving = true;
    startWriting();
    modelHolder.getModel().markServingQueries();
  }

  /** Returns the Kafka runtime, after waiting for it to start and apply the settings. */
  public KafkaRuntime getKafkaRuntime() {
    return awaitStartAndCheckDamage(startWritableRuntimeAsync());
  }

  /**
   * Returns the Kafka runtime without applying the settings, for a command that must not alter
   * topics, tables or retention.
   */
  public KafkaRuntime getKafkaRuntimeWithoutApplyingSettings() {
    return awaitStartAndCheckDamage(startKafkaAsync(KafkaRuntime.Purpose.READ));
  }

  private KafkaRuntime awaitStartAndCheckDamage(CompletableFuture<KafkaRuntime> startFuture) {
    KafkaRuntime started = Futures.join(startFuture);
    damageGuard.checkNoDamageRecorded();
    return started;
  }

  /** Starts Kafka and the topology asynchronously. A failure is thrown at their next use. */
  @SuppressWarnings("FutureReturnValueIgnored")
  public void startTopologyAsync() {
    startWritableRuntimeAsync()
        .thenAcceptAsync(
            KafkaRuntime::getTopologyClient,
            KafkaLifecycle.createThreadExecutor("longview-warm-up"));
  }

  /**
   * Starts flushing the state stores in the background so that {@link #close} waits less. Does
   * nothing in a service.
   */
  public void prepareToClose() {
    if (!serving) {
      CompactableStore.startFlushingAllUnder(dataDirectory.getStateDirectory());
    }
  }

  private synchronized CompletableFuture<KafkaRuntime> startWritableRuntimeAsync() {
    startWriting();
    return kafka.findWritableFuture().orElseThrow();
  }

  private void checkOpen() {
    if (closed) {
      throw new LongviewException("Longview is stopping. Run the command again to finish it.");
    }
  }

  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    try (dataDirectory) {
      kafka.stop(modelHolder::close);
    }
  }

  /**
   * Stops Kafka, closes the read model and locks the data directory for writing, so that the caller
   * may replace their files. The next use restarts them.
   */
  public synchronized void stopForRepair() {
    modelHolder.markOutdated();
    kafka.stop(modelHolder::close);
    reportedDamage = null;
    dataDirectory.lockForWriting();
  }
}
