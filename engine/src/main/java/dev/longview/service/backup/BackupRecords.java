package dev.longview.service.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.Notice;
import dev.longview.common.json.Json;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.storage.metadata.BackupRecord;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stores the records of the last manual backup and the last rotated one, and those of all manual
 * backups, to which erasures are added. They are files in the data directory, so that recording
 * needs no broker. On a cluster they are also copied to the metadata store for the other instances,
 * if Kafka accepts the write.
 */
public final class BackupRecords {
  private static final Logger LOG = LoggerFactory.getLogger(BackupRecords.class);
  private static final String MANUAL = "manual";
  private static final String ROTATED = "rotated";

  private final HistoryRuntime runtime;

  public BackupRecords(HistoryRuntime runtime) {
    this.runtime = runtime;
  }

  /**
   * Returns this history's latest records, from the data directory and from {@code metadataStore}.
   */
  public List<BackupRecord> readAll(MetadataStore metadataStore) {
    // Filter by history id, because a restore copies the metadata entries of the original history.
    String historyId = HistoryManifest.of(metadataStore).map(HistoryManifest::id).orElse("");
    return Stream.concat(
            readLocal().stream(),
            Stream.of(MANUAL, ROTATED)
                .flatMap(id -> metadataStore.get(MetadataTypes.BACKUP, id).stream()))
        .filter(record -> record.historyId().equals(historyId))
        .distinct()
        .toList();
  }

  /** Returns all records, including those of the history that this one was restored from. */
  List<BackupRecord> readKnown(MetadataStore metadataStore) {
    File[] files = getKnownDirectory().toFile().listFiles((_, name) -> name.endsWith(".json"));
    List<BackupRecord> records =
        readFiles(Stream.ofNullable(files).flatMap(Stream::of).map(File::toPath).toList());
    records.addAll(readLocal());
    records.addAll(metadataStore.getAll(MetadataTypes.BACKUP));
    return records.stream().distinct().toList();
  }

  /** Returns the latest records of the backups that were made through this data directory. */
  List<BackupRecord> readLocal() {
    return readFiles(List.of(getFile(MANUAL), getFile(ROTATED)));
  }

  private static List<BackupRecord> readFiles(List<Path> files) {
    List<BackupRecord> records = new ArrayList<>();
    for (Path file : files) {
      try {
        if (Files.exists(file)) {
          records.add(Json.MAPPER.readValue(file.toFile(), BackupRecord.class));
        }
      } catch (IOException e) {
        LOG.warn("Ignoring {}, which can't be read: {}", file, e.toString());
      }
    }
    return records;
  }

  /** Stores {@code record}. A failure is only a warning, since the backup is complete. */
  void write(BackupRecord record, Consumer<Notice> noticeListener) {
    String id = record.rotationDirectory() == null ? MANUAL : ROTATED;
    if (id.equals(MANUAL)) {
      for (BackupRecord previous : readFiles(List.of(getFile(MANUAL)))) {
        addKnown(previous, noticeListener);
      }
    }
    store(id, getFile(id), record, noticeListener);
  }

  /** Stores {@code record} so that only {@link #readKnown} returns it. */
  void addKnown(BackupRecord record, Consumer<Notice> noticeListener) {
    store(record.manifestSha256(), getKnownFile(record), record, noticeListener);
  }

  /** Reverses {@link #addKnown}. */
  void forget(BackupRecord record) {
    try {
      Files.deleteIfExists(getKnownFile(record));
    } catch (IOException e) {
      LOG.debug("Can't delete the record of {}", record.path(), e);
    }
    KafkaMetadataStore metadataStore = runtime.getKafkaRuntime().getMetadataStore();
    if (metadataStore.get(MetadataTypes.BACKUP, record.manifestSha256()).isPresent()) {
      metadataStore.remove(MetadataTypes.BACKUP, List.of(record.manifestSha256()));
    }
  }

  private void store(String id, Path file, BackupRecord record, Consumer<Notice> noticeListener) {
    try {
      Files.createDirectories(file.resolve("..").normalize());
      Path temporary =
          Files.createTempFile(runtime.getDataDirectory().getRoot(), "backup-", ".tmp");
      try {
        Files.writeString(
            temporary,
            Json.write(record),
            UTF_8,
            StandardOpenOption.WRITE,
            StandardOpenOption.SYNC);
        Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(temporary);
      }
    } catch (IOException e) {
      noticeListener.accept(
          Notice.warning(
              "The backup is complete, but %s can't be written (%s).".formatted(file, e),
              "Check its owner and its disk."));
    }
    if (!runtime.getSettings().kafka().isEmbedded()) {
      try {
        runtime
            .getKafkaRuntimeWithoutApplyingSettings()
            .getMetadataStore()
            .put(MetadataTypes.BACKUP, id, record);
      } catch (RuntimeException e) {
        noticeListener.accept(
            new Notice(
                Notice.Level.WARNING,
                "The backup is complete, but it can't be recorded in Kafka for other instances: "
                    + e.getMessage(),
                null));
      }
    }
  }

  private Path getKnownDirectory() {
    return runtime.getDataDirectory().getRoot().resolve("known-backups");
  }

  private Path getKnownFile(BackupRecord record) {
    return getKnownDirectory().resolve(record.manifestSha256() + ".json");
  }

  private Path getFile(String id) {
    return runtime.getDataDirectory().getRoot().resolve("backup-" + id + ".json");
  }
}
