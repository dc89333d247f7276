package dev.longview.service.backup;

import dev.longview.runtime.HistoryRuntime;
import dev.longview.storage.metadata.BackupRecord;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.MetadataStore;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The backups that a history knows: those that it has recorded, and all others in their parent
 * directories and in {@code backup.directory} that have its digest key.
 *
 * @param reachable by path
 * @param missing the records whose paths hold no readable backup of this history
 */
record KnownBackups(SortedMap<Path, BackupErasures> reachable, List<BackupRecord> missing) {
  private static final Logger LOG = LoggerFactory.getLogger(KnownBackups.class);

  static KnownBackups find(HistoryRuntime runtime, MetadataStore metadataStore) {
    String digestKey = HistoryManifest.of(metadataStore).orElseThrow().digestKey();
    List<BackupRecord> records = new BackupRecords(runtime).readKnown(metadataStore);
    Set<Path> parents = new HashSet<>();
    runtime
        .getRuntimeSettings()
        .service()
        .backup()
        .ifPresent(settings -> parents.add(settings.directory()));
    Set<Path> candidates = new HashSet<>();
    for (BackupRecord record : records) {
      candidates.add(Path.of(record.path()));
      parents.add(Path.of(record.path()).resolve("..").normalize());
    }
    for (Path parent : parents) {
      for (File entry : Objects.requireNonNullElse(parent.toFile().listFiles(), new File[0])) {
        if (!RotationDirectory.isPartial(entry.toPath())) {
          candidates.add(entry.toPath());
        }
      }
    }
    SortedMap<Path, BackupErasures> reachable = new TreeMap<>();
    candidates.stream()
        .map(KnownBackups::resolveLinks)
        .distinct()
        .forEach(path ->
            open(path)
                .filter(backup -> backup.getDigestKey().equals(digestKey))
                .ifPresent(backup -> reachable.put(path, backup)));
    return new KnownBackups(
        reachable,
        records.stream()
            .filter(record -> !reachable.containsKey(resolveLinks(Path.of(record.path()))))
            .toList());
  }

  /**
   * Whether the missing backup of {@code record} has been deleted or moved. Another backup in the
   * same directory proves that its disk is mounted.
   */
  boolean wasRemoved(BackupRecord record) {
    Path path = Path.of(record.path());
    Path parent = resolveLinks(path.resolve("..").normalize());
    return Files.notExists(path)
        && reachable.keySet().stream().anyMatch(other -> parent.equals(other.getParent()));
  }

  private static Optional<BackupErasures> open(Path path) {
    BackupDirectory backup = new BackupDirectory(path);
    try {
      return backup.isFinished() ? Optional.of(new BackupErasures(backup)) : Optional.empty();
    } catch (IOException | UncheckedIOException e) {
      LOG.debug("{} is not a readable backup", path, e);
      return Optional.empty();
    }
  }

  private static Path resolveLinks(Path path) {
    try {
      return path.toRealPath();
    } catch (IOException missingOrUnreadable) {
      return path.toAbsolutePath().normalize();
    }
  }
}
