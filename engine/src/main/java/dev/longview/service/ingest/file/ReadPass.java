package dev.longview.service.ingest.file;

import dev.longview.config.Settings;
import dev.longview.readmodel.ReadModel;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.RowSink;
import dev.longview.service.Progress;
import dev.longview.service.coverage.Gap;
import dev.longview.service.ingest.BusinessUnitTracker;
import dev.longview.service.ingest.LoadWriter;
import dev.longview.service.ingest.nearmatch.NearMatchGuard;
import dev.longview.source.file.FileReport;
import dev.longview.source.file.InputFile;
import dev.longview.source.file.RowFileReader;
import dev.longview.storage.metadata.WriteOperation;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One pass over the files of a load. Each of its requests has its own options. */
final class ReadPass {
  private final HistoryRuntime runtime;
  private final Progress progress;
  private final List<WriteOperation> earlierLoads;
  private final RowSink sink;
  private final NearMatchGuard guard;
  private final long totalBytes;
  private final FileInspectionReport report =
      new FileInspectionReport(
          new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), List.of());
  private final List<WriteOperation.Source> sources = new ArrayList<>();
  private final List<WriteOperation.Window> windows = new ArrayList<>();
  private long processedBytes;

  /**
   * Creates a pass that has read nothing.
   *
   * @param earlierLoads the loads whose files a request with the range {@code NEW} skips
   * @param totalBytes the size of all files, for {@code progress}
   */
  ReadPass(
      HistoryRuntime runtime,
      Progress progress,
      List<WriteOperation> earlierLoads,
      RowSink sink,
      long totalBytes) {
    this.runtime = runtime;
    this.progress = progress;
    this.earlierLoads = earlierLoads;
    this.sink = sink;
    this.totalBytes = totalBytes;
    guard = new NearMatchGuard(sink, NearMatchGuard.Route.FILES);
  }

  /** Reads the files of {@code request} with {@code reader}, which has its options. */
  void readRequest(FileRequest request, RowFileReader reader) {
    LoadedFiles loaded =
        new LoadedFiles(
            request.range() == FileRequest.Range.ALL ? List.of() : earlierLoads,
            runtime.getSettings(),
            request);
    sources.forEach(source -> loaded.markModified(source.tables()));
    RowSink target = request.allowNearMatches() ? sink : guard;
    BusinessUnitTracker unitTracker = new BusinessUnitTracker(target);
    FileRequest.Days days = request.days();
    int firstPartIndex = report.parts().size();
    for (InputFile file : request.files()) {
      List<FileReport.Part> parts =
          readFile(file, reader, loaded, days == null ? target : unitTracker);
      if (request.options().table() != null) {
        parts.forEach(part -> checkName(file, part, reader));
      }
    }
    if (days != null) {
      addWindows(days, report.parts().subList(firstPartIndex, report.parts().size()), unitTracker);
    }
  }

  /**
   * Runs {@link NearMatchGuard#check} on the rows of the requests that don't allow near matches.
   */
  void checkNearMatches(@Nullable ReadModel readModel) {
    guard.check(readModel);
  }

  FileInspectionReport getReport() {
    return report;
  }

  /** Records the files that were read, and the periods that their requests declare complete. */
  void recordIn(LoadWriter loadWriter) {
    sources.forEach(loadWriter::addSource);
    windows.forEach(loadWriter::declareCompleteWindow);
  }

  private List<FileReport.Part> readFile(
      InputFile file, RowFileReader reader, LoadedFiles loaded, RowSink target) {
    long startBytes = processedBytes;
    processedBytes += file.size();
    progress.update("Reading", startBytes, totalBytes);
    String fingerprint = loaded.computeFingerprint(file, reader.listTablesInFileName(file));
    if (loaded.isLoaded(fingerprint)) {
      report.alreadyLoaded().add(file.name());
      return List.of();
    }
    guard.beginFile(file.name());
    FileReport fileReport =
        reader.read(
            file,
            target,
            fraction ->
                progress.update(
                    "Reading", startBytes + (long) (fraction * file.size()), totalBytes));
    report.parts().addAll(fileReport.parts());
    report.ignored().addAll(fileReport.ignored());
    if (!fileReport.parts().isEmpty()) {
      sources.add(new WriteOperation.Source(file.name(), fingerprint, fileReport.listTableNames()));
      loaded.markModified(fileReport.listTableNames());
    }
    return fileReport.parts();
  }

  /** A part of an archive or a workbook has its own name. */
  private void checkName(InputFile file, FileReport.Part part, RowFileReader reader) {
    List<String> namedTables =
        reader.listTablesInFileName(file.withNameAndModifiedTime(part.file(), file.modified()));
    if (!namedTables.isEmpty() && !namedTables.contains(part.table())) {
      report
          .nameConflicts()
          .add(new FileInspectionReport.NameConflict(part.file(), part.table(), namedTables));
    }
  }

  /** A file can't contain future events, so a window ends no later than now. */
  private void addWindows(
      FileRequest.Days days, List<FileReport.Part> parts, BusinessUnitTracker unitTracker) {
    Settings settings = runtime.getSettings();
    Instant from = days.getStart(settings.zone());
    Instant end = days.getEnd(settings.zone());
    Instant now = runtime.getClock().instant();
    parts.stream()
        .filter(part -> part.rejectedCount() == 0 || part.rejectedCount() < part.rowCount())
        .map(FileReport.Part::table)
        .distinct()
        .filter(table -> settings.getTable(table).definition().eventTime() != null)
        .map(table ->
            new WriteOperation.Window(
                table, from, end.isAfter(now) ? now : end, unitTracker.listBusinessUnits(table)))
        .map(window ->
            settings.getTable(window.table()).definition().equals(BuiltInTables.NOT_SENT)
                ? clampNotSentWindow(window, parts, now)
                : window)
        .filter(window -> window.from().isBefore(window.to()))
        .forEach(windows::add);
  }

  /**
   * A Tracking Extract has the other events for two years, but not-sent events for only two months,
   * and a day late. Older rows show that the file was extracted earlier.
   */
  private static WriteOperation.Window clampNotSentWindow(
      WriteOperation.Window window, List<FileReport.Part> parts, Instant now) {
    Instant earliest =
        parts.stream()
            .filter(part -> part.table().equals(window.table()))
            .flatMap(part -> Stream.ofNullable(part.minEventTime()))
            .reduce(
                now.minus(Duration.ofDays(Gap.NOT_SENT_RETENTION_DAYS)),
                BinaryOperator.minBy(Comparator.naturalOrder()));
    return window.withPeriod(
        Collections.max(List.of(window.from(), earliest)),
        Collections.min(List.of(window.to(), now.minus(Duration.ofDays(1)))));
  }
}
