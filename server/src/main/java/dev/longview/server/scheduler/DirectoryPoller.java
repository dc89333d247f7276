package dev.longview.server.scheduler;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.config.Secrets;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.WriterLock;
import dev.longview.runtime.config.FileSource;
import dev.longview.service.Progress;
import dev.longview.service.ingest.LoadWriter;
import dev.longview.service.ingest.file.FileLoader;
import dev.longview.service.ingest.file.FileRequest;
import dev.longview.service.ingest.file.StoredFingerprints;
import dev.longview.source.file.InputDirectories;
import dev.longview.source.file.InputFile;
import dev.longview.source.file.UnreadableFileException;
import dev.longview.source.file.format.Content;
import dev.longview.storage.metadata.Counts;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataType;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.streams.policy.ErasureRedactor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Polls a directory and loads each file once it has stopped changing, oldest first. Each file is a
 * separate load, so that a rejected file blocks no other. Files are not moved. The metadata store
 * records each processed file's fingerprint (size, modification time and read options), and the
 * file is loaded again only if that changes.
 */
public final class DirectoryPoller implements ScheduledTask {
  private static final Logger LOG = LoggerFactory.getLogger(DirectoryPoller.class);

  /**
   * The delay before an unreadable file is retried. It is long because each attempt adds an entry
   * to {@code longview loads}.
   */
  private static final Duration RETRY_DELAY = Duration.ofMinutes(10);

  private record FileObservation(String fingerprint, long unchangedSinceNanos) {}

  private final HistoryRuntime runtime;
  private final Path root;
  private final FileSource source;
  private final String name;
  private final String metricLabel;
  private final MetadataType<String> processedFilesType;
  private Map<String, FileObservation> observations = new HashMap<>();

  /**
   * @param name identifies the same directory on every instance
   */
  public DirectoryPoller(HistoryRuntime runtime, String name, FileSource source) {
    this.runtime = runtime;
    this.source = source;
    this.name = "watch." + name.replaceAll("[^\\w.-]", "_");
    root = source.root().toAbsolutePath().normalize();
    boolean isConfigured =
        runtime.getRuntimeSettings().service().watchedSourceNames().contains(name);
    metricLabel =
        isConfigured
            ? this.name
            : "watch." + Secrets.computeSha256(root.toString()).substring(0, 12);
    processedFilesType = MetadataTypes.createWatchedFileType(this.name);
    if (!Files.isDirectory(root)) {
      throw new InvalidInputException(
          "There is no directory " + root + " to watch. Create it first.");
    }
    if (root.startsWith(runtime.getDataDirectory().getRoot())) {
      throw new InvalidInputException(
          "Watch a directory outside the data directory, not " + root + ".");
    }
    // Validate the settings at startup; otherwise every poll would fail.
    InputDirectories.createMatcher(source.pattern());
    new FileLoader(runtime, Progress.NONE).validateOptions(source.options());
  }

  @Override
  public String getName() {
    return name;
  }

  @Override
  public String getMetricLabel() {
    return metricLabel;
  }

  /**
   * Loads at most one file, so that a shutdown or a loss of leadership is detected between files.
   */
  @Override
  public boolean runOnce() {
    List<InputFile> stableFiles = listStableFiles();
    KafkaMetadataStore metadataStore = runtime.getKafkaRuntime().getMetadataStore();
    if (findFirstUnprocessed(stableFiles, metadataStore).isEmpty()) {
      return false;
    }
    metadataStore.refresh();
    findFirstUnprocessed(stableFiles, metadataStore)
        .ifPresent(file -> processFile(file, metadataStore));
    return true;
  }

  private List<InputFile> listStableFiles() {
    long nowNanos = System.nanoTime();
    long settleNanos = runtime.getRuntimeSettings().service().stabilityPeriod().toNanos();
    Map<String, FileObservation> currentObservations = new HashMap<>();
    List<InputFile> stableFiles = new ArrayList<>();
    for (InputFile file : InputDirectories.list(root, source.pattern(), null)) {
      if (file.size() == 0
          || Path.of(file.name()).startsWith(runtime.getDataDirectory().getRoot())) {
        continue;
      }
      String fingerprint = computeFingerprint(file);
      FileObservation previous = observations.get(file.name());
      FileObservation observation =
          previous != null && previous.fingerprint().equals(fingerprint)
              ? previous
              : new FileObservation(fingerprint, nowNanos);
      currentObservations.put(file.name(), observation);
      if (nowNanos - observation.unchangedSinceNanos() >= settleNanos) {
        stableFiles.add(file);
      }
    }
    observations = currentObservations;
    return stableFiles;
  }

  private Optional<InputFile> findFirstUnprocessed(
      List<InputFile> files, MetadataStore metadataStore) {
    Map<String, String> processedFingerprints = metadataStore.getAllById(processedFilesType);
    HistoryManifest manifest = HistoryManifest.of(metadataStore).orElseThrow();
    return files.stream()
        .filter(
            file -> !computeFingerprint(file).equals(processedFingerprints.get(getFileId(file))))
        .filter(file ->
            !computeFingerprint(file)
                .equals(
                    processedFingerprints.get(
                        ErasureRedactor.formatRedactedFileId(manifest, getFileId(file)))))
        .findFirst();
  }

  /** Reads {@code file} before acquiring the writer lock, since a network file system can stall. */
  private void processFile(InputFile file, KafkaMetadataStore metadataStore) {
    List<WriterLock.Hold> heldLocks = new ArrayList<>();
    try {
      loadFile(
          file,
          metadataStore,
          _ -> {
            // Acquiring the lock refreshes the metadata store, which shows whether another instance
            // has loaded the file.
            heldLocks.add(runtime.getKafkaRuntime().getWriterLock().acquire());
            if (findFirstUnprocessed(List.of(file), metadataStore).isEmpty()) {
              throw new InvalidInputException(
                  "Another instance has loaded " + getFileId(file) + " meanwhile.");
            }
          });
    } finally {
      heldLocks.forEach(WriterLock.Hold::close);
    }
  }

  private void loadFile(
      InputFile file, KafkaMetadataStore metadataStore, Consumer<LoadWriter> afterReading) {
    // File names are not logged, because an erasure can't remove one from the log.
    try {
      WriteOperation load =
          new FileLoader(runtime, Progress.NONE)
              .load(
                  WriteOperation.PICK_UP,
                  FileRequest.of(List.of(confineToRoot(file)), source.options()),
                  afterReading)
              .load();
      Counts rowCounts = load.sumCounts();
      LOG.info(
          "Loaded a file of {} as load {}: {} rows read, {} new, {} rejected.",
          name,
          load.id(),
          rowCounts.countRowsRead(),
          rowCounts.inserted(),
          rowCounts.rejected());
    } catch (UnreadableFileException e) {
      LOG.warn("Can't read a file of {}, and will try again. `longview loads` says why.", name);
      observations.put(
          file.name(),
          new FileObservation(computeFingerprint(file), System.nanoTime() + RETRY_DELAY.toNanos()));
      return;
    } catch (InvalidInputException e) {
      // The exception's message is not logged, since it may quote the file's content.
      LOG.warn(
          "Refused a file of {}, and will skip it until it changes. `longview loads` says why.",
          name);
    } catch (RuntimeException e) {
      // Restart the file's settle period, so that the other files are loaded first.
      observations.remove(file.name());
      throw e;
    }
    metadataStore.put(processedFilesType, getFileId(file), computeFingerprint(file));
  }

  /**
   * Wraps {@code file} with a check that it is inside {@code root}, so that a user with write
   * access to the directory can't load another file through a symbolic link.
   */
  private InputFile confineToRoot(InputFile file) {
    Content content =
        () -> {
          InputDirectories.checkInsideRoot(root, Path.of(file.name()));
          return file.content().open();
        };
    return new InputFile(file.name(), file.size(), file.modified(), content, file.path(), true);
  }

  private String getFileId(InputFile file) {
    return root.relativize(Path.of(file.name())).toString();
  }

  private String computeFingerprint(InputFile file) {
    return StoredFingerprints.ofWatchedFile(file, source.options());
  }
}
