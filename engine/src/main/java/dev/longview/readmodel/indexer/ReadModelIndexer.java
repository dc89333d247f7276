package dev.longview.readmodel.indexer;

import dev.longview.common.errors.LongviewException;
import dev.longview.config.StorageRetentionConfig;
import dev.longview.readmodel.Offsets;
import dev.longview.readmodel.ReadModel;
import dev.longview.readmodel.duckdb.QueryException;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.record.DamagedHistoryException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The thread that keeps a read model up to date with Kafka. After a failure it retries from the
 * read model's stored offsets. Thread-safe.
 *
 * <p>Start it before anything is written: a read model that may have missed tombstones is rebuilt
 * unless its lag is 0.
 */
public final class ReadModelIndexer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ReadModelIndexer.class);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(400);
  private static final Duration RETRY_BACKOFF = Duration.ofSeconds(5);

  /**
   * A longer time between two iterations means that the process was suspended or the clock was
   * changed.
   */
  private static final Duration MAX_ITERATION_GAP = Duration.ofMinutes(30);

  private final ReadModel model;
  private final KafkaClients kafkaClients;
  private final SchemaRegistry registry;
  private final StorageRetentionConfig storageRetention;
  private final Consumer<DamagedHistoryException> onDamage;
  private final Thread thread =
      Thread.ofPlatform().daemon().name("read-model").unstarted(this::run);
  private final BlockingQueue<CompletableFuture<Boolean>> catchUpRequests =
      new LinkedBlockingQueue<>();
  private final List<CompletableFuture<Boolean>> activeRequests = new ArrayList<>();
  private final CompletableFuture<Boolean> termination = new CompletableFuture<>();
  private volatile boolean stopping;
  private volatile @Nullable Throwable lastFailure;

  /**
   * Starts the indexer thread.
   *
   * @param onDamage called if Kafka has lost records; the thread then terminates
   */
  public ReadModelIndexer(
      ReadModel model,
      KafkaClients kafkaClients,
      SchemaRegistry registry,
      StorageRetentionConfig storageRetention,
      Consumer<DamagedHistoryException> onDamage) {
    this.onDamage = onDamage;
    this.model = model;
    this.kafkaClients = kafkaClients;
    this.registry = registry;
    this.storageRetention = storageRetention;
    resetModelIfStale();
    thread.start();
  }

  /**
   * Blocks until all records that were written before the call are visible in the read model.
   *
   * @throws LongviewException if indexing fails, or the indexer has terminated
   */
  public void catchUp() {
    CompletableFuture<Boolean> request = new CompletableFuture<>();
    catchUpRequests.add(request);
    try {
      CompletableFuture.anyOf(request, termination).get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new LongviewException("Interrupted while waiting for the read model.", e);
    } catch (ExecutionException e) {
      Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
      if (cause instanceof DamagedHistoryException damage) {
        throw damage;
      }
      throw new LongviewException("The read model can't catch up. " + cause.getMessage(), cause);
    }
  }

  /** Marks the read model to be cleared and rebuilt. {@link #catchUp} waits for the rebuild. */
  public void requestRebuild() {
    model.invalidate();
  }

  /** See {@link ReadModel#getResetCount}. */
  public int getResetCount() {
    return model.getResetCount();
  }

  /**
   * Returns the number of Kafka records that the read model has not applied, including transaction
   * markers.
   */
  public long computeLag() {
    return model.read(Offsets::read).computeLag(kafkaClients);
  }

  /** Returns the failure of the last iteration; empty if it succeeded. */
  public Optional<Throwable> getLastFailure() {
    return Optional.ofNullable(lastFailure);
  }

  private void run() {
    try {
      for (boolean isFirstAttempt = true; !stopping; isFirstAttempt = false) {
        indexUntilFailure(isFirstAttempt);
      }
      termination.completeExceptionally(new LongviewException("The indexer has been closed."));
    } catch (DamagedHistoryException e) {
      onDamage.accept(e);
      lastFailure = e;
      termination.completeExceptionally(e);
    } catch (InterruptedException | Error e) {
      lastFailure = e;
      termination.completeExceptionally(e);
    }
  }

  private void indexUntilFailure(boolean isFirstAttempt) throws InterruptedException {
    try {
      try {
        if (model.isInvalidated()) {
          resetModel("it is damaged, or a rebuild was asked for");
        } else if (!isFirstAttempt) {
          resetModelIfStale();
        }
        runIndexingLoop();
      } catch (RebuildRequiredException e) {
        resetModel(String.valueOf(e.getMessage()));
      }
    } catch (DamagedHistoryException e) {
      throw e;
    } catch (RuntimeException e) {
      if (e instanceof QueryException query && query.isCorruption() && model.isInvalidated()) {
        return;
      }
      if (lastFailure == null && !stopping && activeRequests.isEmpty()) {
        LOG.warn("The read model can't consume from Kafka, and will retry: {}", e.getMessage());
      }
      lastFailure = e;
      activeRequests.forEach(request -> request.completeExceptionally(e));
      activeRequests.clear();
      awaitRequest(RETRY_BACKOFF);
    }
  }

  private void runIndexingLoop() throws InterruptedException {
    try (IndexingLoop indexingLoop =
        new IndexingLoop(model, kafkaClients, registry, storageRetention, () -> stopping)) {
      Instant lastIterationTime = Instant.now();
      while (!stopping && Instant.now().isBefore(lastIterationTime.plus(MAX_ITERATION_GAP))) {
        catchUpRequests.drainTo(activeRequests);
        if (model.isInvalidated()) {
          return;
        }
        indexingLoop.runIteration(!activeRequests.isEmpty());
        lastFailure = null;
        lastIterationTime = Instant.now();
        activeRequests.forEach(request -> request.complete(true));
        activeRequests.clear();
        awaitRequest(POLL_INTERVAL);
      }
    }
  }

  /** Waits until {@code timeout} elapses or a catch-up request arrives. */
  private void awaitRequest(Duration timeout) throws InterruptedException {
    if (!stopping) {
      Optional.ofNullable(catchUpRequests.poll(timeout.toMillis(), TimeUnit.MILLISECONDS))
          .ifPresent(activeRequests::add);
    }
  }

  private void resetModelIfStale() {
    if (model.mayHaveMissedDeletes(storageRetention) && computeLag() > 0) {
      resetModel("it has not been updated for so long that it may have missed deletes");
    }
  }

  private void resetModel(String reason) {
    model.reset();
    LOG.warn("Rebuilding the read model from Kafka, because {}.", reason);
  }

  /** Stops the thread without catching up. The read model stays open. */
  @Override
  public void close() {
    stopping = true;
    catchUpRequests.add(new CompletableFuture<>());
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
