package dev.longview.service.coverage;

import static java.util.Objects.requireNonNull;

import dev.longview.readmodel.BusinessUnits;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.service.coverage.reconciliation.JobDifference;
import dev.longview.service.coverage.volume.Deficit;
import dev.longview.service.coverage.volume.HourlyCounts;
import dev.longview.service.coverage.volume.Series;
import dev.longview.service.coverage.volume.SeriesKey;
import dev.longview.service.coverage.volume.TimeRange;
import dev.longview.service.coverage.volume.VolumeModel;
import dev.longview.storage.metadata.Days;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Computes the coverage of the tables that one source delivers together: Marketing Cloud's event
 * tables, or one declared table. docs/coverage.md describes the rules.
 */
final class SourceAnalysis {
  /** For this long, an accepted change in one unit also explains a change in the table's total. */
  private static final Duration UNIT_CHANGE_DURATION = Duration.ofDays(56);

  /** A deficit affects every unit if at most this fraction of the expected events is present. */
  private static final double MAX_COMPLETE_LOSS_FRACTION = 0.02;

  private final Arguments arguments;
  private final DayRanges dayRanges;
  private final List<Table> tables = new ArrayList<>();

  /** The state of one table's analysis. */
  record Table(
      CoverageInput input,
      Confirmations confirmations,
      List<Days> lostDays,
      SeriesGaps total,
      List<Gap> gaps) {
    String getName() {
      return input.table();
    }
  }

  /**
   * Everything on which the result depends, so that equal arguments can share a result.
   *
   * @param lastDueDay the last day that a table must cover in order not to be stale
   */
  record Arguments(
      List<CoverageInput> inputs,
      List<OpenLoss> losses,
      List<JobDifference> differences,
      DayRanges dayRanges,
      LocalDate today,
      LocalDate lastDueDay) {}

  /** Returns the coverage of each table that is in use. */
  static List<TableCoverage> analyzeSource(Arguments arguments) {
    return new SourceAnalysis(arguments).computeCoverage();
  }

  private SourceAnalysis(Arguments arguments) {
    this.arguments = arguments;
    dayRanges = arguments.dayRanges();
    List<CoverageInput> inputs = arguments.inputs();
    List<OpenLoss> losses = arguments.losses();
    Optional<CoverageInput> sendInput =
        inputs.stream().filter(input -> input.table().equals(BuiltInTables.SENT.name())).findAny();
    List<Confirmations> confirmations = new ArrayList<>();
    List<Series> totals = new ArrayList<>();
    for (CoverageInput input : inputs) {
      confirmations.add(
          new Confirmations(input, sendInput.orElse(input), dayRanges, arguments.today()));
      IntervalSet explained = confirmations.getLast().getConfirmed(null);
      explained.addAll(confirmations.getLast().getUnitAcceptances(UNIT_CHANGE_DURATION));
      listLostDays(input, losses).forEach(days -> explained.add(dayRanges.toRange(days)));
      totals.add(
          new Series(new SeriesKey(input.table(), null), input.sumUnits(), explained.listRanges()));
    }
    VolumeModel model = fitModel(totals, dayRanges.zone());
    for (int index = 0; index < inputs.size(); index++) {
      tables.add(
          new Table(
              inputs.get(index),
              confirmations.get(index),
              listLostDays(inputs.get(index), losses),
              new SeriesGaps(totals.get(index), model, dayRanges),
              new ArrayList<>()));
    }
    tables.removeIf(table -> findOwnDays(table).isEmpty());
  }

  static VolumeModel fitModel(List<Series> series, ZoneId zone) {
    return VolumeModel.fit(
        series.stream().filter(each -> each.counts().findSpan().isPresent()).toList(), zone);
  }

  private List<TableCoverage> computeCoverage() {
    Map<String, List<Deficit>> partialDeficits = new HashMap<>();
    Map<String, IntervalSet> completeLosses = new HashMap<>();
    for (Table table : tables) {
      partialDeficits.put(table.getName(), new ArrayList<>());
      completeLosses.put(
          table.getName(),
          findCompleteLosses(table, requireNonNull(partialDeficits.get(table.getName()))));
    }
    UnitAnalysis unitAnalysis = new UnitAnalysis(tables, completeLosses, dayRanges);
    unitAnalysis.addGaps();
    for (Table table : tables) {
      // Where the units were checked one by one, a drop in their total adds no evidence.
      for (Deficit deficit : requireNonNull(partialDeficits.get(table.getName()))) {
        if (!unitAnalysis.checksUnits(table, deficit.range())) {
          addDeficit(table.total(), deficit, table.gaps());
        }
      }
    }
    addGapsOfQuietTables();
    // Where the table of sends already has a gap, the volume of each other table has been tested.
    List<JobDifference> unexplainedJobs =
        arguments.differences().stream()
            .filter(job ->
                tables.stream()
                    .anyMatch(table ->
                        table.getName().equals(job.table())
                            && findUnexplainedDays(table, job).isPresent()))
            .toList();
    tables.forEach(table -> addGapsOfJobs(table, unexplainedJobs));
    return tables.stream().map(this::createCoverage).toList();
  }

  static void addDeficit(SeriesGaps series, Deficit deficit, List<Gap> gaps) {
    gaps.addAll(
        series.createGaps(
            deficit.range(),
            Gap.Cause.LOW_VOLUME,
            deficit.expectedCount() - deficit.observedCount()));
  }

  /**
   * Adds the gaps in which the table has almost no events, and returns their ranges. The other
   * deficits of its total are added to {@code partialDeficits}.
   */
  private IntervalSet findCompleteLosses(Table table, List<Deficit> partialDeficits) {
    IntervalSet losses = new IntervalSet();
    for (TimeRange hole : listHolesBetweenWindows(table)) {
      table.gaps().addAll(table.total().createUnconfirmedGaps(hole, Gap.Cause.BETWEEN_WINDOWS));
      losses.add(hole);
    }
    for (Deficit deficit : table.total().listDeficits()) {
      if (losses.contains(deficit.range())) {
        continue;
      }
      if (deficit.observedCount() <= MAX_COMPLETE_LOSS_FRACTION * deficit.expectedCount()) {
        addDeficit(table.total(), deficit, table.gaps());
        losses.add(deficit.range());
      } else {
        partialDeficits.add(deficit);
      }
    }
    for (TimeRange silence :
        table
            .total()
            .listImplausibleSilences(dayRanges.toRange(findOwnDays(table).orElseThrow()))) {
      losses
          .listComplement(silence)
          .forEach(part ->
              table.gaps().addAll(table.total().createGaps(part, Gap.Cause.LOW_VOLUME, null)));
      losses.add(silence);
    }
    return losses;
  }

  /** Lists the periods between two windows in which no table of the source has an event. */
  private List<TimeRange> listHolesBetweenWindows(Table table) {
    List<TimeRange> windows = table.confirmations().getWindows(null).listRanges();
    return IntStream.range(1, windows.size())
        .mapToObj(index -> new TimeRange(windows.get(index - 1).to(), windows.get(index).from()))
        .filter(hole ->
            tables.stream()
                .allMatch(other ->
                    DayRanges.sumContainedHours(other.total().series().counts(), hole) == 0))
        .toList();
  }

  /** A table that is too quiet to show a loss is in doubt while another table has a gap. */
  private void addGapsOfQuietTables() {
    List<Gap> detectedGaps = tables.stream().flatMap(table -> table.gaps().stream()).toList();
    for (Table table : tables) {
      for (Gap gap : detectedGaps) {
        if (gap.table().equals(table.getName())
            || hasGapOn(table, gap.days(), gap.businessUnit())) {
          continue;
        }
        Long unit = gap.businessUnit();
        List<HourlyCounts> counts =
            unit == null
                ? List.of(table.total().series().counts())
                : List.of(
                    table.input().getUnitCounts(unit),
                    table.input().getUnitCounts(BusinessUnits.NONE));
        Predicate<LocalDate> isEmpty =
            day ->
                counts.stream()
                    .allMatch(
                        each -> DayRanges.sumContainedHours(each, dayRanges.toRange(day)) == 0);
        IntervalSet confirmed = table.confirmations().getConfirmed(unit);
        table.lostDays().forEach(days -> confirmed.add(dayRanges.toRange(days)));
        gap.days().intersect(computeCoveredDays(table)).stream()
            .flatMap(days -> days.findRuns(isEmpty).stream())
            .filter(run -> 2 * run.length() >= gap.days().length())
            .flatMap(
                run -> run.findRuns(day -> !confirmed.contains(dayRanges.toRange(day))).stream())
            .forEach(run ->
                table
                    .gaps()
                    .add(
                        new Gap(
                            table.getName(),
                            run,
                            Gap.Kind.MISSING,
                            Gap.Cause.OTHER_TABLE,
                            unit,
                            null)));
      }
    }
  }

  /**
   * Adds a gap for the events that jobs lack, unless another gap or a confirmation explains them.
   */
  private void addGapsOfJobs(Table table, List<JobDifference> differences) {
    for (JobDifference job : differences) {
      boolean isOwn = job.table().equals(table.getName());
      // A file that lacks a job's sends may also lack the first responses, which nothing else
      // shows.
      boolean isInDoubt =
          job.cause() == JobDifference.Cause.RESPONSES_WITHOUT_SENDS
              && BuiltInTables.isEventTableName(table.getName());
      if (isOwn || isInDoubt) {
        findUnexplainedDays(table, job)
            .ifPresent(days -> {
              Gap.Kind kind = table.total().getKind(days);
              table
                  .gaps()
                  .add(
                      new Gap(
                          table.getName(),
                          days,
                          kind,
                          isOwn ? Gap.Cause.JOB_TOTALS : Gap.Cause.OTHER_TABLE,
                          job.businessUnit(),
                          isOwn ? job.expectedCount() - job.storedCount() : null));
            });
      }
    }
  }

  private Optional<Days> findUnexplainedDays(Table table, JobDifference job) {
    TimeRange range = new TimeRange(job.from(), job.to());
    Days days = dayRanges.toOverlappedDays(range);
    if (hasGapOn(table, days, job.businessUnit())
        || table.lostDays().stream().anyMatch(lost -> lost.intersect(days).isPresent())) {
      return Optional.empty();
    }
    return table.confirmations().getConfirmed(job.businessUnit()).listComplement(range).stream()
        .map(dayRanges::toOverlappedDays)
        .reduce(Days::extendToInclude);
  }

  /** Whether a gap on any of {@code days} applies to {@code unit}, or to all units for null. */
  private static boolean hasGapOn(Table table, Days days, @Nullable Long unit) {
    return table.gaps().stream()
        .filter(gap -> gap.businessUnit() == null || gap.businessUnit().equals(unit))
        .anyMatch(gap -> gap.days().intersect(days).isPresent());
  }

  private TableCoverage createCoverage(Table table) {
    Days covered = computeCoveredDays(table);
    Instant startOfToday = dayRanges.toStartOfDay(arguments.today());
    boolean expectsDailyEvents = SparseTables.expectsDailyEvents(table.input(), dayRanges);
    table.gaps().removeIf(gap -> !SparseTables.isReported(gap, table.input(), expectsDailyEvents));
    boolean stale =
        expectsDailyEvents
            && covered.to().isBefore(arguments.lastDueDay())
            && !(table.total().hasRate() && table.total().isPlausiblySilentUntil(startOfToday));
    Days retainedDays = new Days(table.input().firstRetainedDay(), LocalDate.MAX);
    List<Gap> gaps = new ArrayList<>();
    for (Gap gap : table.gaps()) {
      gap.days()
          .intersect(retainedDays)
          .ifPresent(days ->
              gaps.add(
                  new Gap(
                      gap.table(),
                      days,
                      gap.kind(),
                      gap.cause(),
                      gap.businessUnit(),
                      gap.estimatedLoss())));
    }
    Set<LocalDate> lostDays =
        table.lostDays().stream().flatMap(Days::stream).collect(Collectors.toSet());
    for (Days days : Days.groupConsecutive(lostDays)) {
      Gap.Kind kind = table.total().getKind(days);
      gaps.add(table.total().createGap(days, kind, Gap.Cause.DATA_LOSS, 0));
    }
    gaps.sort(Comparator.comparing(gap -> gap.days().from()));
    return new TableCoverage(
        table.input(), table.confirmations(), covered, List.copyOf(gaps), stale);
  }

  /**
   * Extends a quiet table's own days to those of the source, at each end where that is plausible.
   */
  private Days computeCoveredDays(Table table) {
    Days own = findOwnDays(table).orElseThrow();
    Days source =
        tables.stream()
            .flatMap(other -> findOwnDays(other).stream())
            .reduce(own, Days::extendToInclude);
    LocalDate firstDay = Collections.max(List.of(source.from(), table.input().firstRetainedDay()));
    SeriesGaps total = table.total();
    boolean extendsBack =
        firstDay.isBefore(own.from())
            && (!total.hasRate()
                || total.isPlausiblySilentUntil(dayRanges.toRange(firstDay).from()));
    boolean extendsForward =
        source.to().isAfter(own.to())
            && (!total.hasRate()
                || total.isPlausiblySilentUntil(dayRanges.toRange(source.to()).to()));
    return new Days(extendsBack ? firstDay : own.from(), extendsForward ? source.to() : own.to());
  }

  /** Returns the range of the retained days that have events, are confirmed or have lost rows. */
  private Optional<Days> findOwnDays(Table table) {
    return Stream.of(
            table.total().findEventSpan().map(dayRanges::toOverlappedDays).stream(),
            table.confirmations().getConfirmed(null).listRanges().stream()
                .flatMap(range -> dayRanges.findContainedDays(range).stream()),
            table.lostDays().stream())
        .flatMap(days -> days)
        .flatMap(days ->
            days.intersect(new Days(table.input().firstRetainedDay(), LocalDate.MAX)).stream())
        .reduce(Days::extendToInclude);
  }

  private static List<Days> listLostDays(CoverageInput input, List<OpenLoss> losses) {
    return losses.stream()
        .filter(loss -> loss.table().name().equals(input.table()))
        .map(OpenLoss::days)
        .toList();
  }
}
