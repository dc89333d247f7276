package dev.longview.service.ingest.file;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.OptionProblem.Option;
import dev.longview.config.Settings;
import dev.longview.config.TableSettings;
import dev.longview.runtime.ConfiguredRetention;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.table.RowSink;
import dev.longview.service.Progress;
import dev.longview.service.ingest.LoadWriter;
import dev.longview.service.ingest.Loader;
import dev.longview.source.file.DateOrderMismatchException;
import dev.longview.source.file.InputFile;
import dev.longview.source.file.ReadOptions;
import dev.longview.source.file.RowFileReader;
import dev.longview.storage.metadata.WriteOperation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Loads files from any source. Every file is read before any row is stored. */
public final class FileLoader {

  private final HistoryRuntime runtime;
  private final Settings settings;
  private final Progress progress;

  public FileLoader(HistoryRuntime runtime, Progress progress) {
    this.runtime = runtime;
    this.progress = progress;
    settings = runtime.getSettings();
  }

  /**
   * Runs one load.
   *
   * @param command the command name that is recorded in the metadata store
   * @throws InvalidInputException if any file is invalid or ambiguous; nothing is loaded then
   */
  public FileLoadResult load(String command, FileRequest request) {
    return load(command, request, loadWriter -> {});
  }

  /**
   * Like {@link #load(String, FileRequest)}, and calls {@code afterReading} before anything is
   * stored.
   */
  public FileLoadResult load(
      String command, FileRequest request, Consumer<LoadWriter> afterReading) {
    return loadAll(command, List.of(request), afterReading);
  }

  /** Runs one load of all {@code requests}, in order. Each has its own options. */
  FileLoadResult loadAll(
      String command, List<FileRequest> requests, Consumer<LoadWriter> afterReading) {
    List<RowFileReader> readers =
        requests.stream()
            .map(request -> createReader(request, runtime.getDataDirectory().getScratchDirectory()))
            .toList();
    boolean firstLoad = hasNoHistory();
    AtomicReference<FileInspectionReport> inspectionReport = new AtomicReference<>();
    WriteOperation load =
        new Loader(runtime, progress)
            .run(
                command,
                loadWriter -> {
                  ReadPass pass =
                      readAndValidate(
                          requests, readers, firstLoad, loadWriter, loadWriter::discardStaged);
                  pass.recordIn(loadWriter);
                  afterReading.accept(loadWriter);
                  inspectionReport.set(pass.getReport());
                });
    return new FileLoadResult(load, Objects.requireNonNull(inspectionReport.get()));
  }

  /** Reads and validates the files as {@link #load} does, without writing anything. */
  FileInspectionReport dryRun(FileRequest request) {
    RowFileReader reader = createReader(request, getTemporaryDirectory());
    boolean firstLoad = hasNoHistory();
    DryRunSink sink =
        new DryRunSink(
            firstLoad
                ? settings.tables()
                : ConfiguredRetention.listAll(settings, runtime.getReadModel().getMetadataStore()),
            runtime.getClock().instant(),
            settings.zone());
    return readAndValidate(List.of(request), List.of(reader), firstLoad, sink, sink::clearCounts)
        .getReport()
        .withExpired(sink.listExpiredRows());
  }

  /**
   * Throws if {@code options} are invalid for any file, for example if they name an unknown table.
   */
  public void validateOptions(ReadOptions options) {
    createReader(FileRequest.of(List.of(), options), getTemporaryDirectory());
  }

  /**
   * Returns the directory for temporary copies that are made while the data directory isn't locked.
   */
  static Path getTemporaryDirectory() {
    return Path.of(System.getProperty("java.io.tmpdir"));
  }

  /** Determined without Kafka, so that a first load reads its files while the broker starts. */
  private boolean hasNoHistory() {
    return settings.kafka().isEmbedded()
        && !Files.exists(runtime.getDataDirectory().getKafkaDirectory());
  }

  private RowFileReader createReader(FileRequest request, Path scratchDirectory) {
    Optional.ofNullable(request.options().table()).ifPresent(settings::checkNotDerived);
    FileRequest.Days days = request.days();
    if (days != null) {
      Instant start = days.getStart(settings.zone());
      if (start.isAfter(runtime.getClock().instant())) {
        throw new InvalidInputException(
            "--from " + days.from() + " is in the future.",
            Option.FROM.createProblem("The declared period starts in the future."));
      }
      if (!start.isBefore(days.getEnd(settings.zone()))) {
        throw new InvalidInputException(
            "--to " + days.to() + " is before --from " + days.from() + ", or is the same time.",
            Option.TO.createProblem("The declared period must end after it starts."));
      }
    }
    return new RowFileReader(
        settings.listDefinitions(),
        settings.tables().stream()
            .filter(TableSettings::staticSchema)
            .map(table -> table.definition().name())
            .collect(Collectors.toSet()),
        settings.zone(),
        request.options(),
        scratchDirectory);
  }

  private ReadPass readAndValidate(
      List<FileRequest> requests,
      List<RowFileReader> readers,
      boolean firstLoad,
      RowSink sink,
      Runnable discard) {
    List<WriteOperation> earlierLoads =
        firstLoad || requests.stream().allMatch(request -> request.range() == FileRequest.Range.ALL)
            ? List.of()
            : LoadedFiles.listIntactLoads(runtime.getReadModel().getMetadataStore());
    long totalBytes =
        requests.stream()
            .flatMap(request -> request.files().stream())
            .mapToLong(InputFile::size)
            .sum();
    // Each reader can require one repetition.
    for (int remainingRetries = readers.size(); ; remainingRetries--) {
      ReadPass pass = new ReadPass(runtime, progress, earlierLoads, sink, totalBytes);
      try {
        for (int index = 0; index < requests.size(); index++) {
          pass.readRequest(requests.get(index), readers.get(index));
        }
      } catch (DateOrderMismatchException e) {
        if (remainingRetries == 0) {
          throw e;
        }
        discard.run();
        continue;
      }
      if (!requests.stream().allMatch(FileRequest::allowNearMatches)) {
        pass.checkNearMatches(firstLoad ? null : runtime.getReadModel());
      }
      return pass;
    }
  }
}
