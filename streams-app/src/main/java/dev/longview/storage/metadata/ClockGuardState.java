package dev.longview.storage.metadata;

import dev.longview.streams.policy.ClockGuard;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The stored state of {@link ClockGuard}. A format 1 entry has only {@code seen}.
 *
 * @param seen the latest time that retention has been applied at
 * @param verified the latest time that was proven or confirmed; null means {@code seen}
 * @param proven the latest time that event times and uptime prove; null until there is one
 * @param corrected true once the clock has been set back from a time that retention was applied at
 * @param checkpoints by the operating system's boot id
 */
public record ClockGuardState(
    Instant seen,
    @Nullable Instant verified,
    @Nullable Instant proven,
    @Nullable Boolean corrected,
    @Nullable Map<String, Checkpoint> checkpoints) {
  public static final String ID = "seen";

  /** The values of {@code verified} and {@code proven} at one uptime of one machine. */
  public record Checkpoint(Duration uptime, Instant verified, @Nullable Instant proven) {}

  /** Creates a state in which only {@code seen} is known. */
  public ClockGuardState(Instant seen) {
    this(seen, null, null, null, null);
  }

  public static Optional<ClockGuardState> of(MetadataStore metadataStore) {
    return metadataStore.get(MetadataTypes.CLOCK, ID);
  }
}
