package dev.longview.interop;

import java.net.URI;
import java.nio.file.Path;

/**
 * The servers that Longview connects to: local ones, or containers with {@code -Dstack=containers}.
 */
interface Stack extends AutoCloseable {
  static Stack start(Path directory) {
    return "containers".equals(System.getProperty("stack"))
        ? new ContainerStack()
        : new LocalStack(directory);
  }

  String getBootstrapServers();

  URI getRegistryUrl();

  /** Starts PostgreSQL on first use, so that only the tests that need it depend on it. */
  Postgres getPostgres();

  @Override
  void close();
}
