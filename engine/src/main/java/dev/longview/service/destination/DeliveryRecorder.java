package dev.longview.service.destination;

import dev.longview.service.delivery.ChangeCounts;
import dev.longview.storage.metadata.DeliveryState;
import dev.longview.storage.metadata.DeliveryState.Cursor;
import dev.longview.storage.metadata.DeliveryState.Failure;
import dev.longview.storage.metadata.DeliveryState.Success;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.RetainedVersions;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Stores the steps of one delivery in its destination's {@link DeliveryState}. */
final class DeliveryRecorder {
  private final KafkaMetadataStore metadataStore;
  private final InstantSource clock;
  private final String destinationName;
  private DeliveryState state;
  private DeliveryState.@Nullable Sequence sequence;
  private long targetVersion = RetainedVersions.EMPTY;

  /**
   * If the stored state has another {@code targetDigest}, only its sequence is kept, since the
   * directory may be the same.
   */
  DeliveryRecorder(
      KafkaMetadataStore metadataStore,
      InstantSource clock,
      String destinationName,
      String targetDigest) {
    this.metadataStore = metadataStore;
    this.clock = clock;
    this.destinationName = destinationName;
    Optional<DeliveryState> stored = metadataStore.get(MetadataTypes.DELIVERY, destinationName);
    sequence = stored.map(DeliveryState::sequence).orElse(null);
    state =
        stored
            .filter(candidate -> candidate.targetDigest().equals(targetDigest))
            .orElseGet(
                () -> new DeliveryState(targetDigest, Map.of(), null, null, false, sequence));
  }

  Map<String, Cursor> getCursors() {
    return state.cursors();
  }

  /**
   * Returns the number of this delivery among those of its version, from 1. Call it after {@link
   * #recordAttempt}.
   */
  int getSequenceNumber() {
    return sequence != null && sequence.version() == targetVersion
        ? sequence.deliveryCount() + 1
        : 1;
  }

  void recordAttempt(DeliveryPlan plan) {
    targetVersion = plan.targetVersion();
    storeState(
        new DeliveryState(
            state.targetDigest(),
            plan.getCursorsDuringAttempt(),
            state.lastSuccess(),
            state.lastFailure(),
            state.isBlocked(),
            sequence));
  }

  DeliveryOutcome recordSuccess(DeliveryPlan plan, ChangeCounts counts) {
    Map<String, Cursor> cursors = plan.getCursorsAfterSuccess();
    // A delivery that moves no cursor has sent no file.
    if (!cursors.equals(state.cursors())) {
      sequence = new DeliveryState.Sequence(targetVersion, getSequenceNumber());
    }
    if (!plan.holdReasons().isEmpty()) {
      return recordIncomplete(
          cursors, counts, Failure.Kind.HELD, String.join(" ", plan.holdReasons()));
    }
    Success previous = state.lastSuccess();
    boolean isRepeat =
        previous != null && previous.version() == targetVersion && counts.equals(ChangeCounts.NONE);
    Success success =
        isRepeat
            ? previous
            : new Success(
                clock.instant().truncatedTo(ChronoUnit.SECONDS),
                targetVersion,
                counts.inserted(),
                counts.updated(),
                counts.deleted());
    storeState(
        new DeliveryState(
            state.targetDigest(), cursors, success, state.lastFailure(), false, sequence));
    return new DeliveryOutcome(destinationName, targetVersion, counts, null);
  }

  DeliveryOutcome recordUnconfirmed(DeliveryPlan plan, String message) {
    return recordIncomplete(
        plan.getCursorsBeforeAttempt(), ChangeCounts.NONE, Failure.Kind.UNCONFIRMED, message);
  }

  DeliveryOutcome recordFailure(String message) {
    return recordIncomplete(state.cursors(), ChangeCounts.NONE, Failure.Kind.FAILED, message);
  }

  private DeliveryOutcome recordIncomplete(
      Map<String, Cursor> cursors, ChangeCounts counts, Failure.Kind kind, String message) {
    Failure failure = new Failure(clock.instant().truncatedTo(ChronoUnit.SECONDS), kind, message);
    storeState(
        new DeliveryState(
            state.targetDigest(), cursors, state.lastSuccess(), failure, true, sequence));
    return new DeliveryOutcome(destinationName, targetVersion, counts, failure);
  }

  private void storeState(DeliveryState next) {
    if (!next.equals(state)) {
      metadataStore.put(MetadataTypes.DELIVERY, destinationName, next);
      state = next;
    }
  }
}
