package dev.longview.service.ingest.nearmatch;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.OptionProblem.Option;
import dev.longview.readmodel.ReadModel;
import dev.longview.schema.table.Rejection;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.RowSink;
import dev.longview.schema.table.TableDefinition;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Rejects events that are already stored, or are in another file of the same load, with a time
 * offset or another BatchID, because loading them would shift or duplicate events. It samples the
 * rows while forwarding them to a sink.
 */
public final class NearMatchGuard implements RowSink {
  /** The kind of write operation, which determines the remedies that a refusal gives. */
  public enum Route {
    FILES(
        "Nothing was loaded.",
        "load",
        "check --zone",
        "load this period by one route only, and check the mapping of BatchID"),
    API(
        "The pull stopped without storing these events.",
        "pull",
        "check sources.soap.zone",
        "start after the loaded period with `pull --from DAY`, or undo the earlier load");

    private final String outcome;
    private final String command;
    private final String zoneRemedy;
    private final String batchRemedy;

    Route(String outcome, String command, String zoneRemedy, String batchRemedy) {
      this.outcome = outcome;
      this.command = command;
      this.zoneRemedy = zoneRemedy;
      this.batchRemedy = batchRemedy;
    }
  }

  private final RowSink sink;
  private final Route route;
  private final Map<String, EventSample> samples = new LinkedHashMap<>();
  private final List<String> fileNames = new ArrayList<>();
  private @Nullable TableDefinition lastTable;
  private @Nullable EventSample lastSample;

  public NearMatchGuard(RowSink sink, Route route) {
    this.sink = sink;
    this.route = route;
  }

  /** Attributes the following rows to the file {@code name}. */
  public void beginFile(String name) {
    fileNames.add(name);
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // Comparing definitions by value would slow every row.
  public void accept(Row row) {
    sink.accept(row);
    TableDefinition table = row.getTable();
    if (table != lastTable) {
      lastTable = table;
      lastSample =
          table.isEventTable()
              ? samples.computeIfAbsent(table.name(), _ -> new EventSample(table))
              : null;
    }
    if (lastSample != null) {
      lastSample.offer(row, fileNames.size() - 1);
    }
  }

  @Override
  public void reject(Rejection rejection) {
    sink.reject(rejection);
  }

  /**
   * Checks the rows received since the last successful check.
   *
   * @param readModel null if the history does not exist yet
   * @throws InvalidInputException if they are near matches; the caller must not store them
   */
  public void check(@Nullable ReadModel readModel) {
    List<Comparison> storedComparisons = new ArrayList<>();
    List<Comparison> fileComparisons = new ArrayList<>();
    for (EventSample sample : samples.values()) {
      List<Comparison> tableComparisons =
          readModel == null ? List.of() : readModel.read(sample::compareWithStored);
      storedComparisons.addAll(tableComparisons);
      fileComparisons.addAll(sample.compareFiles(tableComparisons));
    }
    checkGroups(storedComparisons, _ -> "the history");
    checkGroups(fileComparisons, this::describeFilePair);
    samples.clear();
    lastTable = null;
  }

  /**
   * Checks each table, then all tables combined, because a small extract may have too few matches
   * per table. Then checks each file and each job, in which a mismatch may be a minority of the
   * load.
   */
  private void checkGroups(
      List<Comparison> comparisons, Function<List<Comparison>, String> describeOther) {
    BiConsumer<List<Comparison>, String> checkGroup =
        (group, description) -> {
          Overlap overlap = new Overlap(group);
          overlap
              .diagnoseBatchMismatch()
              .ifPresent(diagnosis ->
                  throwRefusal(
                      description,
                      describeOther.apply(group),
                      diagnosis,
                      Option.ALLOW_NEAR_MATCHES));
          overlap
              .diagnoseShift()
              .ifPresent(diagnosis ->
                  throwRefusal(description, describeOther.apply(group), diagnosis, Option.ZONE));
        };
    groupBy(comparisons, Comparison::table)
        .forEach((table, group) ->
            checkGroup.accept(group, "this %s's %s".formatted(route.command, table)));
    checkGroup.accept(comparisons, "this %s's events".formatted(route.command));
    if (!fileNames.isEmpty()) {
      groupBy(comparisons, Comparison::fileIndex)
          .forEach((fileIndex, group) ->
              checkGroup.accept(group, "the events of " + fileNames.get(fileIndex)));
    }
    // Two routes may agree on the batches of triggered sends, and differ on those of list sends.
    groupBy(comparisons, Comparison::getJobId)
        .forEach((jobId, group) ->
            new Overlap(group)
                .diagnoseBatchMismatch()
                .ifPresent(diagnosis ->
                    throwRefusal(
                        "the events of job " + jobId,
                        describeOther.apply(group),
                        diagnosis,
                        Option.ALLOW_NEAR_MATCHES)));
  }

  private String describeFilePair(List<Comparison> group) {
    Comparison mismatch =
        group.stream()
            .filter(comparison -> comparison.match().isNearMatch())
            .findFirst()
            .orElseThrow();
    return "across files, as in %s and %s"
        .formatted(fileNames.get(mismatch.otherFileIndex()), fileNames.get(mismatch.fileIndex()));
  }

  private static <K extends Comparable<K>> Map<K, List<Comparison>> groupBy(
      List<Comparison> comparisons, Function<Comparison, K> getKey) {
    return comparisons.stream()
        .collect(Collectors.groupingBy(getKey, TreeMap::new, Collectors.toList()));
  }

  private void throwRefusal(
      String description, String otherDescription, String diagnosis, Option option) {
    String reason = "Where %s overlap %s, %s".formatted(description, otherDescription, diagnosis);
    throw new InvalidInputException(
        "%s %s: %s. If the rows are right as they are, run `%s` with --allow-near-matches."
            .formatted(
                route.outcome,
                reason,
                option == Option.ZONE ? route.zoneRemedy : route.batchRemedy,
                route.command),
        option.createProblem(reason + "."));
  }
}
