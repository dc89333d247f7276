package dev.longview.runtime;

import dev.longview.embedded.broker.EmbeddedBroker;
import dev.longview.embedded.registry.RegistryEndpoint;
import dev.longview.schema.registry.LocalSchemaRegistry;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A broker and a registry that histories use in cluster mode. As a static {@code RegisterExtension}
 * field, it runs for the duration of a test class.
 */
final class TestCluster implements BeforeAllCallback, AfterAllCallback {
  private final Closer resources = new Closer();
  private RegistryEndpoint registry;
  private EmbeddedBroker broker;

  @Override
  public void beforeAll(ExtensionContext context) throws IOException {
    Path directory = Files.createTempDirectory("longview-cluster");
    resources.<AutoCloseable>add(() -> Utils.delete(directory.toFile()));
    broker = resources.add(EmbeddedBroker.start(directory));
    registry = resources.add(new RegistryEndpoint(new LocalSchemaRegistry(), 0));
  }

  /** Opens a history with two partitions and a last-write-wins table {@code people}. */
  TestHistory openHistory(Path directory, String prefix) {
    return new TestHistory(
        directory,
        """
        kafka: {bootstrap.servers: "%s"}
        registry: {url: "%s"}
        topics: {prefix: %s, partitions: 2}
        tables:
          people: {columns: {id: string, city: string}, identity: [id]}
        """
            .formatted(broker.getBootstrapServers(), registry.getUrl(), prefix));
  }

  @Override
  public void afterAll(ExtensionContext context) {
    resources.close();
  }
}
