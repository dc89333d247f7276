package dev.longview.streams.policy;

import static java.util.Objects.requireNonNull;

import dev.longview.config.RetentionPolicy;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.EffectiveRetention;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.streams.state.TimeBuckets;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Map;
import java.util.Optional;

/**
 * Computes each table's retention cutoff, the first day that it retains, from the effective
 * policies.
 */
public final class Cutoffs {
  private final ZoneId zone;
  private final Map<String, EffectiveRetention> policies;
  private final ClockGuard clockGuard;
  private final Instant historyCreatedAt;
  private final Optional<Instant> lastLoadTime;

  public Cutoffs(MetadataStore metadataStore, ZoneId zone) {
    this.zone = zone;
    policies = metadataStore.getAllById(MetadataTypes.RETENTION);
    clockGuard = ClockGuard.of(metadataStore);
    historyCreatedAt =
        HistoryManifest.of(metadataStore).map(HistoryManifest::createdAt).orElse(Instant.EPOCH);
    lastLoadTime =
        WriteOperation.listAll(metadataStore).stream()
            .filter(load -> load.hasSources() && load.outcome() != WriteOperation.Outcome.REFUSED)
            .reduce((earlier, later) -> later)
            .map(
                load -> load.hasSucceeded() ? requireNonNull(load.finishedAt()) : load.startedAt());
  }

  public RetentionPolicy getPolicy(String table) {
    EffectiveRetention effectiveRetention = policies.get(table);
    return effectiveRetention == null ? RetentionPolicy.UNSET : effectiveRetention.policy();
  }

  public ClockGuard getClockGuard() {
    return clockGuard;
  }

  /** Whether the policy's cutoff is earlier than the wall clock alone would make it. */
  public boolean isHeld(RetentionPolicy policy, Instant now) {
    return !findCutoffDay(policy, clockGuard.getRetentionTime(now))
        .equals(findCutoffDay(policy, now));
  }

  public boolean hasAnyPeriod() {
    return policies.values().stream()
        .anyMatch(effectiveRetention -> effectiveRetention.policy().period() != null);
  }

  /**
   * Returns the table's cutoff for the wall-clock time {@code now}, as limited by the {@link
   * ClockGuard}; empty if nothing expires.
   */
  public Optional<LocalDate> findCutoffDay(String table, Instant now) {
    return findCutoffDay(getPolicy(table), clockGuard.getRetentionTime(now));
  }

  /**
   * Like {@link #findCutoffDay}, but for the latest time that retention was applied at, in case the
   * clock has been set back since.
   */
  public Optional<LocalDate> findPurgedBefore(String table, Instant now) {
    return findCutoffDay(getPolicy(table), clockGuard.getLatestAppliedTime(now));
  }

  /**
   * Returns the cutoff of {@code policy} at {@code trustedTime}, without consulting the {@link
   * ClockGuard}.
   */
  public Optional<LocalDate> findCutoffDay(RetentionPolicy policy, Instant trustedTime) {
    Optional<Instant> anchorTime =
        switch (policy.anchor()) {
          case CLOCK -> Optional.of(trustedTime);
          case LAST_LOAD ->
              lastLoadTime.map(loadTime -> loadTime.isAfter(trustedTime) ? trustedTime : loadTime);
        };
    return anchorTime.flatMap(instant -> policy.computeCutoff(LocalDate.ofInstant(instant, zone)));
  }

  /**
   * Returns {@link #findCutoffDay} as a time bucket of the state store, in which the days of a DATE
   * column start at midnight UTC.
   */
  public long computeCutoffBucket(TableDefinition table, Instant now) {
    RetentionPolicy.Basis basis = getPolicy(table.name()).basis();
    return findCutoffDay(table.name(), now)
        .map(day -> toTimeBucket(day, table, basis))
        .orElse(TimeBuckets.NEVER);
  }

  /**
   * Returns the time bucket before which purged rows are still rejected. It is later than {@link
   * #computeCutoffBucket} only if the clock is proven to have been set back.
   */
  public long computeRejectionBucket(TableDefinition table, Instant now) {
    RetentionPolicy policy = getPolicy(table.name());
    long cutoff =
        findCutoffDay(policy, clockGuard.getRejectionTime(now))
            .map(day -> toTimeBucket(day, table, policy.basis()))
            .orElse(TimeBuckets.NEVER);
    // No row was loaded before the history was created, so only an incorrect clock can have purged
    // any.
    boolean purgedByClockError =
        policy.basis() == RetentionPolicy.Basis.LOAD
            && clockGuard.wasCorrected()
            && cutoff <= TimeBuckets.ofMillis(historyCreatedAt.toEpochMilli());
    return purgedByClockError ? TimeBuckets.NEVER : cutoff;
  }

  /** Returns the threshold of the table's effective policy at the wall-clock time {@code now}. */
  public ExpiryThreshold computeThreshold(TableDefinition table, Instant now) {
    return new ExpiryThreshold(getPolicy(table.name()).basis(), computeCutoffBucket(table, now));
  }

  /** Returns the threshold that retains {@code cutoffDay} and every later day. */
  public ExpiryThreshold createThreshold(
      LocalDate cutoffDay, TableDefinition table, RetentionPolicy.Basis basis) {
    return new ExpiryThreshold(basis, toTimeBucket(cutoffDay, table, basis));
  }

  private long toTimeBucket(LocalDate day, TableDefinition table, RetentionPolicy.Basis basis) {
    boolean byDateColumn =
        basis == RetentionPolicy.Basis.EVENT
            && table.eventTime() != null
            && table.getColumn(table.eventTime()).type() == ColumnType.DATE;
    return TimeBuckets.ofSeconds(
        day.atStartOfDay(byDateColumn ? ZoneOffset.UTC : zone).toEpochSecond());
  }
}
