package dev.longview.service.query.view;

import static dev.longview.schema.table.BuiltInTables.OPENS;

import dev.longview.common.Notice;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.SeedRows;
import dev.longview.readmodel.Snapshot;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.service.coverage.Watermarks;
import dev.longview.storage.metadata.TableSeed;
import dev.longview.storage.metadata.WriteOperation;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The period in which {@code open_events} may lack repeat opens, because they arrived before the
 * table existed and have not been loaded again.
 *
 * @param completeFrom no open at or after this time is missing; {@link Instant#MAX} if a user's
 *     table has replaced the built-in one
 * @param receivedUntil every open that arrived before the table existed is earlier than this time
 */
public record MissingOpens(Instant completeFrom, Instant receivedUntil) {

  /** The earliest stored open of one business unit, or of the events without one. */
  private record FirstOpen(@Nullable Long businessUnit, Instant time) {
    boolean isInUnitsOf(WriteOperation.Window window) {
      List<Long> units = window.businessUnits();
      return units == null || (businessUnit != null && units.contains(businessUnit));
    }
  }

  /** Returns the period as of the snapshot's current state; empty if no open may be missing. */
  public static Optional<MissingOpens> find(Snapshot snapshot) {
    return find(snapshot, Revisions.CURRENT);
  }

  /** Returns the period for the state that {@code revisions} selects. */
  public static Optional<MissingOpens> find(Snapshot snapshot, Revisions revisions) {
    if (OpenEvents.isReplaced(snapshot)) {
      return Optional.of(new MissingOpens(Instant.MAX, Instant.MAX));
    }
    return TableSeed.find(snapshot.getMetadataStore())
        .flatMap(seed -> compute(snapshot, revisions, seed));
  }

  /** Returns a warning that starts with {@code consequence}, a sentence without its full stop. */
  public Notice toWarning(String consequence, ZoneId zone) {
    if (completeFrom.equals(Instant.MAX)) {
      return Notice.warning(
          consequence
              + ": your own table open_events replaces the built-in one, so only each email's first"
              + " open and each person's last open are stored.",
          "To store every open, load your files into a new history in which that table has another name.");
    }
    return Notice.warning(
        "%s: open_events is complete only from %s, because earlier repeat opens arrived before the table existed."
            .formatted(
                consequence,
                DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(completeFrom.atZone(zone))),
        "Load the earlier files of opens again, or pull those days again with --from.");
  }

  private static Optional<MissingOpens> compute(
      Snapshot snapshot, Revisions revisions, TableSeed seed) {
    List<WriteOperation> loads =
        new Watermarks(snapshot)
            .listLoadsSinceTruncate(OPENS).stream()
                .filter(load -> load.outcome() != WriteOperation.Outcome.UNDONE)
                .filter(load -> load.outcome() != WriteOperation.Outcome.REFUSED)
                .toList();
    List<WriteOperation> laterLoads =
        loads.stream()
            .filter(load -> load.id() > seed.lastLoadId())
            .filter(load ->
                revisions.equals(Revisions.CURRENT)
                    || SeedRows.includesVersion(snapshot, revisions, load.version()))
            .toList();

    List<WriteOperation.Window> receivedPeriods = new ArrayList<>();
    findLatestLiveEvent(snapshot, seed)
        .map(MissingOpens::createPeriodUpTo)
        .ifPresent(receivedPeriods::add);
    List<WriteOperation.Window> missingPeriods = new ArrayList<>(receivedPeriods);
    for (WriteOperation load : loads) {
      List<WriteOperation.Source> sources =
          load.sources().stream().filter(source -> seed.hasMissed(load, source)).toList();
      if (!sources.isEmpty()) {
        List<WriteOperation.Window> periods = listPeriods(load, sources);
        receivedPeriods.addAll(periods);
        if (!load.isRepeatedBy(laterLoads, OPENS.name())) {
          missingPeriods.addAll(periods);
        }
      }
    }
    List<WriteOperation.Window> laterWindows =
        laterLoads.stream()
            .flatMap(MissingOpens::streamWindows)
            .sorted(Comparator.comparing(WriteOperation.Window::to).reversed())
            .toList();
    Instant receivedUntil =
        receivedPeriods.stream()
            .map(WriteOperation.Window::to)
            .max(Comparator.naturalOrder())
            .orElse(Instant.MIN);
    if (missingPeriods.isEmpty()) {
      return Optional.empty();
    }
    return listFirstOpens(snapshot, revisions).stream()
        .flatMap(firstOpen -> findCompleteFrom(firstOpen, missingPeriods, laterWindows).stream())
        .max(Comparator.naturalOrder())
        .map(end -> new MissingOpens(end, receivedUntil));
  }

  /** Empty if the unit's history starts later, or retention has deleted its earlier opens. */
  private static Optional<Instant> findCompleteFrom(
      FirstOpen firstOpen,
      List<WriteOperation.Window> missingPeriods,
      List<WriteOperation.Window> laterWindows) {
    List<WriteOperation.Window> unitWindows =
        laterWindows.stream().filter(firstOpen::isInUnitsOf).toList();
    return missingPeriods.stream()
        .flatMap(period -> findUncoveredEnd(period, unitWindows).stream())
        .max(Comparator.naturalOrder())
        .filter(firstOpen.time()::isBefore);
  }

  private static Optional<Instant> findLatestLiveEvent(Snapshot snapshot, TableSeed seed) {
    return Optional.ofNullable(seed.latestLiveEvent())
        .or(() -> SeedRows.findLatestLiveEvent(snapshot));
  }

  /** Returns periods that contain the opens of {@code load}. A file may exceed its windows. */
  private static List<WriteOperation.Window> listPeriods(
      WriteOperation load, List<WriteOperation.Source> sources) {
    if (!load.hasSucceeded()) {
      return List.of(
          createPeriodUpTo(Objects.requireNonNullElse(load.finishedAt(), load.startedAt())));
    }
    Instant latestOpen = load.latestEvents().get(OPENS.name());
    if (latestOpen == null) {
      return List.of();
    }
    List<WriteOperation.Window> windows = streamWindows(load).toList();
    return windows.isEmpty() || sources.stream().anyMatch(source -> source.fingerprint() != null)
        ? List.of(createPeriodUpTo(latestOpen))
        : windows;
  }

  private static Stream<WriteOperation.Window> streamWindows(WriteOperation load) {
    return load.windows().stream().filter(window -> window.table().equals(OPENS.name()));
  }

  private static WriteOperation.Window createPeriodUpTo(Instant latestOpen) {
    return new WriteOperation.Window(
        OPENS.name(), Instant.MIN, latestOpen.truncatedTo(ChronoUnit.SECONDS).plusSeconds(1));
  }

  /**
   * Returns the end of the last part of {@code period} that no window covers.
   *
   * @param windows sorted by end, latest first
   */
  private static Optional<Instant> findUncoveredEnd(
      WriteOperation.Window period, List<WriteOperation.Window> windows) {
    Instant end = period.to();
    for (WriteOperation.Window window : windows) {
      if (window.from().isBefore(end) && !window.to().isBefore(end)) {
        end = window.from();
      }
    }
    return Optional.of(end).filter(period.from()::isBefore);
  }

  private static List<FirstOpen> listFirstOpens(Snapshot snapshot, Revisions revisions) {
    return snapshot.queryList(
        "SELECT %s, epoch_ms(min(EventDate)) FROM (FROM %s UNION ALL BY NAME FROM %s) GROUP BY 1"
            .formatted(
                SubscriberAggregateQuery.BUSINESS_UNIT,
                revisions.buildSubquery(OPENS),
                revisions.buildSubquery(BuiltInTables.LAST_OPENS)),
        row -> new FirstOpen((Long) row.getObject(1), Instant.ofEpochMilli(row.getLong(2))));
  }
}
