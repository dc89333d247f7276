package dev.longview.service.ingest.file;

import dev.longview.common.Notice;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.runtime.HistoryPresence.Requirement;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.config.SftpSection;
import dev.longview.service.OperationResult;
import dev.longview.service.Operations;
import dev.longview.service.Progress;
import dev.longview.service.ResultBuilder;
import dev.longview.service.derived.Reevaluation;
import dev.longview.service.ingest.RejectedRows;
import dev.longview.service.output.Output;
import dev.longview.source.file.InputDirectories;
import dev.longview.source.file.RefusedFileException;
import dev.longview.storage.metadata.WriteOperation;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Loads files, and lists the loads and their rejected rows. */
public final class FileLoadService {
  private final HistoryRuntime runtime;

  public FileLoadService(HistoryRuntime runtime) {
    this.runtime = runtime;
  }

  /**
   * Loads the selected files as one version, and creates the history if there is none. Every file
   * is read before any row is stored. The status is {@code ROWS_REJECTED} if some rows were
   * invalid; the others are stored.
   *
   * @throws InvalidInputException if the request or any file is invalid or ambiguous, or if an
   *     unconfirmed snapshot would delete unusually many rows; no row is stored or deleted then
   */
  public OperationResult<FileLoadResult> load(LoadRequest original, Progress progress) {
    return runOnFiles(result -> {
      LoadRequest request = new DataExtensionLoader(runtime).applyDefaults(original);
      validateRequest(request);
      FileLoadResult loaded =
          findSftpSection(request)
              .map(sftp ->
                  new SftpLoader(runtime, sftp, progress, result::addNotice)
                      .load(toSftpTemplate(request, sftp), createFilter(request)))
              .orElseGet(() -> loadLocalFiles(request, progress));
      return finishLoad(loaded, result, progress);
    });
  }

  /**
   * Loads the files of all {@code requests} as one load and one version. Each request has its own
   * options and declared days. Otherwise it behaves as {@link #load} does.
   *
   * @throws InvalidInputException also if there is no request, or one is a snapshot or reads SFTP
   */
  public OperationResult<FileLoadResult> loadAll(List<LoadRequest> requests, Progress progress) {
    return runOnFiles(result -> {
      requests.forEach(this::validateRequest);
      if (requests.isEmpty()
          || requests.stream()
              .anyMatch(request -> request.snapshot() || findSftpSection(request).isPresent())) {
        throw new InvalidInputException(
            "A combined load needs at least one file, and takes neither a snapshot nor an SFTP source.");
      }
      try (InputResolver inputs = new InputResolver(runtime, progress)) {
        List<FileRequest> fileRequests = requests.stream().map(inputs::resolve).toList();
        return finishLoad(
            new FileLoader(runtime, progress).loadAll(WriteOperation.LOAD, fileRequests, _ -> {}),
            result,
            progress);
      }
    });
  }

  private FileLoadResult finishLoad(
      FileLoadResult loaded, ResultBuilder result, Progress progress) {
    InspectionNotices.addWarnings(loaded.inspectionReport(), result);
    InspectionNotices.addPartNotices(loaded.inspectionReport(), result);
    InspectionNotices.addSkippedFileNotices(loaded.inspectionReport(), result);
    RejectedRows.report(loaded.load(), result);
    new Reevaluation(runtime, progress).applyRetention(false);
    return loaded;
  }

  /**
   * Reads and validates the files as {@link #load} does, and writes nothing. It does not count the
   * deletes of a snapshot.
   *
   * @throws InvalidInputException if the request or any file is invalid or ambiguous
   */
  public OperationResult<FileInspectionReport> dryRun(LoadRequest original, Progress progress) {
    return runOnFiles(result -> {
      LoadRequest request = new DataExtensionLoader(runtime).applyDefaults(original);
      validateRequest(request);
      FileInspectionReport report =
          findSftpSection(request)
              .map(sftp ->
                  new SftpLoader(runtime, sftp, progress, result::addNotice)
                      .dryRun(toSftpTemplate(request, sftp), createFilter(request)))
              .orElseGet(() -> inspectLocalFiles(request, progress));
      InspectionNotices.addWarnings(report, result);
      InspectionNotices.addSkippedFileNotices(report, result);
      result.addNotice(Notice.note("This was a dry run: nothing was loaded."));
      return report;
    });
  }

  /**
   * Creates a request for an entry of {@code sources.data_extensions}, and refuses any other name.
   */
  public LoadRequest createDataExtensionRequest(String sourceName) {
    return new DataExtensionLoader(runtime).createRequest(sourceName);
  }

  /** Lists every write operation, oldest first, including those that failed or were refused. */
  public OperationResult<List<WriteOperation>> listLoads() {
    return Operations.run(
        runtime,
        Requirement.CREATED,
        _ -> WriteOperation.listAll(runtime.getReadModel().getMetadataStore()));
  }

  /**
   * Writes the rejected rows in a form that can be corrected and loaded, and returns their count.
   *
   * @param loadId null for every load, and for live events
   * @param table null for every table
   * @throws InvalidInputException if {@code table} is unknown
   */
  public OperationResult<Long> writeRejects(
      @Nullable Long loadId, @Nullable String table, Output output) {
    return writeRejects(loadId, table, false, output);
  }

  /**
   * Like {@link #writeRejects(Long, String, Output)}.
   *
   * @param includeFixes whether to add the column {@code _fixed_by}: the later load that stored a
   *     row with the same valid values, or null
   */
  public OperationResult<Long> writeRejects(
      @Nullable Long loadId, @Nullable String table, boolean includeFixes, Output output) {
    return Operations.run(
        runtime,
        Requirement.CREATED,
        _ -> {
          String tableName =
              table == null ? null : runtime.getSettings().getTable(table).definition().name();
          return runtime
              .getReadModel()
              .read(snapshot ->
                  output.write(
                      snapshot, RejectsQuery.buildSql(snapshot, loadId, tableName, includeFixes)));
        });
  }

  /** Adds a refusal's quotation to its message, after the message has been stored without it. */
  private <T> OperationResult<T> runOnFiles(Function<ResultBuilder, T> operation) {
    try {
      return Operations.run(runtime, Requirement.NONE, operation);
    } catch (RefusedFileException e) {
      throw new InvalidInputException(e.formatFullMessage(), e);
    }
  }

  private FileLoadResult loadLocalFiles(LoadRequest request, Progress progress) {
    FileLoader loader = new FileLoader(runtime, progress);
    try (InputResolver inputs = new InputResolver(runtime, progress)) {
      FileRequest files = inputs.resolve(request);
      return request.snapshot()
          ? new FullSnapshot(runtime, loader, request.confirmed()).load(files)
          : loader.load(WriteOperation.LOAD, files);
    }
  }

  private FileInspectionReport inspectLocalFiles(LoadRequest request, Progress progress) {
    FileLoader loader = new FileLoader(runtime, progress);
    try (InputResolver inputs = new InputResolver(runtime, progress)) {
      FileRequest files = inputs.resolve(request);
      return request.snapshot()
          ? new FullSnapshot(runtime, loader, request.confirmed()).dryRun(files)
          : loader.dryRun(files);
    }
  }

  private void validateRequest(LoadRequest request) {
    if (request.confirmed() && !request.snapshot()) {
      throw new InvalidInputException(
          "--confirm only confirms the deletes of --snapshot. Add --snapshot, or leave it out.");
    }
    if (findSftpSection(request).isPresent()) {
      if (!request.files().inputs().isEmpty()) {
        throw new InvalidInputException(
            "--source sftp takes no PATH. Choose files with --pattern.");
      }
      if (request.snapshot()) {
        throw new InvalidInputException("--snapshot takes local files. Download them first.");
      }
    }
  }

  private Optional<SftpSection> findSftpSection(LoadRequest request) {
    return SftpSection.NAME.equals(request.files().sourceName())
        ? runtime.getRuntimeSettings().sftp()
        : Optional.empty();
  }

  private static FileRequest toSftpTemplate(LoadRequest request, SftpSection sftp) {
    return request.toFileRequest(List.of(), sftp.options());
  }

  private static Predicate<Path> createFilter(LoadRequest request) {
    return InputDirectories.createMatcher(request.files().pattern());
  }
}
