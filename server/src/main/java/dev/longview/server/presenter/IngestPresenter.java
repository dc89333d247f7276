package dev.longview.server.presenter;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.longview.readmodel.ItemRows;
import dev.longview.readmodel.Rows;
import dev.longview.service.ingest.file.FileInspectionReport;
import dev.longview.service.ingest.file.FileLoadResult;
import dev.longview.service.ingest.soap.PullResult;
import dev.longview.service.output.Format;
import dev.longview.service.output.Output;
import dev.longview.service.output.ValueFormatter;
import dev.longview.source.file.FileReport;
import dev.longview.source.file.FileReport.Part;
import dev.longview.storage.metadata.Counts;
import dev.longview.storage.metadata.WriteOperation;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Writes the results of file loads and pulls as rows or JSON objects. */
public final class IngestPresenter {
  /**
   * The result of a file load or a pull. A field that is null is omitted.
   *
   * @param files how each file was read; like {@code ignored} and {@code alreadyLoaded}, only in
   *     the JSON of a file load
   * @param incomplete the events whose send has not been found; only in the JSON of a pull
   */
  public record LoadResponse(
      long read,
      long inserted,
      long updated,
      long duplicate,
      long expired,
      long erased,
      long rejected,
      long deleted,
      long version,
      long load,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<Part> files,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<FileReport.SkippedFile> ignored,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<String> alreadyLoaded,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Integer incomplete) {}

  private IngestPresenter() {}

  public static void writeFileLoad(FileLoadResult result, Output output) {
    FileInspectionReport report =
        output.getFormat() == Format.JSON ? result.inspectionReport() : null;
    output.writeObject(createResponse(result.load(), report, null));
  }

  public static void writePull(PullResult result, Output output) {
    Integer incompleteEventCount =
        output.getFormat() == Format.JSON ? result.incompleteEventCount() : null;
    output.writeObject(createResponse(result.load(), null, incompleteEventCount));
  }

  /** Writes {@code report} as one JSON object, or as a row for each file and table. */
  public static void writeDryRun(FileInspectionReport report, Output output) {
    if (output.getFormat() == Format.JSON) {
      output.writeObject(report);
      return;
    }
    output.write(
        Rows.from(report.parts())
            .addColumn("file", Part::file)
            .addColumn("form", Part::format)
            .addColumn("table", Part::table)
            .addColumn("columns", Part::columns)
            .addColumn("ignored_columns", Part::ignoredColumns)
            .addColumn("zone", part -> part.zone().getId())
            .addColumn("date_order", Part::dateOrder)
            .addColumn("rows", Part::rowCount)
            .addColumn("rejected", Part::rejectedCount)
            .addColumn("first", Part::minEventTime)
            .addColumn("last", Part::maxEventTime));
  }

  public static void writeLoads(List<WriteOperation> loads, Output output) {
    ItemRows<WriteOperation> rows =
        Rows.from(loads)
            .addColumn("load", WriteOperation::id)
            .addColumn("command", WriteOperation::command)
            .addColumn("outcome", WriteOperation::outcome)
            .addColumn("started_at", WriteOperation::startedAt)
            .addColumn("finished_at", WriteOperation::finishedAt)
            .addColumn("version", WriteOperation::version);
    output.write(
        addCountColumns(rows, WriteOperation::sumCounts)
            .addColumn("deleted", load -> load.sumCounts().deleted())
            .addColumn("sources", load -> formatSources(load, output))
            .addColumn("windows", load -> formatWindows(load, output))
            .addColumn("error", WriteOperation::error));
  }

  /** Adds a column for the rows read, and one for each outcome of a row. */
  public static <T> ItemRows<T> addCountColumns(ItemRows<T> rows, Function<T, Counts> getCounts) {
    return rows.addColumn("read", item -> getCounts.apply(item).countRowsRead())
        .addColumn("inserted", item -> getCounts.apply(item).inserted())
        .addColumn("updated", item -> getCounts.apply(item).updated())
        .addColumn("duplicate", item -> getCounts.apply(item).duplicate())
        .addColumn("expired", item -> getCounts.apply(item).expired())
        .addColumn("erased", item -> getCounts.apply(item).erased())
        .addColumn("rejected", item -> getCounts.apply(item).rejected());
  }

  private static LoadResponse createResponse(
      WriteOperation load,
      @Nullable FileInspectionReport report,
      @Nullable Integer incompleteEventCount) {
    Counts total = load.sumCounts();
    return new LoadResponse(
        total.countRowsRead(),
        total.inserted(),
        total.updated(),
        total.duplicate(),
        total.expired(),
        total.erased(),
        total.rejected(),
        total.deleted(),
        requireNonNull(load.version()),
        load.id(),
        report == null ? null : report.parts(),
        report == null ? null : report.ignored(),
        report == null ? null : report.alreadyLoaded(),
        incompleteEventCount);
  }

  private static Object formatSources(WriteOperation load, Output output) {
    List<String> names = load.sources().stream().map(WriteOperation.Source::name).toList();
    return output.isHumanReadable() ? String.join(", ", names) : names;
  }

  private static Object formatWindows(WriteOperation load, Output output) {
    if (!output.isHumanReadable()) {
      return load.windows();
    }
    ValueFormatter formatter = output.getValueFormatter();
    return load.windows().stream()
        .map(window ->
            formatter.formatValue(window.from()) + " to " + formatter.formatValue(window.to()))
        .distinct()
        .collect(Collectors.joining(", "));
  }
}
