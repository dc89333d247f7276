package dev.longview.service.sink;

import dev.longview.connect.Connector;
import dev.longview.connect.Database;
import dev.longview.connect.PostgresSink;
import dev.longview.schema.registry.RegistrySettings;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.kafka.Topics;
import java.util.Map;
import java.util.Objects;

/** Creates the sink connectors from one history to one database. */
final class ConnectorFactory {
  private final Topics topics;
  private final PostgresSink sink;
  private final String label;

  ConnectorFactory(Topics topics, RegistrySettings registry, SinkTarget target) {
    this.topics = topics;
    Database database =
        new Database(
            Objects.requireNonNullElse(target.url(), SinkTarget.PLACEHOLDER_URL),
            target.user(),
            target.schema());
    label = Objects.requireNonNullElse(target.label(), database.computeFingerprint());
    sink = new PostgresSink(database, registry);
  }

  Connector createConnector(TableDefinition table) {
    String name = topics.getSinkPrefix() + table.name() + "." + label;
    return sink.createConnector(name, topics.getHistoryTopic(table.name()), table);
  }

  /**
   * Returns the variables, with their values, that the Connect worker needs for the schema
   * registry.
   */
  Map<String, String> getRegistrySecrets() {
    return sink.getRegistrySecrets();
  }
}
