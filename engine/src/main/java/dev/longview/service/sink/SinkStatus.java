package dev.longview.service.sink;

import dev.longview.common.Notice;
import dev.longview.common.text.TextWrapper;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How far one Kafka Connect sink is behind its table.
 *
 * @param lagRecords null if the embedded broker is not running, or the table's topic is gone
 * @param lagSeconds the age of the oldest record that the sink has not confirmed
 * @param lastFailure null if none is known; a worker that requires a login is not asked
 */
public record SinkStatus(
    String name,
    String table,
    State state,
    @Nullable Long lagRecords,
    @Nullable Long lagSeconds,
    @Nullable Failure lastFailure) {
  /** A failure of the sink's task. {@code at} is when Longview saw it. */
  public record Failure(Instant at, String message) {}

  /** Whether the sink is consuming. */
  public enum State {
    RUNNING,
    FAILED,
    STOPPED
  }

  /** Connect commits its offsets once a minute, and a large load takes a while to copy. */
  private static final Duration MAX_SILENT_LAG = Duration.ofHours(1);

  /** Returns the warning for {@code status}. It is not a problem, since the history is intact. */
  public Optional<Notice> findWarning() {
    String lag =
        lagRecords == null ? "" : TextWrapper.format(" It is %,d records behind.", lagRecords);
    if (state == State.FAILED && lastFailure != null) {
      return Optional.of(
          Notice.warning(
              "Sink %s has failed (%s).%s".formatted(name, lastFailure.message(), lag),
              "Check the database of each failed sink, then the worker's log."));
    }
    return Optional.ofNullable(lagSeconds)
        .filter(seconds -> seconds > MAX_SILENT_LAG.toSeconds())
        .map(seconds ->
            Notice.warning(
                "Sink %s is %s, and lacks changes from %d h ago.%s"
                    .formatted(name, state.name().toLowerCase(Locale.ROOT), seconds / 3600, lag),
                "Check the sinks' worker. Remove a sink that is no longer used with `longview sinks --remove NAME`."));
  }
}
