package dev.longview.runtime;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import dev.longview.common.retry.Polling;
import dev.longview.embedded.Ports;
import dev.longview.storage.metadata.ChangelogIdentity;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * The directory that {@code --data} names. Only its owner can access it, and only one process at a
 * time writes to it.
 */
public final class DataDirectory implements AutoCloseable {
  private static final Duration LOCK_TIMEOUT = Duration.ofMinutes(10);
  private static final Duration LOCK_RETRY_INTERVAL = Duration.ofMillis(100);
  private static final String LOCK_FILE = "lock";
  private static final String LOCK_OWNER_FILE = "lock-owner";

  /** The free disk space that the broker needs to start and stop cleanly. */
  private static final long MIN_FREE_BYTES = 32L << 20;

  private final Path root;
  private final Consumer<String> messageSink;
  private @Nullable FileChannel lockChannel;
  private boolean holdsWriteLock;

  DataDirectory(Path root, Consumer<String> messageSink) {
    this.root = root.toAbsolutePath().normalize();
    this.messageSink = messageSink;
  }

  public Path getRoot() {
    return root;
  }

  /**
   * Returns the embedded broker's log directory: in embedded mode, the only copy of the history.
   */
  public Path getKafkaDirectory() {
    return root.resolve("kafka");
  }

  public Path getStateDirectory() {
    return root.resolve("state");
  }

  /**
   * Returns the RocksDB directory for a changelog. If it doesn't exist, deletes the state of other
   * changelogs, whose offsets are invalid in this one.
   */
  Path prepareStateDirectory(ChangelogIdentity changelogIdentity) {
    Path directory = getStateDirectory().resolve(changelogIdentity.changelogId());
    if (!Files.isDirectory(directory)) {
      deleteState();
    }
    return directory;
  }

  public void deleteState() {
    try {
      deleteTree(getStateDirectory());
    } catch (IOException e) {
      throw wrapIoException(e);
    }
  }

  /**
   * Whether the free space is below {@code MIN_FREE_BYTES}, and so the likely cause of any failure.
   */
  public boolean isNearlyFull() {
    return Files.isDirectory(root) && root.toFile().getUsableSpace() < MIN_FREE_BYTES;
  }

  public String formatDiskFullMessage() {
    return "The disk of %s is full. Free at least %d MB there, then run the command again."
        .formatted(root, MIN_FREE_BYTES >> 20);
  }

  public Path getReadModelDirectory() {
    return root.resolve("read-model");
  }

  /**
   * Returns the directory of the copies that a repair replaced, and kept because it couldn't
   * restore everything.
   */
  public Path getReplacedCopiesDirectory() {
    return root.resolve("replaced");
  }

  /**
   * Returns the directory for a command's temporary files. It is emptied whenever a writer starts.
   */
  public Path getScratchDirectory() {
    return root.resolve("scratch");
  }

  /** Whether the last writer shut down cleanly, with the read model caught up with Kafka. */
  public boolean wasCleanShutdown() {
    return Files.exists(root.resolve("settled"));
  }

  public void setCleanShutdown(boolean cleanShutdown) {
    setMarkerFile("settled", cleanShutdown);
  }

  /** Durably creates or deletes the empty marker file {@code name}. */
  public void setMarkerFile(String name, boolean present) {
    try {
      if (present) {
        Files.writeString(root.resolve(name), "");
      } else {
        Files.deleteIfExists(root.resolve(name));
      }
      try (FileChannel directoryChannel = FileChannel.open(root)) {
        directoryChannel.force(true);
      }
    } catch (IOException e) {
      throw wrapIoException(e);
    }
  }

  public Optional<Instant> findLastMaintenanceTime() {
    long millis = root.resolve("swept").toFile().lastModified();
    return millis == 0 ? Optional.empty() : Optional.of(Instant.ofEpochMilli(millis));
  }

  public void recordMaintenanceTime(Instant time) {
    try {
      Files.setLastModifiedTime(Files.writeString(root.resolve("swept"), ""), FileTime.from(time));
    } catch (IOException e) {
      throw wrapIoException(e);
    }
  }

  /**
   * Returns the current or last port of an embedded {@code service}: {@code kafka} or {@code
   * registry}.
   */
  public Optional<Integer> findLastPort(String service) {
    Path file = getPortFile(service);
    try {
      String portText = Files.exists(file) ? Files.readString(file).strip() : "";
      return portText.matches("\\d{4,5}")
          ? Optional.of(Integer.valueOf(portText))
          : Optional.empty();
    } catch (IOException e) {
      throw wrapIoException(e);
    }
  }

  /**
   * Selects and stores a port for {@code service}. Reuses the last port if it is free, so that
   * client configurations stay valid.
   */
  int allocatePort(String service) {
    int port = findLastPort(service).map(Ports::findFreePreferring).orElseGet(Ports::findFree);
    try {
      Files.writeString(getPortFile(service), port + "\n");
      return port;
    } catch (IOException e) {
      throw wrapIoException(e);
    }
  }

  private Path getPortFile(String service) {
    return root.resolve(service + ".port");
  }

  /**
   * Initializes the data directory without locking it, for a command that only stores a file here.
   */
  public void createIfMissing() {
    try {
      prepareRoot();
      root.resolve(LOCK_FILE).toFile().createNewFile();
    } catch (IOException e) {
      throw wrapIoException(e);
    }
  }

  void lockForReading() {
    acquireLock(true);
  }

  void lockForWriting() {
    acquireLock(false);
    try {
      deleteTree(getScratchDirectory());
      Files.createDirectory(getScratchDirectory());
    } catch (IOException e) {
      throw wrapIoException(e);
    }
    if (isNearlyFull()) {
      throw new LongviewException(formatDiskFullMessage());
    }
  }

  public static void deleteTree(Path directory) throws IOException {
    Utils.delete(directory.toFile());
  }

  private void acquireLock(boolean shared) {
    close();
    try {
      prepareRoot();

      FileChannel channel =
          FileChannel.open(
              root.resolve(LOCK_FILE),
              StandardOpenOption.CREATE,
              StandardOpenOption.READ,
              StandardOpenOption.WRITE);
      lockChannel = channel;
      if (!tryLock(channel, shared)) {
        waitForLock(channel, shared);
      }
      if (!shared) {
        holdsWriteLock = true;
        recordLockOwner();
      }
    } catch (IOException e) {
      throw wrapIoException(e);
    }
  }

  private void waitForLock(FileChannel channel, boolean shared) throws IOException {
    messageSink.accept(formatLockWaitMessage());
    Polling.Condition<IOException> lockAcquired =
        () -> {
          if (ServiceLock.isHeld(root)) {
            throw new LongviewException(
                "`longview run` holds %s. Run the command again, or stop the service."
                    .formatted(root));
          }
          return tryLock(channel, shared);
        };
    if (!Polling.waitUntil(lockAcquired, LOCK_TIMEOUT, LOCK_RETRY_INTERVAL)) {
      throw new LongviewException("Another Longview process is still using " + root + ".");
    }
  }

  /** Skips the write on a full disk, which {@link #lockForWriting} then reports. */
  private void recordLockOwner() throws IOException {
    if (!isNearlyFull()) {
      Files.writeString(
          root.resolve(LOCK_OWNER_FILE),
          LockOwner.create(OperationContext.getCurrent().name()).describe(""));
    }
  }

  private String formatLockWaitMessage() throws IOException {
    try {
      return "Waiting for %s: %s".formatted(root, Files.readString(root.resolve(LOCK_OWNER_FILE)));
    } catch (NoSuchFileException _) {
      return "Waiting for %s: another Longview process is reading it.".formatted(root);
    }
  }

  private static boolean tryLock(FileChannel channel, boolean shared) throws IOException {
    try {
      return channel.tryLock(0, Long.MAX_VALUE, shared) != null;
    } catch (OverlappingFileLockException e) {
      return false;
    }
  }

  private void prepareRoot() throws IOException {
    if (Files.isRegularFile(root)) {
      throw new InvalidInputException(root + " is a file. --data must name a directory.");
    }
    Files.createDirectories(root);
    if (!Files.exists(root.resolve(LOCK_FILE))
        && !Files.exists(getKafkaDirectory().resolve("meta.properties"))) {
      // Longview deletes files and restricts permissions here, so reject a directory with unrelated
      // files.
      try (Stream<Path> entries = Files.list(root)) {
        if (entries.anyMatch(
            entry -> !entry.endsWith(LOCK_FILE) && !entry.endsWith("lost+found"))) {
          throw new InvalidInputException(
              root
                  + " holds other files. Give --data a new or empty directory, or one of Longview's.");
        }
      }
    }
    Files.setPosixFilePermissions(root, PosixFilePermissions.fromString("rwx------"));
  }

  private LongviewException wrapIoException(IOException e) {
    return new LongviewException(
        "Can't use the data directory %s (%s). Check its owner and its disk.".formatted(root, e),
        e);
  }

  @Override
  public void close() {
    try {
      if (holdsWriteLock) {
        holdsWriteLock = false;
        Files.deleteIfExists(root.resolve(LOCK_OWNER_FILE));
      }
      if (lockChannel != null) {
        lockChannel.close();
        lockChannel = null;
      }
    } catch (IOException e) {
      throw wrapIoException(e);
    }
  }
}
