package dev.longview.streams.policy;

import dev.longview.storage.metadata.ClockGuardState;
import dev.longview.storage.metadata.ClockGuardState.Checkpoint;
import dev.longview.storage.metadata.EffectiveRetention;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataBatch;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.Period;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Determines the time by which rows and versions expire. The wall clock is accepted up to a
 * tolerance after the verified time; beyond that, retention is held (suspended). Only event times,
 * uptime and a user's confirmation advance the verified time, so the wall clock is never used to
 * verify itself. Immutable.
 */
public final class ClockGuard {
  private static final long MIN_TOLERANCE_DAYS = 2;
  private static final long MAX_TOLERANCE_DAYS = 7;

  /**
   * The maximum by which an event time may be ahead of a correct clock, for example because of a
   * wrong time zone.
   */
  public static final Duration MAX_EVENT_SKEW = Duration.ofDays(1);

  /** Smaller changes are not stored, so that instances whose clocks differ slightly agree. */
  private static final Duration RESOLUTION = Duration.ofHours(1);

  private static final int MAX_CHECKPOINTS = 32;

  private final @Nullable ClockGuardState storedState;
  private final Uptime uptime;
  private final Duration tolerance;

  // Each is Instant.MIN while it is unknown.
  private final Instant lastAppliedTime;
  private final Instant verifiedTime;
  private final Instant provenTime;

  ClockGuard(@Nullable ClockGuardState storedState, Uptime uptime, Duration tolerance) {
    this.storedState = storedState;
    this.uptime = uptime;
    this.tolerance = tolerance;
    ClockGuardState state =
        Objects.requireNonNullElse(storedState, new ClockGuardState(Instant.MIN));
    Instant adjustedVerifiedTime = Objects.requireNonNullElse(state.verified(), state.seen());
    Instant adjustedProvenTime = Objects.requireNonNullElse(state.proven(), Instant.MIN);
    Checkpoint checkpoint = getCheckpoints().get(uptime.bootId());
    if (checkpoint != null) {
      Duration elapsed = uptime.elapsed().minus(checkpoint.uptime());
      adjustedVerifiedTime = max(adjustedVerifiedTime, checkpoint.verified().plus(elapsed));
      if (checkpoint.proven() != null) {
        adjustedProvenTime = max(adjustedProvenTime, checkpoint.proven().plus(elapsed));
      }
    }
    lastAppliedTime = state.seen();
    verifiedTime = adjustedVerifiedTime;
    provenTime = adjustedProvenTime;
  }

  public static ClockGuard of(MetadataStore metadataStore) {
    return new ClockGuard(
        ClockGuardState.of(metadataStore).orElse(null),
        Uptime.read(),
        computeTolerance(metadataStore));
  }

  /**
   * Returns a quarter of the shortest effective retention period, clamped to the tolerance limits,
   * so that a clock error alone can't empty a table.
   */
  private static Duration computeTolerance(MetadataStore metadataStore) {
    long toleranceDays = MAX_TOLERANCE_DAYS;
    for (EffectiveRetention effectiveRetention : metadataStore.getAll(MetadataTypes.RETENTION)) {
      Period period = effectiveRetention.policy().period();
      if (period != null) {
        long periodDays = ChronoUnit.DAYS.between(LocalDate.EPOCH, LocalDate.EPOCH.plus(period));
        toleranceDays = Math.min(toleranceDays, periodDays / 4);
      }
    }
    return Duration.ofDays(Math.max(toleranceDays, MIN_TOLERANCE_DAYS));
  }

  /** Returns the time to apply retention at: {@code now}, unless retention is held. */
  public Instant getRetentionTime(Instant now) {
    return selectRetentionTime(now, verifiedTime);
  }

  public boolean isHeld(Instant now) {
    return getRetentionTime(now).isBefore(now);
  }

  /**
   * Returns the latest time that retention may have been applied at, even by an incorrect clock.
   */
  Instant getLatestAppliedTime(Instant now) {
    return max(lastAppliedTime, getRetentionTime(now));
  }

  /**
   * Returns the time whose cutoff rejects rows that were already purged. It is after {@code now}
   * only if the proven time is.
   */
  Instant getRejectionTime(Instant now) {
    return max(provenTime, isBehind(now) ? lastAppliedTime : getRetentionTime(now));
  }

  /**
   * Returns the load time for rows that arrive now. If the clock is proven to be behind, that is
   * the proven time, because {@code now} would expire them early.
   */
  public Instant getLoadTime(Instant now) {
    return isBehind(now) ? provenTime : now;
  }

  /** Returns the time that event times and uptime prove; empty if there is none yet. */
  public Optional<Instant> getProvenTime() {
    return Optional.of(provenTime).filter(Instant.MIN::isBefore);
  }

  boolean wasCorrected() {
    return storedState != null && Boolean.TRUE.equals(storedState.corrected());
  }

  /** Stores the time that retention has been applied at, or that the clock has been corrected. */
  public static void recordClock(KafkaMetadataStore metadataStore, ZoneId zone, Instant now) {
    recordEventTime(metadataStore, zone, now, Instant.MIN);
  }

  /** Like {@link #recordClock}, with evidence that {@code eventTime} has passed. */
  public static void recordEventTime(
      KafkaMetadataStore metadataStore, ZoneId zone, Instant now, Instant eventTime) {
    if (of(metadataStore).computeNextState(now, eventTime, zone).isPresent()) {
      // Another instance may have stored a confirmation since the metadata store was last read.
      metadataStore.refresh();
      of(metadataStore)
          .computeNextState(now, eventTime, zone)
          .ifPresent(nextState -> storeState(metadataStore, zone, nextState));
    }
  }

  /** Stores the user's confirmation that the time is {@code now}. */
  public static void recordConfirmation(
      KafkaMetadataStore metadataStore, ZoneId zone, Instant now) {
    storeState(metadataStore, zone, of(metadataStore).createConfirmedState(now));
  }

  /** Returns the next state; empty if it differs too little to be stored. */
  Optional<ClockGuardState> computeNextState(Instant now, Instant eventTime, ZoneId zone) {
    if (isBehind(now)) {
      return Optional.empty();
    }
    Instant nextProven = max(provenTime, min(now, eventTime));
    Instant nextVerified = storedState == null ? now : max(nextProven, min(now, verifiedTime));
    Instant nextAppliedTime = selectRetentionTime(now, nextVerified);
    boolean changed =
        !getCheckpoints().containsKey(uptime.bootId())
            || nextProven.isAfter(provenTime)
            || isCorrection(nextAppliedTime)
            || nextAppliedTime.isAfter(lastAppliedTime.plus(RESOLUTION))
            || LocalDate.ofInstant(nextAppliedTime, zone)
                .isAfter(LocalDate.ofInstant(lastAppliedTime, zone));
    return changed
        ? Optional.of(createState(nextAppliedTime, nextVerified, nextProven))
        : Optional.empty();
  }

  ClockGuardState createConfirmedState(Instant now) {
    return createState(now, now, min(provenTime, now));
  }

  private static void storeState(
      KafkaMetadataStore metadataStore, ZoneId zone, ClockGuardState nextState) {
    // Days that were purged at a time after nextState.seen() must not count as covered.
    Cutoffs cutoffs = new Cutoffs(metadataStore, zone);
    Instant previousAppliedTime =
        ClockGuardState.of(metadataStore).map(ClockGuardState::seen).orElse(nextState.seen());
    MetadataBatch batch = new MetadataBatch();
    metadataStore
        .getAllById(MetadataTypes.RETENTION)
        .forEach((table, effectiveRetention) ->
            cutoffs
                .findCutoffDay(effectiveRetention.policy(), previousAppliedTime)
                .filter(day ->
                    day.isAfter(
                        cutoffs
                            .findCutoffDay(effectiveRetention.policy(), nextState.seen())
                            .orElseThrow()))
                .ifPresent(
                    day -> RetentionCutoffHistory.addCutoff(batch, metadataStore, table, day)));
    metadataStore.write(batch.put(MetadataTypes.CLOCK, ClockGuardState.ID, nextState));
  }

  private Instant selectRetentionTime(Instant now, Instant referenceTime) {
    boolean accepted = storedState == null || !now.isAfter(referenceTime.plus(tolerance));
    return accepted ? now : min(now, max(lastAppliedTime, referenceTime));
  }

  /** Whether the proven time shows that the clock has been set back. */
  private boolean isBehind(Instant now) {
    return provenTime.isAfter(now.plus(MAX_EVENT_SKEW));
  }

  private boolean isCorrection(Instant nextAppliedTime) {
    return lastAppliedTime.isAfter(nextAppliedTime.plus(RESOLUTION));
  }

  private ClockGuardState createState(
      Instant nextAppliedTime, Instant nextVerified, Instant nextProven) {
    Map<String, Checkpoint> checkpoints = new HashMap<>();
    // After a correction, the checkpoints of other machines would restore the wrong time.
    if (!isCorrection(nextAppliedTime)) {
      getCheckpoints().entrySet().stream()
          .sorted(Map.Entry.comparingByValue(Comparator.comparing(Checkpoint::verified).reversed()))
          .limit(MAX_CHECKPOINTS - 1)
          .forEach(entry -> checkpoints.put(entry.getKey(), entry.getValue()));
    }
    Instant provenOrNull = nextProven.equals(Instant.MIN) ? null : nextProven;
    checkpoints.put(uptime.bootId(), new Checkpoint(uptime.elapsed(), nextVerified, provenOrNull));
    return new ClockGuardState(
        nextAppliedTime,
        nextVerified,
        provenOrNull,
        wasCorrected() || isCorrection(nextAppliedTime),
        checkpoints);
  }

  private Map<String, Checkpoint> getCheckpoints() {
    return storedState == null || storedState.checkpoints() == null
        ? Map.of()
        : storedState.checkpoints();
  }

  private static Instant max(Instant first, Instant second) {
    return first.isAfter(second) ? first : second;
  }

  private static Instant min(Instant first, Instant second) {
    return first.isBefore(second) ? first : second;
  }
}
