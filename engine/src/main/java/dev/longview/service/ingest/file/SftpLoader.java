package dev.longview.service.ingest.file;

import dev.longview.common.Notice;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.config.SftpSection;
import dev.longview.service.Progress;
import dev.longview.service.ingest.Loader;
import dev.longview.source.file.InputFile;
import dev.longview.source.sftp.Downloads;
import dev.longview.source.sftp.Downloads.Download;
import dev.longview.source.sftp.RemoteFile;
import dev.longview.source.sftp.SftpSource;
import dev.longview.storage.metadata.DataLoss;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.TableSeed;
import dev.longview.storage.metadata.WriteOperation;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Loads the files of {@code sources.sftp}, downloading only those that are new. The service uses
 * one instance for its lifetime, so that a rejected password or file is not retried.
 */
public final class SftpLoader {

  private final HistoryRuntime runtime;
  private final SftpSection source;
  private final Progress progress;
  private final Consumer<Notice> notices;
  private final SftpSource server;
  private final Set<RemoteFile> rejectedFiles = new HashSet<>();

  /**
   * Creates a loader that reports warnings, and the files that it does not load, to {@code
   * notices}.
   */
  public SftpLoader(
      HistoryRuntime runtime, SftpSection source, Progress progress, Consumer<Notice> notices) {
    this.runtime = runtime;
    this.source = source;
    this.progress = progress;
    this.notices = notices;
    server = new SftpSource(source.getServerSettings());
  }

  /**
   * Loads all new files in one write operation, or none of them if any is rejected.
   *
   * @param template a request without files; the files come from the server
   * @param nameFilter applied in addition to the source's file pattern
   */
  FileLoadResult load(FileRequest template, Predicate<Path> nameFilter) {
    runtime.startWriting();
    List<String> skippedPaths = new ArrayList<>();
    try (Downloads downloads =
        downloadNewFiles(
            template, nameFilter, runtime.getDataDirectory().getScratchDirectory(), skippedPaths)) {
      FileLoadResult result = load(WriteOperation.LOAD, template, requireUsableFiles(downloads));
      result.inspectionReport().alreadyLoaded().addAll(skippedPaths);
      return result;
    }
  }

  /** Downloads, reads and validates the files as {@link #load} does, but writes nothing. */
  FileInspectionReport dryRun(FileRequest template, Predicate<Path> nameFilter) {
    List<String> skippedPaths = new ArrayList<>();
    try (Downloads downloads =
        downloadNewFiles(template, nameFilter, FileLoader.getTemporaryDirectory(), skippedPaths)) {
      FileInspectionReport report =
          new FileLoader(runtime, progress)
              .dryRun(createRequest(template, requireUsableFiles(downloads)));
      report.alreadyLoaded().addAll(skippedPaths);
      return report;
    }
  }

  /**
   * Runs the service's scheduled poll. It records no load if no file is new, and an invalid file
   * does not block the others.
   */
  public void pollServer() {
    FileRequest template = FileRequest.of(List.of(), source.options());
    // An invalid table or column mapping fails the poll with that error, instead of rejecting each
    // file.
    new FileLoader(runtime, progress).validateOptions(source.options());
    // Files that were undone or truncated must not be reloaded automatically.
    Predicate<RemoteFile> isLoaded = createLoadedAfterFilter(0, template);
    try (Downloads downloads =
        server.fetch(
            runtime.getDataDirectory().getScratchDirectory(),
            file -> !isLoaded.test(file) && !rejectedFiles.contains(file))) {
      downloads.getUnusableFiles().forEach(this::recordRejection);
      if (!downloads.getFiles().isEmpty()) {
        loadValidFiles(template, downloads.getFiles());
      }
    }
  }

  private void loadValidFiles(FileRequest template, List<Download> files) {
    try {
      load(WriteOperation.PICK_UP, template, files);
    } catch (InvalidInputException e) {
      if (files.size() == 1) {
        markRejected(files.getFirst().remote());
      } else {
        files.forEach(file -> loadValidFiles(template, List.of(file)));
      }
    }
  }

  /** Records {@code file} as a refused load, as the loader does for the files that it rejects. */
  private void recordRejection(Downloads.UnusableFile file) {
    try {
      new Loader(runtime, progress)
          .run(
              WriteOperation.PICK_UP,
              loadWriter -> {
                throw new InvalidInputException(file.problem());
              });
    } catch (InvalidInputException e) {
      markRejected(file.remote());
    }
  }

  /**
   * Skips {@code file} until it changes. The reason is not logged, because it may quote the file's
   * content.
   */
  private void markRejected(RemoteFile file) {
    rejectedFiles.add(file);
    notices.accept(
        InspectionNotices.createNote(
            "Refused %s, and will skip it until it changes. `longview loads` says why."
                .formatted(file.path())));
  }

  private Downloads downloadNewFiles(
      FileRequest template,
      Predicate<Path> nameFilter,
      Path scratchDirectory,
      List<String> skippedPaths) {
    Predicate<RemoteFile> isLoaded = createLoadedAfterFilter(findLastCorrectionLoadId(), template);
    progress.update("Downloading from " + source.getServerSettings().server().host(), 0, 0);
    return server.fetch(
        scratchDirectory,
        file -> {
          if (!nameFilter.test(Path.of(file.getName()))) {
            return false;
          }
          if (isLoaded.test(file)) {
            skippedPaths.add(file.path());
            return false;
          }
          return true;
        });
  }

  private List<Download> requireUsableFiles(Downloads downloads) {
    if (!downloads.getUnusableFiles().isEmpty()) {
      throw new InvalidInputException(downloads.getUnusableFiles().getFirst().problem());
    }
    for (RemoteFile file : downloads.getUnfinishedFiles()) {
      notices.accept(
          InspectionNotices.createNote(
              "Left " + file.path() + " for next time: it is still being written."));
    }
    return downloads.getFiles();
  }

  private FileLoadResult load(String command, FileRequest template, List<Download> files) {
    FileLoadResult result =
        new FileLoader(runtime, progress).load(command, createRequest(template, files));
    Map<String, Long> loadIdsByFingerprint = new HashMap<>();
    files.forEach(file ->
        loadIdsByFingerprint.put(computeFingerprint(file.remote(), template), result.load().id()));
    runtime
        .getKafkaRuntime()
        .getMetadataStore()
        .putAll(MetadataTypes.SFTP_FILE, loadIdsByFingerprint);
    return result;
  }

  private FileRequest createRequest(FileRequest template, List<Download> downloads) {
    List<InputFile> files = downloads.stream().map(this::toInputFile).toList();
    return new FileRequest(
        files, template.options(), template.range(), template.days(), template.allowNearMatches());
  }

  private InputFile toInputFile(Download file) {
    String name =
        source.getServerSettings().server().formatAddress()
            + source.getServerSettings().path().getDirectory().replaceFirst("^/?", "/")
            + file.localPath().getFileName();
    return InputFile.of(file.localPath())
        .withNameAndModifiedTime(name, file.remote().modified())
        .asDiscovered();
  }

  /**
   * Returns the load id of the latest undo, truncate, data loss or upgrade. A file that was loaded
   * before it is downloaded again, because only its content shows whether it is still loaded.
   */
  private long findLastCorrectionLoadId() {
    MetadataStore metadataStore = runtime.getReadModel().getMetadataStore();
    return Stream.concat(
            WriteOperation.listAll(metadataStore).stream()
                .filter(load ->
                    load.command().equals(WriteOperation.UNDO)
                        || load.command().equals(WriteOperation.TRUNCATE))
                .map(WriteOperation::id),
            metadataStore.getAll(MetadataTypes.DATA_LOSS).stream().map(DataLoss::lastLoadId))
        .reduce(TableSeed.find(metadataStore).map(TableSeed::lastLoadId).orElse(0L), Math::max);
  }

  private Predicate<RemoteFile> createLoadedAfterFilter(long loadId, FileRequest template) {
    Map<String, Long> loadIdsByFingerprint =
        template.range() == FileRequest.Range.ALL
            ? Map.of()
            : runtime.getReadModel().getMetadataStore().getAllById(MetadataTypes.SFTP_FILE);
    return file ->
        loadIdsByFingerprint.getOrDefault(computeFingerprint(file, template), 0L) > loadId;
  }

  /**
   * Identifies the content of {@code file} without downloading it, together with the options that
   * it is read with.
   */
  private String computeFingerprint(RemoteFile file, FileRequest template) {
    return StoredFingerprints.ofRemoteFile(
        source.getServerSettings().server().formatAddress(), file, template);
  }
}
