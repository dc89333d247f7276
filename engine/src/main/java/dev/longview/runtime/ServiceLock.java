package dev.longview.runtime;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/**
 * The file lock that {@code longview run} holds on its data directory. The operating system
 * releases it however the process ends.
 */
public final class ServiceLock implements AutoCloseable {
  private static final String FILE_NAME = "service.lock";

  private final FileChannel channel;

  /** Acquires the lock. The caller must have locked {@code dataDirectory} for writing. */
  public ServiceLock(Path dataDirectory) throws IOException {
    channel =
        FileChannel.open(
            dataDirectory.resolve(FILE_NAME), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    channel.lock();
  }

  public static boolean isHeld(Path dataDirectory) {
    Path file = dataDirectory.resolve(FILE_NAME);
    if (!Files.exists(file)) {
      return false;
    }
    try (FileChannel channel = FileChannel.open(file)) {
      return channel.tryLock(0, Long.MAX_VALUE, true) == null;
    } catch (OverlappingFileLockException heldByThisProcess) {
      return true;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }
}
