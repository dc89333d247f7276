package dev.longview.service.backup;

import dev.longview.common.Notice;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.storage.metadata.BackupRecord;
import dev.longview.storage.metadata.ErasureRequest;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Adds a history's erasures to its earlier backups, so that a restore applies them. */
public final class ErasureRecorder {
  private static final Logger LOG = LoggerFactory.getLogger(ErasureRecorder.class);
  private static final int MAX_NAMED_PATHS = 20;

  /**
   * The backups that were made before an erasure.
   *
   * @param updated those that now have every erasure
   * @param unreachable those that are missing or can't be written
   */
  public record Result(List<Path> updated, List<Path> unreachable) {}

  private final HistoryRuntime runtime;

  public ErasureRecorder(HistoryRuntime runtime) {
    this.runtime = runtime;
  }

  /**
   * Adds each erasure to every {@linkplain KnownBackups known backup} that lacks it. Call it after
   * an erasure has been completed.
   *
   * @param noticeListener receives the paths of the updated backups, and a warning that names the
   *     others
   */
  public Result recordInBackups(Consumer<Notice> noticeListener) {
    MetadataStore metadataStore = runtime.getKafkaRuntime().getMetadataStore();
    KnownBackups backups = KnownBackups.find(runtime, metadataStore);
    Result written = addErasures(backups, metadataStore);
    Set<Path> unreachable = new TreeSet<>(written.unreachable());
    for (BackupRecord record : backups.missing()) {
      Path path = Path.of(record.path());
      boolean removed = backups.wasRemoved(record);
      if (record.rotationDirectory() == null) {
        unreachable.add(path);
      } else if (!removed) {
        unreachable.add(path.resolve("..").normalize());
      }
      if (removed) {
        new BackupRecords(runtime).forget(record);
      }
    }
    if (!written.updated().isEmpty()) {
      noticeListener.accept(
          Notice.note(
              "The erasure is recorded in %s, so a restore applies it. The files there still hold the erased rows. Rotation deletes its backups within topics.delete_within; delete the others yourself."
                  .formatted(formatPaths(written.updated()))));
    }
    if (!unreachable.isEmpty()) {
      noticeListener.accept(
          Notice.warning(
              "The erasure could not be recorded in %s. Each is missing or can't be written, and restoring it would bring back the erased rows."
                  .formatted(formatPaths(unreachable)),
              "Mount its disk and run `longview backup`, or restore it only with --erasures-from and a newer backup."));
    }
    return new Result(written.updated(), List.copyOf(unreachable));
  }

  /**
   * Updates the backups that were unreachable during an erasure, or were being written. It reads
   * only the read model, because Kafka may be damaged.
   */
  void updateReachableBackups() {
    MetadataStore metadataStore = runtime.getReadModel().getMetadataStore();
    if (!metadataStore.getAll(MetadataTypes.ERASURE_REQUEST).isEmpty()) {
      addErasures(KnownBackups.find(runtime, metadataStore), metadataStore);
    }
  }

  private static Result addErasures(KnownBackups backups, MetadataStore metadataStore) {
    Collection<ErasureRequest> requests = metadataStore.getAll(MetadataTypes.ERASURE_REQUEST);
    // Each call on the read model's store would read all digests again.
    MetadataStore source = MetadataStore.memoize(metadataStore);
    Result result = new Result(new ArrayList<>(), new ArrayList<>());
    backups
        .reachable()
        .forEach((path, backup) -> {
          try {
            for (ErasureRequest request : requests) {
              backup.addRequest(request, source);
            }
            if (requests.stream().anyMatch(backup::predates)) {
              result.updated().add(path);
            }
          } catch (IOException e) {
            LOG.debug("Can't add the erasures to {}", path, e);
            result.unreachable().add(path);
          }
        });
    return result;
  }

  private static String formatPaths(Collection<Path> paths) {
    String named =
        paths.stream().limit(MAX_NAMED_PATHS).map(Path::toString).collect(Collectors.joining(", "));
    int unnamedCount = paths.size() - MAX_NAMED_PATHS;
    return (paths.size() == 1 ? "the backup " : "the backups ")
        + named
        + (unnamedCount > 0 ? " and " + unnamedCount + " more" : "");
  }
}
