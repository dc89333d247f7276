package dev.longview.service.coverage;

import dev.longview.config.RetentionPolicy;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.DataLoss;
import dev.longview.storage.metadata.Days;
import dev.longview.storage.metadata.GapAcknowledgement;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.RetentionCutoff;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.streams.policy.Cutoffs;
import dev.longview.streams.policy.RetentionCutoffHistory;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the days of each {@link DataLoss} that are still gaps. */
public final class OpenLosses {
  private final MetadataStore metadataStore;
  private final ZoneId zone;
  private final Instant now;
  private final List<WriteOperation> loads;
  private final Cutoffs cutoffs;

  private OpenLosses(MetadataStore metadataStore, ZoneId zone, Instant now) {
    this.metadataStore = metadataStore;
    this.zone = zone;
    this.now = now;
    loads = WriteOperation.listAll(metadataStore);
    cutoffs = new Cutoffs(metadataStore, zone);
  }

  /** Returns the open recorded losses of all tables, oldest first. They may overlap. */
  public static List<OpenLoss> find(MetadataStore metadataStore, ZoneId zone, Instant now) {
    return metadataStore.getAll(MetadataTypes.DATA_LOSS).isEmpty()
        ? List.of()
        : sortByFirstDay(new OpenLosses(metadataStore, zone, now).streamRecordedLosses());
  }

  /**
   * Like {@link #find}, and includes the spans of unfinished loads.
   *
   * @param ownLoadId a load that is known to be in progress, which is not a loss
   */
  static List<OpenLoss> findWithUnfinishedLoads(
      MetadataStore metadataStore, ZoneId zone, Instant now, long ownLoadId) {
    OpenLosses finder = new OpenLosses(metadataStore, zone, now);
    return sortByFirstDay(
        Stream.concat(
            finder.streamRecordedLosses(),
            finder.loads.stream()
                .filter(load -> load.id() != ownLoadId)
                .flatMap(load ->
                    load.pendingSpans().stream()
                        .flatMap(span -> finder.findOpenDays(load, span)))));
  }

  private static List<OpenLoss> sortByFirstDay(Stream<OpenLoss> losses) {
    return losses.sorted(Comparator.comparing(openLoss -> openLoss.days().from())).toList();
  }

  private Stream<OpenLoss> streamRecordedLosses() {
    return metadataStore.getAll(MetadataTypes.DATA_LOSS).stream()
        .flatMap(loss -> findOpenDays(loss, null));
  }

  private Stream<OpenLoss> findOpenDays(WriteOperation load, WriteOperation.Window span) {
    Optional<TableDefinition> table =
        metadataStore.get(MetadataTypes.TABLE, span.table()).map(StoredTable::definition);
    if (table.isEmpty()
        || load.isRepeatedBy(
            loads.stream().filter(later -> later.id() > load.id()).toList(), span.table())) {
      return Stream.empty();
    }
    Function<Instant, LocalDate> toDay =
        instant ->
            table.get().eventTime() == null
                ? LocalDate.ofInstant(instant, zone)
                : Days.getEventDay(table.get(), instant.toEpochMilli(), zone);
    return findOpenDays(
        new DataLoss(
            span.table(),
            toDay.apply(span.from()),
            toDay.apply(span.to().minusMillis(1)),
            DataLoss.Cause.UNFINISHED_LOAD,
            load.id(),
            load.startedAt(),
            Map.of()),
        span.businessUnits());
  }

  /** {@code units} are those that a window must hold to close a day; null if they are unknown. */
  private Stream<OpenLoss> findOpenDays(DataLoss loss, @Nullable List<Long> units) {
    boolean isUnfinishedLoad = loss.cause() == DataLoss.Cause.UNFINISHED_LOAD;
    String tableName = loss.getSourceTable();
    Optional<TableDefinition> stored =
        metadataStore.get(MetadataTypes.TABLE, tableName).map(StoredTable::definition);
    List<WriteOperation> laterLoads =
        loads.stream().filter(load -> load.id() > loss.lastLoadId()).toList();
    if (stored.isEmpty()
        || laterLoads.stream()
            .anyMatch(load -> load.hasSucceeded() && load.hasTruncated(tableName))) {
      return Stream.empty();
    }
    TableDefinition table = stored.get();
    LocalDate retainedFrom = getFirstRetainedDay(table, loss);
    Set<LocalDate> reloadedDays =
        isUnfinishedLoad ? Set.of() : findReloadedDays(tableName, laterLoads);
    List<Days> acknowledgedDays =
        metadataStore.getAll(MetadataTypes.GAP_ACKNOWLEDGEMENT).stream()
            .filter(acknowledgement ->
                acknowledgement.table().equals(tableName)
                    && acknowledgement.appliesTo(
                        units != null && units.size() == 1 ? units.getFirst() : null)
                    && !acknowledgement.at().isBefore(loss.recordedAt()))
            .map(GapAcknowledgement::getDays)
            .toList();
    List<WriteOperation.Window> windows =
        loads.stream()
            .filter(load ->
                load.id() > loss.lastLoadId()
                    || (isUnfinishedLoad && load.id() == loss.lastLoadId()))
            .flatMap(load -> load.windows().stream())
            .filter(window -> window.table().equals(tableName))
            .filter(window ->
                units == null
                    || window.businessUnits() == null
                    || window.businessUnits().containsAll(units))
            .sorted(Comparator.comparing(WriteOperation.Window::from))
            .toList();
    return new Days(loss.from(), loss.to())
            .findRuns(day ->
                !day.isBefore(retainedFrom)
                    && !reloadedDays.contains(day)
                    && !Days.anyContains(acknowledgedDays, day)
                    && !isDeclared(day, windows, loss.recordedAt()))
            .stream()
            .map(days -> new OpenLoss(table, days, loss));
  }

  private Set<LocalDate> findReloadedDays(String table, List<WriteOperation> laterLoads) {
    Set<Long> loadIds =
        laterLoads.stream()
            .filter(WriteOperation::hasSucceeded)
            .map(WriteOperation::id)
            .collect(Collectors.toSet());
    return metadataStore.getAll(MetadataTypes.RELOAD).stream()
        .filter(reload -> reload.table().equals(table) && loadIds.contains(reload.loadId()))
        .flatMap(reload -> reload.days().stream())
        .collect(Collectors.toSet());
  }

  /**
   * Whether the sorted {@code windows} cover {@code day} from its start to its end or to {@code
   * recordedAt}, whichever is earlier.
   */
  private boolean isDeclared(
      LocalDate day, List<WriteOperation.Window> windows, Instant recordedAt) {
    Instant start = day.atStartOfDay(zone).toInstant();
    Instant end = day.plusDays(1).atStartOfDay(zone).toInstant();
    Instant coveredUntil = start;
    for (WriteOperation.Window window : windows) {
      if (!window.from().isAfter(coveredUntil) && window.to().isAfter(coveredUntil)) {
        coveredUntil = window.to();
      }
    }
    return coveredUntil.isAfter(start)
        && !(coveredUntil.isBefore(end) && coveredUntil.isBefore(recordedAt));
  }

  /** Returns the first day whose lost rows retention would not have deleted by now. */
  private LocalDate getFirstRetainedDay(TableDefinition table, DataLoss loss) {
    LocalDate cutoff = cutoffs.findCutoffDay(table.name(), now).orElse(LocalDate.MIN);
    if (table.eventTime() != null
        && cutoffs.getPolicy(table.name()).basis() == RetentionPolicy.Basis.LOAD) {
      // Every lost row was loaded before recordedAt, whatever its event time.
      boolean expired = cutoff.isAfter(LocalDate.ofInstant(loss.recordedAt(), zone));
      return expired ? LocalDate.MAX : LocalDate.MIN;
    }
    return RetentionCutoffHistory.of(metadataStore, table.name(), zone).cutoffs().stream()
        .filter(previousCutoff -> previousCutoff.lastLoad() >= loss.lastLoadId())
        .map(RetentionCutoff::day)
        .reduce(cutoff, BinaryOperator.maxBy(Comparator.naturalOrder()));
  }
}
