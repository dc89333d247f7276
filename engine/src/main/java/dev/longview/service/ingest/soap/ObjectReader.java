package dev.longview.service.ingest.soap;

import dev.longview.schema.table.AvroBody;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.coverage.reconciliation.Instants;
import dev.longview.service.coverage.volume.TimeRange;
import dev.longview.service.ingest.LoadWriter;
import dev.longview.source.soap.Query;
import dev.longview.source.soap.SoapClient;
import dev.longview.storage.batch.RowPacker;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.storage.sort.ExternalSorter;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Reads the API's objects other than tracking events into a load. */
final class ObjectReader {
  private static final Duration MAX_QUERY_PERIOD = Duration.ofDays(60);

  private final SoapClient api;
  private final LoadWriter loadWriter;
  private final ReadFailures failures;
  private final Path scratchDirectory;

  ObjectReader(
      SoapClient api, LoadWriter loadWriter, ReadFailures failures, Path scratchDirectory) {
    this.scratchDirectory = scratchDirectory;
    this.api = api;
    this.loadWriter = loadWriter;
    this.failures = failures;
  }

  /** Splits a period into ranges that are short enough for one query. */
  static List<TimeRange> splitPeriod(Instant from, Instant to) {
    return Stream.iterate(from, to::isAfter, start -> start.plus(MAX_QUERY_PERIOD))
        .map(start -> new TimeRange(start, Instants.min(start.plus(MAX_QUERY_PERIOD), to)))
        .toList();
  }

  /**
   * Runs {@code read}, and declares {@code table} complete from {@code from} to {@code to} unless
   * the API fails. Returns whether it was declared.
   */
  boolean readWindow(TableDefinition table, Instant from, Instant to, Runnable read) {
    boolean isComplete = failures.tryRead(table, read);
    if (isComplete) {
      loadWriter.declareCompleteWindow(new WriteOperation.Window(table.name(), from, to));
    }
    return isComplete;
  }

  /** Passes each row of {@code queries} to {@code action}, and rejects the invalid results. */
  void retrieveRows(List<? extends Query> queries, Consumer<Row> action) {
    api.retrieve(
        queries,
        page -> {
          page.rejections().forEach(loadWriter::reject);
          page.rows().forEach(action);
        },
        _ -> {});
  }

  /**
   * Stages the rows of {@code query} only once all of them have been received. Their absent columns
   * become null, so {@code table} must have no stored rows.
   */
  void stageAllOrNone(TableDefinition table, Query query) {
    RowPacker packer = new RowPacker(table);
    try (ExternalSorter spool = new ExternalSorter(scratchDirectory)) {
      retrieveRows(List.of(query), row -> spool.add(packer.packOverwrite(row, Instant.EPOCH)));
      Row row = new Row(table);
      spool.forEachSorted(packed -> stageRow(AvroBody.read(packed.getBody(), row)));
    }
  }

  void stageRow(Row row) {
    PulledRows.stageOrReject(loadWriter, row);
  }
}
