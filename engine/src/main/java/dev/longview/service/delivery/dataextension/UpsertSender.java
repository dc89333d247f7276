package dev.longview.service.delivery.dataextension;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.errors.LongviewException;
import dev.longview.common.retry.ExponentialBackoff;
import dev.longview.source.soap.DataExtensionClient;
import dev.longview.storage.metadata.DataExtensionState.PendingUpsert;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Submits asynchronous upserts and polls them. A request outlives the process that submitted it,
 * and could restore a row that a later delivery deletes, so each one is recorded until it has
 * finished.
 */
final class UpsertSender {
  static final int MAX_PENDING_REQUESTS = 32;

  /** How long an upsert that can't be polled is assumed to be possibly queued. */
  private static final Duration MAX_QUEUE_TIME = Duration.ofHours(6);

  /** How long the service may take to find a request that it has accepted. */
  private static final Duration MAX_INDEXING_TIME = Duration.ofMinutes(10);

  private static final ExponentialBackoff POLL_DELAYS =
      new ExponentialBackoff(Duration.ofMillis(250), Duration.ofSeconds(5));

  private final DataExtensionClient client;
  private final StateStore store;
  private final InstantSource clock;
  private final Duration timeout;

  UpsertSender(
      DataExtensionClient client, StateStore store, InstantSource clock, Duration timeout) {
    this.client = client;
    this.store = store;
    this.clock = clock;
    this.timeout = timeout;
  }

  /** Sends the rows of {@code file}, and returns when every request has finished. */
  void sendRows(Path file, int maxBatchRows, RowFailures failures) throws IOException {
    try (BufferedReader lines = Files.newBufferedReader(file)) {
      List<String> batch = new ArrayList<>();
      long byteCount = 0;
      for (String line; (line = lines.readLine()) != null; ) {
        int lineBytes = line.getBytes(UTF_8).length + 1;
        if (!batch.isEmpty()
            && (batch.size() == maxBatchRows
                || byteCount + lineBytes > DataExtensionClient.MAX_UPSERT_BYTES)) {
          submitBatch(batch, failures);
          batch.clear();
          byteCount = 0;
        }
        batch.add(line);
        byteCount += lineBytes;
      }
      if (!batch.isEmpty()) {
        submitBatch(batch, failures);
      }
    }
    requireFinished(failures);
  }

  /** Polls the recorded requests, and returns whether they all finished within the timeout. */
  boolean awaitPending(RowFailures failures) {
    long deadlineNanos = System.nanoTime() + timeout.toNanos();
    List<PendingUpsert> pending = new ArrayList<>(store.getState().pending());
    for (int pollCount = 1; ; pollCount++) {
      // One unfinished request ends a pass, which limits the calls while the service's queue is
      // long.
      while (!pending.isEmpty() && pollRequest(pending.getFirst(), failures)) {
        pending.removeFirst();
      }
      store.updateState(state -> state.withPending(pending));
      if (pending.isEmpty() || System.nanoTime() - deadlineNanos >= 0) {
        return pending.isEmpty();
      }
      try {
        Thread.sleep(POLL_DELAYS.computeDelay(pollCount));
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new LongviewException("The delivery was stopped. The next one resumes it.", e);
      }
    }
  }

  LongviewException createTimeoutException() {
    return new LongviewException(
        ("Marketing Cloud has not finished %d asynchronous upserts within the timeout of %d s. Deliver"
                + " again later, which waits for them, or raise data_extension.timeout.")
            .formatted(store.getState().pending().size(), timeout.toSeconds()));
  }

  private void requireFinished(RowFailures failures) {
    if (!awaitPending(failures)) {
      throw createTimeoutException();
    }
  }

  private void submitBatch(List<String> batch, RowFailures failures) {
    if (store.getState().pending().size() >= MAX_PENDING_REQUESTS) {
      requireFinished(failures);
    }
    // A crash can lose the request's id, so the outcome is recorded as unknown until the id is
    // stored.
    Instant previousUncertainUntil = store.getState().uncertainUntil();
    recordUnknownOutcome();
    AtomicBoolean hasUnknownCopy = new AtomicBoolean();
    List<PendingUpsert> pending = new ArrayList<>(store.getState().pending());
    try {
      switch (client.submitUpsert(batch, () -> hasUnknownCopy.set(true))) {
        case DataExtensionClient.Accepted(String requestId) ->
            pending.add(new PendingUpsert(requestId, batch.size(), clock.instant()));
        case DataExtensionClient.Refused(String errorCode) ->
            failures.addRows(batch.size(), errorCode);
      }
    } finally {
      if (!Thread.currentThread().isInterrupted()) {
        store.updateState(state ->
            state
                .withPending(pending)
                .withUncertainUntil(
                    hasUnknownCopy.get() ? state.uncertainUntil() : previousUncertainUntil));
      }
    }
  }

  /** Returns whether {@code request} has finished or is abandoned. */
  private boolean pollRequest(PendingUpsert request, RowFailures failures) {
    return switch (client.fetchUpsertStatus(request.requestId())) {
      case SUCCEEDED -> true;
      case FAILED -> {
        List<String> errorCodes = client.fetchUpsertErrorCodes(request.requestId());
        errorCodes.forEach(errorCode -> failures.addRows(1, errorCode));
        if (errorCodes.isEmpty()) {
          failures.addRows(request.rowCount(), "RequestFailed");
        }
        yield true;
      }
      case PENDING -> abandonIfOlder(request, MAX_QUEUE_TIME.plus(timeout), failures);
      case UNKNOWN -> abandonIfOlder(request, MAX_INDEXING_TIME, failures);
    };
  }

  private boolean abandonIfOlder(PendingUpsert request, Duration maxAge, RowFailures failures) {
    if (Duration.between(request.submittedAt(), clock.instant()).abs().compareTo(maxAge) < 0) {
      return false;
    }
    recordUnknownOutcome();
    failures.addRows(request.rowCount(), "NoResult");
    return true;
  }

  private void recordUnknownOutcome() {
    store.updateState(state -> state.withUncertainUntil(clock.instant().plus(MAX_QUEUE_TIME)));
  }
}
