package dev.longview.runtime;

import static java.util.Objects.requireNonNull;

import dev.longview.common.errors.Futures;
import dev.longview.config.Settings;
import dev.longview.readmodel.ReadModel;
import dev.longview.storage.metadata.RestoreMarker;
import dev.longview.storage.record.DamagedHistoryException;
import dev.longview.streams.recovery.Changelog;
import java.time.InstantSource;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * Starts a {@link KafkaRuntime} in the background, and stops it. It can be started again after a
 * stop. Guarded by the lock of {@link HistoryRuntime}.
 */
final class KafkaLifecycle {
  private final Settings settings;
  private final StoredSettings storedSettings;
  private final DataDirectory dataDirectory;
  private final DamageGuard damageGuard;
  private final InstantSource clock;
  private @Nullable CompletableFuture<KafkaRuntime> startFuture;

  /** Completes once the settings are applied; null while this process has only read. */
  private @Nullable CompletableFuture<KafkaRuntime> writableFuture;

  private volatile boolean restoring;
  private volatile @Nullable ReadModel model;

  KafkaLifecycle(
      Settings settings,
      StoredSettings storedSettings,
      DataDirectory dataDirectory,
      DamageGuard damageGuard,
      InstantSource clock) {
    this.settings = settings;
    this.storedSettings = storedSettings;
    this.dataDirectory = dataDirectory;
    this.damageGuard = damageGuard;
    this.clock = clock;
  }

  /** Returns an executor that starts a platform thread named {@code name} for each task. */
  static Executor createThreadExecutor(String name) {
    return Thread.ofPlatform().name(name)::start;
  }

  /** Returns the future of {@link #startAsync}; empty before it and after {@link #stop}. */
  Optional<CompletableFuture<KafkaRuntime>> findStartFuture() {
    return Optional.ofNullable(startFuture);
  }

  /** Returns the future that {@link #applySettingsAsync} created, if it was called. */
  Optional<CompletableFuture<KafkaRuntime>> findWritableFuture() {
    return Optional.ofNullable(writableFuture);
  }

  /** Makes later starts accept a history with an unfinished restore. */
  void allowUnfinishedRestore() {
    restoring = true;
  }

  /**
   * Starts Kafka and the indexer of {@code writableModel}.
   *
   * @param cleanShutdown whether the data directory's previous writer shut down cleanly
   */
  CompletableFuture<KafkaRuntime> startAsync(
      ReadModel writableModel, KafkaRuntime.Purpose purpose, boolean cleanShutdown) {
    dataDirectory.setCleanShutdown(false);
    model = writableModel;
    startFuture =
        CompletableFuture.supplyAsync(
            () -> startRuntime(writableModel, purpose, cleanShutdown),
            createThreadExecutor("longview-start"));
    return startFuture;
  }

  /** Applies the settings once {@link #startAsync} has completed. */
  void applySettingsAsync() {
    writableFuture =
        requireNonNull(startFuture)
            .thenApplyAsync(
                started -> {
                  started.applySettings();
                  // A restore waits for this future with the writer lock held, and seeds at its
                  // end.
                  if (!restoring) {
                    OpenEventsSeeder.seedIfPending(started, requireNonNull(model), dataDirectory);
                  }
                  return started;
                },
                createThreadExecutor("longview-start"));
  }

  private KafkaRuntime startRuntime(
      ReadModel writableModel, KafkaRuntime.Purpose purpose, boolean cleanShutdown) {
    KafkaRuntime started;
    try {
      started =
          KafkaRuntime.start(
              storedSettings, dataDirectory, writableModel, clock, damageGuard, purpose);
    } catch (DamagedHistoryException e) {
      // Nothing was written, so restore the clean shutdown marker: a repair uses it to determine
      // whether the read model is complete.
      dataDirectory.setCleanShutdown(cleanShutdown);
      throw e;
    }
    try {
      Catalog.checkChanges(
          started.getMetadataStore(),
          Catalog.listConfiguredChanges(started.getMetadataStore(), settings));
      Optional<RestoreMarker> restoreMarker = RestoreMarker.find(started.getMetadataStore());
      if (restoreMarker.isPresent() && !restoring) {
        throw restoreMarker.get().toException();
      }
      if (settings.kafka().isEmbedded() && !cleanShutdown) {
        Changelog.abortOpenTransactions(started.getKafkaClients());
        started
            .getKafkaClients()
            .removeGroupMembers(started.getKafkaClients().getTopics().getApplicationId());
      }
      return started;
    } catch (RuntimeException e) {
      started.close();
      throw e;
    }
  }

  /**
   * Waits for a start in progress, stops the runtime if there is one, and runs {@code closeModel}.
   */
  void stop(Runnable closeModel) {
    // A failed start has already closed its resources and thrown to the callers that awaited it.
    KafkaRuntime started =
        startFuture == null ? null : startFuture.exceptionally(failure -> null).join();
    if (writableFuture != null) {
      writableFuture.exceptionally(failure -> null).join();
    }
    startFuture = null;
    writableFuture = null;
    if (started == null) {
      closeModel.run();
      return;
    }
    try (Utils.UncheckedCloseable _ = () -> closeConcurrently(started, closeModel)) {
      if (damageGuard.getRecordedDamage().isPresent() || !started.stopTopologyAndCatchUp()) {
        return;
      }
    }
    if (settings.kafka().isEmbedded()) {
      dataDirectory.setCleanShutdown(true);
    }
  }

  /**
   * Closes both concurrently: the broker's shutdown mostly waits, while the read model's writes a
   * checkpoint.
   */
  private static void closeConcurrently(KafkaRuntime started, Runnable closeModel) {
    started.getIndexer().close();
    CompletableFuture<?> stopFuture =
        CompletableFuture.runAsync(started::close, createThreadExecutor("longview-stop"));
    try {
      closeModel.run();
    } finally {
      Futures.join(stopFuture);
    }
  }
}
