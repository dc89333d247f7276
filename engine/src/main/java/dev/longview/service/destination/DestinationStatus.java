package dev.longview.service.destination;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.longview.common.Notice;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.config.DestinationSettings;
import dev.longview.storage.metadata.DeliveryState;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.RetainedVersions;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How far one configured destination is behind the history.
 *
 * @param tables empty for every table
 * @param deliveredVersion the oldest cursor of its tables; 0 if a table has none
 * @param lagSeconds the age of the oldest retained version that it lacks; 0 if it lacks none
 */
public record DestinationStatus(
    String name,
    String kind,
    List<String> tables,
    State state,
    long deliveredVersion,
    long lagVersions,
    long lagSeconds,
    DeliveryState.@Nullable Success lastSuccess,
    DeliveryState.@Nullable Failure lastFailure) {
  /** The last three are the kinds of {@link #lastFailure}, if that is the last attempt. */
  public enum State {
    CURRENT,
    BEHIND,
    FAILED,
    UNCONFIRMED,
    HELD
  }

  /** A shorter lag is normal while a delivery runs. */
  private static final Duration MAX_SILENT_LAG = Duration.ofHours(1);

  public static List<DestinationStatus> readAll(
      HistoryRuntime runtime, MetadataStore metadataStore) {
    RetainedVersions retained = runtime.getRetainedVersions(metadataStore);
    return runtime.getRuntimeSettings().destinations().stream()
        .map(settings -> read(settings, metadataStore, retained, runtime.getClock().instant()))
        .toList();
  }

  private static DestinationStatus read(
      DestinationSettings settings,
      MetadataStore metadataStore,
      RetainedVersions retained,
      Instant now) {
    DeliveryState stored =
        metadataStore
            .get(MetadataTypes.DELIVERY, settings.name())
            .filter(state ->
                !settings.target().isResolved()
                    || state.targetDigest().equals(settings.computeTargetDigest()))
            .orElseGet(() -> new DeliveryState("", Map.of(), null, null, false, null));
    Map<String, DeliveryState.Cursor> cursors = stored.cursors();
    Collection<String> tableNames =
        settings.tableNames().isEmpty() ? cursors.keySet() : settings.tableNames();
    long deliveredVersion =
        tableNames.stream()
            .filter(name -> metadataStore.get(MetadataTypes.TABLE, name).isPresent())
            .map(name -> Optional.ofNullable(cursors.get(name)))
            .mapToLong(
                cursor -> cursor.map(DeliveryState.Cursor::version).orElse(RetainedVersions.EMPTY))
            .min()
            .orElse(
                stored.lastSuccess() == null
                    ? RetainedVersions.EMPTY
                    : stored.lastSuccess().version());
    long lagSeconds =
        retained.listAll().stream()
            .filter(version -> version.number() > deliveredVersion)
            .mapToLong(
                version -> Math.max(0, Duration.between(version.createdAt(), now).toSeconds()))
            .max()
            .orElse(0);
    long lagVersions = retained.getCurrentNumber() - deliveredVersion;
    DeliveryState.Failure failure = stored.lastFailure();
    State state =
        failure != null && stored.isBlocked()
            ? State.valueOf(failure.kind().name())
            : lagVersions > 0 ? State.BEHIND : State.CURRENT;
    return new DestinationStatus(
        settings.name(),
        settings.kind(),
        settings.tableNames(),
        state,
        deliveredVersion,
        lagVersions,
        lagSeconds,
        stored.lastSuccess(),
        failure);
  }

  /** Whether the last attempt failed, was held, or waits for confirmation. */
  @JsonIgnore
  public boolean isBlocked() {
    return state != State.CURRENT && state != State.BEHIND;
  }

  /** Returns the warning for {@code status}. It is not a problem, since the history is intact. */
  public Optional<Notice> findWarning() {
    return switch (state) {
      case CURRENT -> Optional.empty();
      case BEHIND ->
          Optional.of(
                  Notice.warning(
                      "Destination %s has not received version %d."
                          .formatted(name, deliveredVersion + lagVersions),
                      "Run `longview deliver %s`, or keep `longview run` running.".formatted(name)))
              .filter(_ -> lagSeconds > MAX_SILENT_LAG.toSeconds());
      case FAILED, UNCONFIRMED, HELD ->
          Optional.of(formatFailure(name, requireNonNull(lastFailure)));
    };
  }

  public static Notice formatFailure(String name, DeliveryState.Failure failure) {
    return switch (failure.kind()) {
      case FAILED ->
          Notice.warning(
              "The delivery to %s failed: %s".formatted(name, failure.message()),
              "Correct the cause, then run `longview deliver %s`.".formatted(name));
      case UNCONFIRMED ->
          Notice.warning(
              "The delivery to %s waits for confirmation: %s".formatted(name, failure.message()),
              "If that is intended, run `longview deliver %s --confirm`.".formatted(name));
      case HELD ->
          Notice.warning(
              "The delivery to %s is incomplete. %s".formatted(name, failure.message()),
              "It continues after a successful `longview refresh`.");
    };
  }
}
