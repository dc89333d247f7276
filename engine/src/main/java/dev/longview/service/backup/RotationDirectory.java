package dev.longview.service.backup;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.longview.common.Notice;
import dev.longview.common.json.Json;
import dev.longview.runtime.DataDirectory;
import dev.longview.runtime.config.BackupSettings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The directory that {@code backup.directory} names, exclusively locked while this is open. Backups
 * are ordered by the sequence number in their names, so that no clock affects rotation.
 */
final class RotationDirectory implements AutoCloseable {
  /** The lock file. Its absence from a directory that was used before indicates a missing mount. */
  static final String MARKER_FILE = ".longview-backups";

  private static final String INVENTORY_FILE = "rotation.json";
  private static final String PARTIAL_PREFIX = ".longview-partial-";
  private static final Pattern BACKUP_NAME =
      Pattern.compile("longview-\\p{XDigit}{8}-\\d{6,18}-\\d{8}T\\d{6}Z");
  private static final DateTimeFormatter TIMESTAMP_FORMAT =
      DateTimeFormatter.ofPattern("uuuuMMdd'T'HHmmss'Z'", Locale.ROOT).withZone(ZoneOffset.UTC);

  /** Excludes other threads of this process, since a file lock excludes only other processes. */
  private static final Lock PROCESS_LOCK = new ReentrantLock();

  /**
   * Proves that rotation made a backup, and that nobody has renamed it or changed its file list.
   */
  private record Inventory(String historyId, String name, Map<String, Long> fileSizes) {}

  private final Path root;

  private final FileChannel lockChannel;

  private RotationDirectory(Path root, FileChannel lockChannel) {
    this.root = root;

    this.lockChannel = lockChannel;
  }

  /** Locks the existing directory {@code root}, waiting for any backup that is being written. */
  @SuppressWarnings("LockNotBeforeTry") // close() unlocks.
  static RotationDirectory lock(Path root, Consumer<String> messageListener) throws IOException {
    String waitingMessage = "Waiting for another backup into " + root + " to finish.";
    if (!PROCESS_LOCK.tryLock()) {
      messageListener.accept(waitingMessage);
      PROCESS_LOCK.lock();
    }
    FileChannel channel = null;
    try {
      channel =
          FileChannel.open(
              root.resolve(MARKER_FILE), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
      if (channel.tryLock() == null) {
        messageListener.accept(waitingMessage);
        channel.lock();
      }
      return new RotationDirectory(root, channel);
    } catch (IOException | RuntimeException e) {
      try (FileChannel _ = channel) {
        throw e;
      } finally {
        PROCESS_LOCK.unlock();
      }
    }
  }

  /** Returns a new path for a backup that is being written or deleted. */
  Path createPartialPath() {
    return root.resolve(PARTIAL_PREFIX + UUID.randomUUID());
  }

  static boolean isPartial(Path entry) {
    return getName(entry).startsWith(PARTIAL_PREFIX);
  }

  /** Deletes what interrupted attempts left. The lock proves that none of them is still running. */
  void deletePartials() throws IOException {
    for (Path entry : listDirectories()) {
      if (isPartial(entry)) {
        DataDirectory.deleteTree(entry);
      }
    }
  }

  /** Atomically gives the complete backup at {@code partial} its final name, and returns that. */
  Path commitBackup(Path partial, String historyId, Instant createdAt) throws IOException {
    long sequence =
        listBackups(historyId).stream().mapToLong(RotationDirectory::getSequence).max().orElse(0);
    String name =
        String.format(
            Locale.ROOT,
            "%s%06d-%s",
            getNamePrefix(historyId),
            sequence + 1,
            TIMESTAMP_FORMAT.format(createdAt));
    Inventory inventory = new Inventory(historyId, name, readFileSizes(partial));
    BackupDirectory.syncPath(
        Files.writeString(partial.resolve(INVENTORY_FILE), Json.write(inventory)));
    BackupDirectory.syncPath(partial);
    Path backup = Files.move(partial, root.resolve(name), StandardCopyOption.ATOMIC_MOVE);
    BackupDirectory.syncPath(root);
    return backup;
  }

  /**
   * Deletes this history's unmodified backups that are beyond {@code backup.keep}, or that would
   * hold erased rows too long. The newest always remains.
   */
  void deleteOldBackups(
      String historyId,
      BackupSettings settings,
      ErasureDeadlines deadlines,
      Consumer<Notice> noticeListener)
      throws IOException {
    int keptCount = 0;
    for (Path backup : listBackups(historyId).reversed()) {
      if (!isUnmodified(backup, historyId)) {
        noticeListener.accept(
            Notice.warning(
                "Rotation skips %s, which has changed since it was written.".formatted(backup),
                "Rename or delete it."));
      } else if (keptCount == 0
          || (keptCount < settings.keepCount()
              && !deadlines.isExpiring(backup, settings.interval()))) {
        keptCount++;
      } else {
        if (keptCount < settings.keepCount()) {
          noticeListener.accept(
              Notice.note(
                  "Deleting %s, because it holds erased rows that must be deleted within topics.delete_within."
                      .formatted(backup)));
        }
        DataDirectory.deleteTree(
            Files.move(backup, createPartialPath(), StandardCopyOption.ATOMIC_MOVE));
      }
    }
  }

  /** Returns the directories that are named like this history's backups, oldest first. */
  private List<Path> listBackups(String historyId) throws IOException {
    return listDirectories().stream()
        .filter(entry -> BACKUP_NAME.matcher(getName(entry)).matches())
        .filter(entry -> getName(entry).startsWith(getNamePrefix(historyId)))
        .sorted(Comparator.comparingLong(RotationDirectory::getSequence))
        .toList();
  }

  private List<Path> listDirectories() throws IOException {
    try (Stream<Path> entries = Files.list(root)) {
      return entries.filter(entry -> Files.isDirectory(entry, NOFOLLOW_LINKS)).toList();
    }
  }

  private static boolean isUnmodified(Path backup, String historyId) {
    try {
      return new Inventory(historyId, getName(backup), readFileSizes(backup))
          .equals(Json.MAPPER.readValue(backup.resolve(INVENTORY_FILE).toFile(), Inventory.class));
    } catch (IOException | UncheckedIOException missingOrUnreadable) {
      return false;
    }
  }

  private static Map<String, Long> readFileSizes(Path backup) throws IOException {
    Map<String, Long> sizes = new TreeMap<>();
    try (Stream<Path> entries = Files.walk(backup)) {
      for (Path file : entries.filter(path -> !Files.isDirectory(path, NOFOLLOW_LINKS)).toList()) {
        sizes.put(backup.relativize(file).toString(), Files.size(file));
      }
    }
    sizes.remove(INVENTORY_FILE);
    sizes.keySet().removeIf(name -> Path.of(name).startsWith(BackupErasures.DIRECTORY));
    return sizes;
  }

  private static String getNamePrefix(String historyId) {
    return "longview-" + historyId.substring(0, 8) + "-";
  }

  private static long getSequence(Path backup) {
    return Long.parseLong(getName(backup).split("-", -1)[2]);
  }

  private static String getName(Path entry) {
    return entry.getFileName().toString();
  }

  @Override
  public void close() throws IOException {
    try {
      lockChannel.close();
    } finally {
      PROCESS_LOCK.unlock();
    }
  }
}
