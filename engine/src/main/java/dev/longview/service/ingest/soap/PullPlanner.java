package dev.longview.service.ingest.soap;

import dev.longview.config.RetentionPolicy;
import dev.longview.readmodel.BusinessUnits;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.UnusedTables;
import dev.longview.runtime.config.SoapSection;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.coverage.Coverage;
import dev.longview.service.coverage.CoverageReader;
import dev.longview.service.coverage.Gap;
import dev.longview.service.coverage.IntervalSet;
import dev.longview.service.coverage.Watermarks;
import dev.longview.service.coverage.reconciliation.Instants;
import dev.longview.service.coverage.reconciliation.JobDifference;
import dev.longview.service.coverage.reconciliation.JobReconciliation;
import dev.longview.source.soap.EventType;
import dev.longview.storage.metadata.DataLoss;
import dev.longview.storage.metadata.Days;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.ReplacedTables;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.streams.policy.Cutoffs;
import dev.longview.streams.policy.RetentionCutoffHistory;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZonedDateTime;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Reads from the history what a pull must request, and which business units it must expect. */
final class PullPlanner {

  /** The API keeps not-sent events for two months, of which the shortest have 59 days. */
  private static final int NOT_SENT_RETENTION_DAYS = 58;

  /** Marketing Cloud publishes not-sent events up to a day late. */
  private static final Duration NOT_SENT_DELAY = Duration.ofDays(1);

  private final Snapshot snapshot;
  private final SoapSection source;
  private final List<TableDefinition> configuredTables;
  private final ZonedDateTime now;
  private final Watermarks watermarks;
  private final Cutoffs cutoffs;
  private final Coverage coverage;
  private final List<JobDifference> jobDifferences;

  /**
   * The plans of one pull.
   *
   * @param eventPlans one for each event table, in the order in which to read them
   * @param notSentPlan empty if a user's table has the name of {@code not_sent}
   * @param jobsFrom the time from which to read the jobs that were sent or modified
   * @param pulledTables the tables that an earlier pull has read
   */
  record Plans(
      List<PullPlan> eventPlans,
      Optional<PullPlan> notSentPlan,
      Instant jobsFrom,
      SubscriberPlan subscriberPlan,
      Set<String> pulledTables,
      UnitTracker unitTracker) {}

  private PullPlanner(
      Snapshot snapshot, SoapSection source, List<TableDefinition> configuredTables, Instant now) {
    this.configuredTables = configuredTables;
    this.snapshot = snapshot;
    this.source = source;
    this.now = now.atZone(snapshot.getZone());
    watermarks = new Watermarks(snapshot);
    cutoffs = new Cutoffs(snapshot.getMetadataStore(), snapshot.getZone());
    coverage =
        CoverageReader.read(
            snapshot, now, Stream.of(EventType.values()).map(EventType::getTable).toList());
    jobDifferences = JobReconciliation.findDifferences(snapshot, now);
  }

  static Plans createPlans(
      Snapshot snapshot,
      SoapSection source,
      List<TableDefinition> configuredTables,
      Optional<LocalDate> from,
      Instant now) {
    return new PullPlanner(snapshot, source, configuredTables, now)
        .createPlans(from.map(day -> day.atStartOfDay(snapshot.getZone()).toInstant()));
  }

  private Plans createPlans(Optional<Instant> from) {
    List<PullPlan> eventPlans = listEventTypes().stream().map(this::createPlan).toList();
    Instant lowerBound =
        eventPlans.stream().map(PullPlan::lowerBound).min(Comparator.naturalOrder()).orElseThrow();
    Instant refreshFrom = now.toInstant().minus(JobReader.REFRESH_PERIOD);
    Instant jobsFrom =
        from.or(() ->
                findResumeTime(BuiltInTables.JOBS).map(time -> Instants.min(time, refreshFrom)))
            .filter(lowerBound::isBefore)
            .orElse(lowerBound);
    return new Plans(
        eventPlans,
        ifAvailable(BuiltInTables.NOT_SENT, () -> createPlan(EventType.NOT_SENT)),
        jobsFrom,
        createSubscriberPlan(from),
        listPulledTables(),
        createUnitTracker());
  }

  /** Lists the types of the event tables, all of which a pull must read to succeed. */
  static List<EventType> listEventTypes() {
    return Stream.of(EventType.values()).filter(type -> type.getTable().isEventTable()).toList();
  }

  /** Returns empty if a user's table has the name of the on-demand {@code table}. */
  private <T> Optional<T> ifAvailable(TableDefinition table, Supplier<T> createPlan) {
    return configuredTables.contains(table)
            && !ReplacedTables.isReplaced(snapshot.getMetadataStore(), table)
        ? Optional.of(createPlan.get())
        : Optional.empty();
  }

  /** Returns the earliest time that the API has events of, and that retention would accept. */
  private Instant computeLowerBound(TableDefinition table, int sourceRetentionDays) {
    LocalDate earliestAvailableDay = now.toLocalDate().minusDays(sourceRetentionDays);
    return cutoffs
        .findCutoffDay(table.name(), now.toInstant())
        .filter(_ -> cutoffs.getPolicy(table.name()).basis() == RetentionPolicy.Basis.EVENT)
        .filter(earliestAvailableDay::isBefore)
        .orElse(earliestAvailableDay)
        .atStartOfDay(now.getZone())
        .toInstant();
  }

  private PullPlan createPlan(EventType type) {
    TableDefinition table = type.getTable();
    boolean isNotSent = type == EventType.NOT_SENT;
    Stream<Days> jobGaps =
        jobDifferences.stream()
            .filter(difference -> difference.table().equals(table.name()))
            .map(difference ->
                new Days(
                    LocalDate.ofInstant(difference.from(), now.getZone()),
                    LocalDate.ofInstant(difference.to(), now.getZone())));
    return new PullPlan(
        type,
        now,
        isNotSent ? source.overlap().plus(NOT_SENT_DELAY) : source.overlap(),
        computeLowerBound(table, isNotSent ? NOT_SENT_RETENTION_DAYS : Gap.EXTRACT_RETENTION_DAYS),
        listPulls(table),
        RetentionCutoffHistory.of(snapshot.getMetadataStore(), table.name(), now.getZone()),
        watermarks.findWatermark(table),
        queryLatestEventTime(type),
        Stream.concat(coverage.listRecoverableGaps(table.name()).stream(), jobGaps).toList(),
        findLastDamageId(table));
  }

  private List<WriteOperation> listPulls(TableDefinition table) {
    return watermarks.listLoadsSinceTruncate(table).stream()
        .filter(WriteOperation::isPull)
        .toList();
  }

  private long findLastDamageId(TableDefinition table) {
    LongStream lossIds =
        snapshot.getMetadataStore().getAll(MetadataTypes.DATA_LOSS).stream()
            .filter(loss -> loss.getSourceTable().equals(table.name()))
            .mapToLong(DataLoss::lastLoadId);
    LongStream unfinishedIds =
        watermarks.listLoadsSinceTruncate(table).stream()
            .filter(load ->
                load.pendingSpans().stream().anyMatch(span -> span.table().equals(table.name())))
            .mapToLong(WriteOperation::id);
    return LongStream.concat(lossIds, unfinishedIds).max().orElse(0);
  }

  /** Returns the end of the earliest period that pulls have read, minus the overlap. */
  private Optional<Instant> findResumeTime(TableDefinition table) {
    IntervalSet completedIntervals = new IntervalSet();
    streamIntactWindows(table)
        .forEach(window -> completedIntervals.add(window.from(), window.to()));
    return completedIntervals.listRanges().stream()
        .findFirst()
        .map(range -> range.to().minus(source.overlap()));
  }

  private SubscriberPlan createSubscriberPlan(Optional<Instant> from) {
    List<WriteOperation.Window> windows = streamIntactWindows(BuiltInTables.SUBSCRIBERS).toList();
    long storedCount =
        snapshot.queryLong(
            "SELECT count(*) FROM " + Revisions.getCurrentTableName(BuiltInTables.SUBSCRIBERS));
    Instant lowerBound =
        computeLowerBound(BuiltInTables.STATUS_CHANGES, Gap.EXTRACT_RETENTION_DAYS);
    return new SubscriberPlan(
        computeStateStart(BuiltInTables.SUBSCRIBERS),
        ifAvailable(
            BuiltInTables.STATUS_CHANGES,
            () ->
                from.or(() -> findResumeTime(BuiltInTables.STATUS_CHANGES))
                    .filter(lowerBound::isBefore)
                    .orElse(lowerBound)),
        ifAvailable(
            BuiltInTables.LIST_SUBSCRIBERS,
            () -> computeStateStart(BuiltInTables.LIST_SUBSCRIBERS)),
        storedCount,
        SubscriberPlan.isFullReadAllowed(windows, now, storedCount));
  }

  private Instant computeStateStart(TableDefinition table) {
    return SubscriberPlan.computeStart(
        streamIntactWindows(table).toList(),
        now,
        source.overlap(),
        cutoffs.findCutoffDay(table.name(), now.toInstant()));
  }

  private Set<String> listPulledTables() {
    return configuredTables.stream()
        .filter(table -> streamIntactWindows(table).findAny().isPresent())
        .map(TableDefinition::name)
        .collect(Collectors.toSet());
  }

  /** Returns the windows that pulls have declared since {@code table} was truncated or damaged. */
  private Stream<WriteOperation.Window> streamIntactWindows(TableDefinition table) {
    long lastDamageId = findLastDamageId(table);
    return listPulls(table).stream()
        .filter(pull -> pull.id() > lastDamageId)
        .flatMap(pull -> pull.windows().stream())
        .filter(window -> window.table().equals(table.name()));
  }

  private UnitTracker createUnitTracker() {
    Set<Long> storedUnits = new HashSet<>();
    for (EventType type : listEventTypes()) {
      snapshot
          .countEventsByJob(type.getTable())
          .forEach(count ->
              storedUnits.add(
                  Objects.requireNonNullElse(count.businessUnit(), BusinessUnits.NONE)));
    }
    return new UnitTracker(
        storedUnits, source.getApiSettings().businessUnits(), coverage::listExpectedUnits);
  }

  private Optional<Instant> queryLatestEventTime(EventType type) {
    TableDefinition storageTable =
        type == EventType.OPEN ? BuiltInTables.LAST_OPENS : type.getTable();
    return snapshot.queryFirst(
        "SELECT epoch_ms(max(EventDate)) FROM "
            + UnusedTables.buildRelation(snapshot, storageTable)
            + " HAVING count(*) > 0",
        row -> Instant.ofEpochMilli(row.getLong(1)));
  }
}
