package dev.longview.service.sink;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import dev.longview.config.KafkaSettings;
import dev.longview.embedded.Credentials;
import dev.longview.embedded.Ports;
import dev.longview.embedded.broker.ClientConfig;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.registry.RegistrySettings;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.Topics;
import java.util.Map;
import org.apache.kafka.common.errors.SslAuthenticationException;

/**
 * Resolves the settings with which another process connects to a history's Kafka and schema
 * registry.
 */
public final class ConnectionSettingsResolver {
  private final HistoryRuntime runtime;

  public ConnectionSettingsResolver(HistoryRuntime runtime) {
    this.runtime = runtime;
  }

  /**
   * Returns the embedded servers' most recent addresses and their credentials.
   *
   * @throws InvalidInputException if no broker has ever run in the data directory
   */
  public ClientConfig loadClientConfig() {
    int kafkaPort = readLastPort("kafka");
    int registryPort = readLastPort("registry");
    return new ClientConfig(
        Credentials.loadOrCreate(runtime.getDataDirectory().getRoot()), kafkaPort, registryPort);
  }

  RegistrySettings resolveRegistrySettings() {
    return runtime
        .getConfiguredSettings()
        .registry()
        .orElseGet(() -> loadClientConfig().toRegistrySettings());
  }

  /**
   * Returns the Kafka client settings, after testing a connection with them.
   *
   * @throws InvalidInputException if the history is embedded and its service is not running
   */
  Map<String, String> resolveKafkaSettings() {
    KafkaSettings kafka = runtime.getConfiguredSettings().kafka();
    if (!kafka.isEmbedded()) {
      checkConnection(kafka.clientProperties());
      return kafka.clientProperties();
    }
    ClientConfig config = loadClientConfig();
    if (Ports.findFreePreferring(config.getKafkaPort()) == config.getKafkaPort()) {
      throw createNotRunningError();
    }
    try {
      checkConnection(config.toKafkaSettings());
    } catch (LongviewException e) {
      // Another data directory's broker may have bound the port since. It has a different
      // certificate.
      throw e.getCause() instanceof SslAuthenticationException ? createNotRunningError() : e;
    }
    return config.toKafkaSettings();
  }

  private void checkConnection(Map<String, String> clientSettings) {
    try (KafkaClients kafkaClients =
        new KafkaClients(
            clientSettings, new Topics(runtime.getConfiguredSettings().kafka().prefix()))) {
      KafkaClients.await(kafkaClients.getAdmin().describeCluster().clusterId());
    }
  }

  private int readLastPort(String service) {
    return runtime
        .getDataDirectory()
        .findLastPort(service)
        .orElseThrow(this::createNotRunningError);
  }

  private InvalidInputException createNotRunningError() {
    return new InvalidInputException(
        "Clients and sinks connect to the embedded Kafka and registry, which need `longview run` on %s. Start it first."
            .formatted(runtime.getDataDirectory().getRoot()));
  }
}
