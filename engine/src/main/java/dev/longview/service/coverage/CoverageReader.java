package dev.longview.service.coverage;

import dev.longview.config.RetentionPolicy;
import dev.longview.readmodel.EventCountReader;
import dev.longview.readmodel.Snapshot;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.coverage.reconciliation.JobReconciliation;
import dev.longview.service.coverage.volume.HourlyCounts;
import dev.longview.service.coverage.volume.TimeRange;
import dev.longview.storage.metadata.Days;
import dev.longview.storage.metadata.GapAcknowledgement;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.streams.policy.Cutoffs;
import dev.longview.streams.policy.RetentionCutoffHistory;
import java.time.Instant;
import java.time.LocalDate;
import java.time.Period;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads the inputs of {@link Coverage} from the read model and its copy of the metadata store. */
public final class CoverageReader {
  /** Older event times are ignored, since they are placeholders such as 1900-01-01. */
  private static final Period MAX_AGE = Period.ofYears(40);

  private final Snapshot snapshot;
  private final Instant now;
  private final DayRanges dayRanges;
  private final Watermarks watermarks;
  private final Cutoffs cutoffs;
  private final Collection<GapAcknowledgement> acknowledgements;
  private final List<OpenLoss> losses;

  private CoverageReader(Snapshot snapshot, Instant now) {
    this.snapshot = snapshot;
    this.now = now;
    dayRanges = new DayRanges(snapshot.getZone());
    watermarks = new Watermarks(snapshot);
    cutoffs = new Cutoffs(snapshot.getMetadataStore(), snapshot.getZone());
    acknowledgements = snapshot.getMetadataStore().getAll(MetadataTypes.GAP_ACKNOWLEDGEMENT);
    losses =
        OpenLosses.findWithUnfinishedLoads(
            snapshot.getMetadataStore(), snapshot.getZone(), now, snapshot.getOwnLoadId());
  }

  /** Reads the coverage of every table. */
  public static Coverage read(Snapshot snapshot, Instant now) {
    return read(snapshot, now, snapshot.listTables());
  }

  /** Reads the coverage of {@code tables}, and of the other tables of their sources. */
  public static Coverage read(Snapshot snapshot, Instant now, List<TableDefinition> tables) {
    boolean includesBuiltIn = tables.stream().anyMatch(TableDefinition::isEventTable);
    CoverageReader reader = new CoverageReader(snapshot, now);
    List<CoverageInput> inputs =
        Stream.concat(
                includesBuiltIn ? BuiltInTables.EVENTS.stream() : Stream.empty(),
                tables.stream()
                    .filter(table ->
                        table.eventTime() != null
                            && !table.isEventTable()
                            && snapshot.hasTable(table)))
            .map(reader::readInput)
            .toList();
    return new Coverage(
        inputs,
        reader.losses,
        includesBuiltIn
            ? JobReconciliation.reconcile(snapshot, now)
            : JobReconciliation.Result.NONE,
        now.atZone(snapshot.getZone()),
        arguments ->
            snapshot.getCached(
                "coverage/" + arguments.inputs().getFirst().table(),
                List.of(arguments),
                () -> SourceAnalysis.analyzeSource(arguments)));
  }

  private CoverageInput readInput(TableDefinition table) {
    Map<Long, HourlyCounts> counts = readCounts(table);
    RetentionCutoffHistory cutoffHistory =
        RetentionCutoffHistory.of(snapshot.getMetadataStore(), table.name(), snapshot.getZone());
    LocalDate firstEventDay =
        counts.values().stream()
            .flatMap(unitCounts -> unitCounts.findSpan().stream())
            .map(span -> dayRanges.toDay(span.from()))
            .min(Comparator.naturalOrder())
            .orElse(LocalDate.MAX);
    return new CoverageInput(
        table.name(),
        counts,
        watermarks.listLoadsSinceTruncate(table).stream()
            .flatMap(load ->
                cutoffHistory.streamUnpurgedWindows(load).map(window -> clampWindow(window, load)))
            .toList(),
        acknowledgements.stream()
            .filter(acknowledgement -> acknowledgement.table().equals(table.name()))
            .toList(),
        computeFirstRetainedDay(table, firstEventDay, cutoffHistory),
        table.onDemand());
  }

  /**
   * In Marketing Cloud's tables, rows after the watermark's day belong to a load that has not
   * succeeded, so they cover no day. In a declared table, rows in the future cover none.
   */
  private Map<Long, HourlyCounts> readCounts(TableDefinition table) {
    Optional<Instant> latest =
        table.isEventTable() ? watermarks.findWatermark(table) : Optional.of(now);
    LocalDate firstDay = dayRanges.toDay(now).minus(MAX_AGE);
    return latest
        .flatMap(instant -> Days.between(firstDay, dayRanges.toDay(instant)))
        .map(dayRanges::toRange)
        .map(range ->
            snapshot.getCached(
                "hourly counts/" + table.name(),
                List.of(table, range),
                () -> queryCounts(table, range)))
        .orElse(Map.of());
  }

  private Map<Long, HourlyCounts> queryCounts(TableDefinition table, TimeRange range) {
    long firstHour = range.getFirstEpochHour();
    long endHour = range.getEndEpochHour();
    HourlyCountsBuilder builder = new HourlyCountsBuilder();
    new EventCountReader(snapshot, table)
        .forEachHour((unit, epochHour, count) -> {
          if (epochHour >= firstHour && epochHour < endHour) {
            builder.addCount(unit, epochHour, count);
          }
        });
    return builder.build();
  }

  /**
   * Clamps {@code window} to the end of the day on which {@code load} ran, since a load can't cover
   * later days.
   */
  private WriteOperation.Window clampWindow(WriteOperation.Window window, WriteOperation load) {
    LocalDate loadDay =
        dayRanges.toDay(Objects.requireNonNullElse(load.finishedAt(), load.startedAt()));
    Instant limit = dayRanges.toRange(loadDay).to();
    return window.to().isAfter(limit) ? window.withPeriod(window.from(), limit) : window;
  }

  private LocalDate computeFirstRetainedDay(
      TableDefinition table, LocalDate firstEventDay, RetentionCutoffHistory cutoffHistory) {
    LocalDate cutoff = cutoffs.findPurgedBefore(table.name(), now).orElse(LocalDate.MIN);
    if (cutoffs.getPolicy(table.name()).basis() == RetentionPolicy.Basis.LOAD
        && !mayHaveLoadedBefore(cutoff)) {
      // Nothing is purged yet. After a purge, an event before the cutoff doesn't prove that its day
      // is complete.
      cutoff = Collections.min(List.of(cutoff, firstEventDay));
    }
    // Days that a previous retention policy deleted may have been loaded again since.
    return Collections.max(
        List.of(cutoff, Collections.min(List.of(cutoffHistory.getLatestCutoff(), firstEventDay))));
  }

  private boolean mayHaveLoadedBefore(LocalDate day) {
    return HistoryManifest.of(snapshot.getMetadataStore())
        .filter(manifest -> dayRanges.toDay(manifest.createdAt()).isBefore(day))
        .isPresent();
  }
}
