package dev.longview.server.remote;

import dev.longview.common.retry.Polling;
import dev.longview.runtime.ServiceLock;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.Properties;

/**
 * The lock file and address file of a service in its data directory. The address is valid only
 * while the lock is held, and the operating system releases the lock however the process exits. A
 * file left by a crash therefore never sends a command or a token to another process that now uses
 * the port.
 */
public final class ServiceFile implements AutoCloseable {

  private static final String ADDRESS_FILE = "service.properties";
  private static final Duration POLL_INTERVAL = Duration.ofMillis(100);

  private final Path addressFile;
  private final ServiceLock lockChannel;

  /**
   * Acquires the service lock in {@code dataDirectory}, which this process must have locked for
   * writing. Commands then wait until the address is published.
   */
  public ServiceFile(Path dataDirectory) throws IOException {
    addressFile = dataDirectory.resolve(ADDRESS_FILE);
    deleteAddress();
    lockChannel = new ServiceLock(dataDirectory);
  }

  /**
   * Returns the address of the service that has locked {@code dataDirectory}, if any. Blocks while
   * a service is starting or stopping.
   */
  public static Optional<ServiceAddress> find(Path dataDirectory) {
    Path addressFile = dataDirectory.resolve(ADDRESS_FILE);
    while (ServiceLock.isHeld(dataDirectory)) {
      try (Reader reader = Files.newBufferedReader(addressFile)) {
        Properties properties = new Properties();
        properties.load(reader);
        return Optional.of(
            new ServiceAddress(
                URI.create(properties.getProperty("url", "")),
                properties.getProperty("token", ""),
                new ConfigFile(
                    properties.getProperty("config", ""),
                    properties.getProperty("config.sha256", ""))));
      } catch (NoSuchFileException e) {
        Polling.waitUntil(
            () -> Files.exists(addressFile) || !ServiceLock.isHeld(dataDirectory),
            ChronoUnit.FOREVER.getDuration(),
            POLL_INTERVAL);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return Optional.empty();
  }

  public void publishAddress(ServiceAddress service) throws IOException {
    Properties properties = new Properties();
    properties.setProperty("url", service.url().toString());
    properties.setProperty("token", service.ownerToken());
    properties.setProperty("config", service.config().path());
    properties.setProperty("config.sha256", service.config().digest());
    // A temporary file is readable only by its owner.
    Path temporaryFile = Files.createTempFile(addressFile.getParent(), ADDRESS_FILE, null);
    try (Writer writer = Files.newBufferedWriter(temporaryFile)) {
      properties.store(writer, null);
    }
    Files.move(temporaryFile, addressFile, StandardCopyOption.ATOMIC_MOVE);
  }

  /**
   * Deletes the address file. New commands then wait until the service has exited, and run in their
   * own process.
   */
  public void deleteAddress() throws IOException {
    Files.deleteIfExists(addressFile);
  }

  @Override
  public void close() throws IOException {
    try (lockChannel) {
      deleteAddress();
    }
  }
}
