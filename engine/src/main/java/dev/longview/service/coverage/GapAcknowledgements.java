package dev.longview.service.coverage;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.Days;
import dev.longview.storage.metadata.GapAcknowledgement;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;

/**
 * Records and withdraws {@link GapAcknowledgement}s. Invalid arguments throw {@link
 * InvalidInputException}.
 */
final class GapAcknowledgements {
  private static final int MAX_REASON_LENGTH = 1000;

  private final HistoryRuntime runtime;

  GapAcknowledgements(HistoryRuntime runtime) {
    this.runtime = runtime;
  }

  /** Acknowledges the requested days, and returns one acknowledgement for each affected table. */
  List<GapAcknowledgement> acknowledge(CoverageRequest request, String reason, String user) {
    Days days = request.requireAcceptableDays();
    LocalDate lastGivenDay = Objects.requireNonNullElse(request.to(), days.from());
    if (reason.isBlank() || reason.length() > MAX_REASON_LENGTH) {
      throw new InvalidInputException(
          "Give a --reason of 1 to " + MAX_REASON_LENGTH + " characters.");
    }
    runtime.startWriting();
    Instant now = runtime.getClock().instant();
    Coverage coverage =
        runtime
            .getReadModel()
            .read(snapshot -> CoverageReader.read(snapshot, now))
            .selectUnit(request.businessUnit());
    List<OpenLoss> losses =
        coverage.listGaps().stream().flatMap(gap -> coverage.findLosses(gap).stream()).toList();
    if (lastGivenDay.isAfter(coverage.getToday())
        && losses.stream().noneMatch(loss -> loss.days().contains(lastGivenDay))) {
      throw new InvalidInputException(
          "Days after today, " + coverage.getToday() + ", can't be accepted.");
    }
    List<String> tables =
        request.tables().isEmpty() ? selectTables(coverage, request, days) : request.tables();
    // The timestamp must not precede a loss that it closes, even if the clock has since been set
    // back.
    Instant acknowledgedAt =
        losses.stream()
            .map(openLoss -> openLoss.loss().recordedAt())
            .reduce(now, BinaryOperator.maxBy(Comparator.naturalOrder()));
    Map<String, GapAcknowledgement> entries = new LinkedHashMap<>();
    for (String table : tables) {
      GapAcknowledgement acknowledgement =
          new GapAcknowledgement(
              table,
              request.from(),
              request.to(),
              reason,
              user,
              acknowledgedAt,
              request.businessUnit());
      entries.put(acknowledgement.getId(), acknowledgement);
    }
    runtime.getKafkaRuntime().getMetadataStore().putAll(MetadataTypes.GAP_ACKNOWLEDGEMENT, entries);
    return List.copyOf(entries.values());
  }

  /** Removes and returns the acknowledgements that {@code request} overlaps. */
  List<GapAcknowledgement> withdraw(CoverageRequest request) {
    Days days = request.requireAcceptableDays();
    Long unit = request.businessUnit();
    KafkaMetadataStore metadataStore = runtime.getKafkaRuntime().getMetadataStore();
    metadataStore.refresh();
    List<GapAcknowledgement> overlapping =
        metadataStore.getAll(MetadataTypes.GAP_ACKNOWLEDGEMENT).stream()
            .filter(acknowledgement -> request.includesTable(acknowledgement.table()))
            .filter(acknowledgement -> unit == null || unit.equals(acknowledgement.businessUnit()))
            .filter(acknowledgement -> acknowledgement.getDays().intersect(days).isPresent())
            .sorted(Comparator.comparing(GapAcknowledgement::getId))
            .toList();
    if (overlapping.isEmpty()) {
      throw new InvalidInputException(
          "Nothing was accepted on those days. `coverage` shows what was.");
    }
    metadataStore.remove(
        MetadataTypes.GAP_ACKNOWLEDGEMENT,
        overlapping.stream().map(GapAcknowledgement::getId).toList());
    return overlapping;
  }

  /** A unit opens or closes in all of Marketing Cloud's tables, even those without a gap yet. */
  private static List<String> selectTables(Coverage coverage, CoverageRequest request, Days days) {
    if (request.from() == null || request.to() == null) {
      return Stream.concat(
              BuiltInTables.EVENTS.stream()
                  .map(TableDefinition::name)
                  .filter(name -> coverage.findTable(name).isPresent()),
              coverage.listGaps().stream()
                  .filter(gap -> gap.businessUnit() != null)
                  .map(Gap::table))
          .distinct()
          .toList();
    }
    List<String> tables =
        Stream.concat(
                coverage.listGaps().stream()
                    .filter(gap -> gap.days().intersect(days).isPresent())
                    .map(Gap::table),
                coverage.listTables().stream()
                    .filter(
                        table -> table.isStale() && days.to().isAfter(table.getCoveredDays().to()))
                    .map(TableCoverage::getTableName))
            .distinct()
            .toList();
    if (tables.isEmpty()) {
      throw new InvalidInputException(
          "No table has a gap on "
              + days
              + ". Check `status`, or name the tables to accept it for.");
    }
    return tables;
  }
}
