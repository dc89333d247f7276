package dev.longview.service.coverage;

import dev.longview.common.Notice;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.readmodel.EventCountReader;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryPresence.Requirement;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.OperationResult;
import dev.longview.service.Operations;
import dev.longview.storage.metadata.Days;
import dev.longview.storage.metadata.GapAcknowledgement;
import dev.longview.storage.metadata.MetadataTypes;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reports which days each table covers, and records that days lack no events. */
public final class CoverageService {
  private final HistoryRuntime runtime;

  public CoverageService(HistoryRuntime runtime) {
    this.runtime = runtime;
  }

  /**
   * Returns the coverage of the requested tables, on the requested days between the start of the
   * history and today. An empty result has a note.
   *
   * @throws InvalidInputException if a table has no event time, the business unit is unknown, or
   *     the range of days is invalid
   */
  public OperationResult<DailyCoverage> getDailyCoverage(CoverageRequest request) {
    return Operations.run(
        runtime,
        Requirement.CREATED,
        result -> {
          request.checkTables(
              runtime.getSettings().listDefinitions().stream()
                  .filter(table -> table.eventTime() != null)
                  .toList());
          Days requestedDays = request.getDays();
          DailyCoverage coverage =
              runtime
                  .getReadModel()
                  .read(snapshot -> readDailyCoverage(snapshot, request, requestedDays));
          if (coverage.tables().isEmpty()) {
            result.addNotice(Notice.note("The history has no events for those tables and days."));
          }
          return coverage;
        });
  }

  /**
   * Records that the requested days lack no events, so that they count as covered, and returns one
   * acknowledgement for each table. A request without tables applies to each table that has a gap
   * or is stale on those days. Without a last day, it records that a table or a business unit has
   * closed, and without a first day, that a business unit opened after the last day.
   *
   * @throws InvalidInputException if a table is unknown, a bound is missing, a day is in the
   *     future, {@code reason} is blank or too long, or no table is selected
   */
  public OperationResult<List<GapAcknowledgement>> acceptDays(
      CoverageRequest request, String reason, String user) {
    return Operations.run(
        runtime,
        Requirement.USED,
        _ -> {
          request.checkTables(runtime.getSettings().listDefinitions());
          List<GapAcknowledgement> accepted =
              new GapAcknowledgements(runtime).acknowledge(request, reason, user);
          // Only a stored table has coverage.
          List<TableDefinition> onDemandTables =
              runtime.getSettings().listDefinitions().stream()
                  .filter(table -> table.onDemand() && request.tables().contains(table.name()))
                  .filter(table ->
                      runtime
                          .getKafkaRuntime()
                          .getMetadataStore()
                          .get(MetadataTypes.TABLE, table.name())
                          .isEmpty())
                  .toList();
          if (!onDemandTables.isEmpty()) {
            runtime.getKafkaRuntime().getTableDefiner().defineTables(onDemandTables);
          }
          return accepted;
        });
  }

  /**
   * Removes and returns each acknowledgement that includes any of the requested days. Its other
   * days are withdrawn too.
   *
   * @throws InvalidInputException if a table is unknown, a bound is missing, or there is no such
   *     acknowledgement
   */
  public OperationResult<List<GapAcknowledgement>> withdrawAcceptances(CoverageRequest request) {
    return Operations.run(
        runtime,
        Requirement.USED,
        _ -> {
          request.checkTables(runtime.getSettings().listDefinitions());
          return new GapAcknowledgements(runtime).withdraw(request);
        });
  }

  /** Lists every acknowledgement, oldest first. */
  public OperationResult<List<GapAcknowledgement>> listAcceptances() {
    return Operations.run(
        runtime,
        Requirement.CREATED,
        _ ->
            runtime
                .getReadModel()
                .getMetadataStore()
                .getAll(MetadataTypes.GAP_ACKNOWLEDGEMENT)
                .stream()
                .sorted(
                    Comparator.comparing(GapAcknowledgement::at)
                        .thenComparing(GapAcknowledgement::getId))
                .toList());
  }

  private DailyCoverage readDailyCoverage(
      Snapshot snapshot, CoverageRequest request, Days requestedDays) {
    Coverage coverage =
        CoverageReader.read(snapshot, runtime.getClock().instant())
            .selectUnit(request.businessUnit());
    Optional<Days> shownDays =
        coverage.listTables().stream()
            .map(TableCoverage::getCoveredDays)
            .reduce(Days::extendToInclude)
            .map(days -> days.extendToInclude(new Days(coverage.getToday(), coverage.getToday())))
            .flatMap(requestedDays::intersect);
    List<DailyCoverage.TableDays> tables = new ArrayList<>();
    for (TableCoverage table : coverage.listTables()) {
      if (shownDays.isPresent() && request.includesTable(table.getTableName())) {
        Map<LocalDate, Long> counts =
            new EventCountReader(snapshot, snapshot.getTable(table.getTableName()))
                .countByDay(request.businessUnit());
        DayClassifier classifier = coverage.createClassifier(table);
        tables.add(
            new DailyCoverage.TableDays(
                table.getTableName(),
                table.getCoveredDays().to(),
                shownDays.get().stream()
                    .map(day -> classifier.classifyDay(day, counts.getOrDefault(day, 0L)))
                    .toList()));
      }
    }
    return new DailyCoverage(tables);
  }
}
