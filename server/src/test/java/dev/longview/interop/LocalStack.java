package dev.longview.interop;

import dev.longview.embedded.broker.EmbeddedBroker;
import dev.longview.embedded.registry.RegistryEndpoint;
import dev.longview.schema.registry.LocalSchemaRegistry;
import java.net.URI;
import java.nio.file.Path;

/** Apache Kafka's broker and Longview's registry in the test's process, and a real PostgreSQL. */
final class LocalStack implements Stack {
  private final EmbeddedBroker broker;
  private final RegistryEndpoint registry = new RegistryEndpoint(new LocalSchemaRegistry(), 0);
  private LocalPostgres postgres;

  LocalStack(Path directory) {
    broker = EmbeddedBroker.start(directory.resolve("broker"));
  }

  @Override
  public String getBootstrapServers() {
    return broker.getBootstrapServers();
  }

  @Override
  public URI getRegistryUrl() {
    return registry.getUrl();
  }

  @Override
  public Postgres getPostgres() {
    if (postgres == null) {
      postgres = new LocalPostgres();
    }
    return postgres.getClient();
  }

  @Override
  public void close() {
    if (postgres != null) {
      postgres.close();
    }
    registry.close();
    broker.close();
  }
}
