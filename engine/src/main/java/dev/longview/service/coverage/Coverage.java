package dev.longview.service.coverage;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.service.coverage.reconciliation.JobDifference;
import dev.longview.service.coverage.reconciliation.JobReconciliation;
import dev.longview.service.coverage.volume.TimeRange;
import dev.longview.storage.metadata.Days;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The coverage of the tables that have an event time, at one instant. It is computed without I/O
 * from each table's {@link CoverageInput}.
 */
public final class Coverage {
  /** How far a table's coverage may end before the current time, or the end of a queried period. */
  private static final Duration GRACE_PERIOD = Duration.ofDays(2);

  private final ZonedDateTime now;
  private final DayRanges dayRanges;
  private final List<OpenLoss> losses;
  private final JobReconciliation.Result reconciliation;
  private final Map<String, TableCoverage> tables = new LinkedHashMap<>();
  private final @Nullable Long selectedUnit;

  /** Computes the coverage from events and confirmations alone. */
  public Coverage(List<CoverageInput> inputs, ZonedDateTime now) {
    this(inputs, List.of(), JobReconciliation.Result.NONE, now);
  }

  /** Also takes the open {@code losses}, which may be in tables that have no input. */
  public Coverage(
      List<CoverageInput> inputs,
      List<OpenLoss> losses,
      JobReconciliation.Result reconciliation,
      ZonedDateTime now) {
    this(inputs, losses, reconciliation, now, SourceAnalysis::analyzeSource);
  }

  /** {@code analyzer} must return the result of {@link SourceAnalysis#analyzeSource}. */
  Coverage(
      List<CoverageInput> inputs,
      List<OpenLoss> losses,
      JobReconciliation.Result reconciliation,
      ZonedDateTime now,
      Function<SourceAnalysis.Arguments, List<TableCoverage>> analyzer) {
    this.now = now;
    this.losses = losses;
    this.reconciliation = reconciliation;
    dayRanges = new DayRanges(now.getZone());
    selectedUnit = null;
    Map<String, List<CoverageInput>> inputsBySource =
        inputs.stream()
            .collect(
                Collectors.groupingBy(
                    input -> BuiltInTables.isEventTableName(input.table()) ? "" : input.table(),
                    LinkedHashMap::new,
                    Collectors.toList()));
    for (List<CoverageInput> sourceInputs : inputsBySource.values()) {
      analyzer
          .apply(
              new SourceAnalysis.Arguments(
                  sourceInputs,
                  losses,
                  reconciliation.differences(),
                  dayRanges,
                  now.toLocalDate(),
                  computeLastDueDay(now.toInstant(), dayRanges)))
          .forEach(table -> tables.put(table.getTableName(), table));
    }
  }

  private Coverage(Coverage allUnits, long unit) {
    now = allUnits.now;
    dayRanges = allUnits.dayRanges;
    losses = allUnits.losses;
    reconciliation = allUnits.reconciliation;
    selectedUnit = unit;
    allUnits.tables.forEach((name, table) -> tables.put(name, table.selectUnit(unit)));
  }

  /**
   * Returns the coverage of one business unit, or this coverage if {@code unit} is null.
   *
   * @throws InvalidInputException if no table has an event of that unit
   */
  public Coverage selectUnit(@Nullable Long unit) {
    if (unit == null) {
      return this;
    }
    List<Long> units = listUnits();
    if (!units.contains(unit)) {
      throw new InvalidInputException(
          "The history has no event of business unit %d. %s"
              .formatted(
                  unit,
                  units.isEmpty()
                      ? "None of its events has an AccountID or an OYBAccountID."
                      : units.stream()
                          .map(String::valueOf)
                          .collect(Collectors.joining(", ", "Its units are ", "."))));
    }
    return new Coverage(this, unit);
  }

  /** Returns the unit of {@link #selectUnit}; null for all units. */
  public @Nullable Long getSelectedUnit() {
    return selectedUnit;
  }

  /** Lists the business units that have events in any table, in ascending order. */
  public List<Long> listUnits() {
    return tables.values().stream()
        .flatMap(table -> table.getInput().listUnits().stream())
        .distinct()
        .sorted()
        .toList();
  }

  public ZonedDateTime getNow() {
    return now;
  }

  public LocalDate getToday() {
    return now.toLocalDate();
  }

  /** Lists the jobs that lack events, except those whose days a user has accepted. */
  public List<JobDifference> listJobDifferences() {
    return reconciliation.differences().stream()
        .filter(job ->
            selectedUnit == null
                || job.businessUnit() == null
                || selectedUnit.equals(job.businessUnit()))
        .filter(job -> findTable(job.table()).filter(table -> table.isAccepted(job)).isEmpty())
        .toList();
  }

  /** Lists the coverage of the tables that are in use. */
  public List<TableCoverage> listTables() {
    return List.copyOf(tables.values());
  }

  /** Empty for a table that was never loaded, or has no event time. */
  public Optional<TableCoverage> findTable(String table) {
    return Optional.ofNullable(tables.get(table));
  }

  /**
   * Returns the range from the first covered day to the last: of Marketing Cloud's tables, or of
   * the declared tables if only those are in use.
   */
  public Optional<Days> findSpan() {
    boolean usesBuiltIn = tables.keySet().stream().anyMatch(BuiltInTables::isEventTableName);
    return tables.values().stream()
        .filter(table -> BuiltInTables.isEventTableName(table.getTableName()) == usesBuiltIn)
        .map(TableCoverage::getCoveredDays)
        .reduce(Days::extendToInclude);
  }

  /** Lists the gaps of all tables. */
  public List<Gap> listGaps() {
    return Stream.concat(tables.keySet().stream(), losses.stream().map(loss -> loss.table().name()))
        .distinct()
        .flatMap(table -> listGaps(table).stream())
        .toList();
  }

  /** Lists the gaps of {@code table}, oldest first. */
  public List<Gap> listGaps(String table) {
    return findTable(table).map(TableCoverage::listGaps).orElseGet(() -> listLossGaps(table));
  }

  /** Returns the open losses that cause {@code gap}. */
  public List<OpenLoss> findLosses(Gap gap) {
    return losses.stream()
        .filter(
            loss -> gap.cause() == Gap.Cause.DATA_LOSS && loss.table().name().equals(gap.table()))
        .filter(loss -> loss.days().intersect(gap.days()).isPresent())
        .toList();
  }

  /**
   * Lists the gap days of {@code table} that an extract or the API can still supply, oldest first.
   */
  public List<Days> listRecoverableGaps(String table) {
    return listGaps(table).stream()
        .flatMap(gap -> gap.findRecoverableDays(getToday()).stream())
        .toList();
  }

  /** Groups the covered days of {@code table} by the evidence that they rest on, oldest first. */
  public List<Evidence.Period> listEvidence(String table) {
    return findTable(table)
        .map(coverage -> createClassifier(coverage).listPeriods())
        .orElse(List.of());
  }

  /**
   * Returns the business units for which it would be implausible to have no event in {@code table}
   * from {@code from} to {@code to}, exclusive.
   */
  public Set<Long> listExpectedUnits(String table, Instant from, Instant to) {
    return findTable(table)
        .map(coverage -> ExpectedUnits.find(coverage, new TimeRange(from, to)))
        .orElse(Set.of());
  }

  /**
   * Lists the parts of the period from the start of {@code from} to {@code end}, exclusive, that
   * {@code table} does not cover.
   */
  public List<MissingCoverage> listMissingCoverage(String table, LocalDate from, Instant end) {
    Days period = new Days(from, dayRanges.toDay(end.minusNanos(1)));
    TableCoverage coverage = tables.get(table);
    if (coverage == null) {
      return List.of(
          new MissingCoverage(table, MissingCoverage.Cause.NEVER_LOADED, period, null, null));
    }
    Days covered = coverage.getCoveredDays();
    List<MissingCoverage> missing = new ArrayList<>();
    BiConsumer<MissingCoverage.Cause, Optional<Days>> addMissing =
        (cause, days) ->
            days.flatMap(period::intersect)
                .ifPresent(part ->
                    missing.add(new MissingCoverage(table, cause, part, covered.from(), null)));
    LocalDate firstRetainedDay =
        Collections.max(List.of(from, coverage.getInput().firstRetainedDay()));
    addMissing.accept(
        MissingCoverage.Cause.EXPIRED, Days.between(from, firstRetainedDay.minusDays(1)));
    addMissing.accept(
        MissingCoverage.Cause.BEFORE_HISTORY,
        Days.between(firstRetainedDay, covered.from().minusDays(1)));
    for (Gap gap : coverage.listGaps()) {
      gap.days().intersect(period).ifPresent(days -> missing.add(MissingCoverage.ofGap(gap, days)));
    }
    if (isPastGracePeriod(covered, end, dayRanges)) {
      addMissing.accept(
          MissingCoverage.Cause.NOT_LOADED_YET,
          Days.between(covered.to().plusDays(1), period.to()));
    }
    return List.copyOf(missing);
  }

  DayClassifier createClassifier(TableCoverage table) {
    // Only sends are compared exactly, and on the day of the job.
    boolean holdsSends = table.getTableName().equals(BuiltInTables.SENT.name());
    return new DayClassifier(
        table,
        selectedUnit,
        holdsSends ? reconciliation.reconciledSendDays().get() : Set.of(),
        dayRanges);
  }

  static boolean isPastGracePeriod(Days covered, Instant instant, DayRanges dayRanges) {
    return covered.to().isBefore(computeLastDueDay(instant, dayRanges));
  }

  /** Returns the last day that began more than {@link #GRACE_PERIOD} before {@code instant}. */
  private static LocalDate computeLastDueDay(Instant instant, DayRanges dayRanges) {
    return dayRanges.toDay(instant.minus(GRACE_PERIOD).minusNanos(1));
  }

  private List<Gap> listLossGaps(String table) {
    List<LocalDate> days =
        losses.stream()
            .filter(loss -> loss.table().name().equals(table))
            .flatMap(loss -> loss.days().stream())
            .toList();
    return Days.groupConsecutive(days).stream()
        .map(run -> new Gap(table, run, Gap.Kind.PARTIAL, Gap.Cause.DATA_LOSS, null, null))
        .toList();
  }
}
