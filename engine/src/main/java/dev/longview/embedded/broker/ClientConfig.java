package dev.longview.embedded.broker;

import static dev.longview.embedded.Ports.HOST;
import static java.util.stream.Collectors.joining;

import dev.longview.embedded.Credentials;
import dev.longview.schema.registry.RegistrySettings;
import java.net.URI;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The settings, including secrets, with which another process connects to the embedded broker and
 * registry.
 */
public final class ClientConfig {
  private final Credentials credentials;
  private final int kafkaPort;
  private final int registryPort;

  public ClientConfig(Credentials credentials, int kafkaPort, int registryPort) {
    this.credentials = credentials;
    this.kafkaPort = kafkaPort;
    this.registryPort = registryPort;
  }

  public int getKafkaPort() {
    return kafkaPort;
  }

  public String getBootstrapServers() {
    return HOST + ":" + kafkaPort;
  }

  /**
   * Returns settings for Kafka's Java clients. They reference no file, so they work for any OS
   * user.
   */
  public Map<String, String> toKafkaSettings() {
    Map<String, String> settings = createCommonSettings();
    settings.put(
        "sasl.jaas.config", BrokerListeners.formatJaasConfig(credentials.getKafkaPassword()));
    settings.put("ssl.truststore.type", "PEM");
    settings.put("ssl.truststore.certificates", credentials.getCertificatePem());
    return settings;
  }

  public RegistrySettings toRegistrySettings() {
    return credentials.toRegistrySettings(URI.create("https://" + HOST + ":" + registryPort));
  }

  /** Formats a properties file for Kafka's Java clients and Confluent's serializers. */
  public String formatForJava() {
    Map<String, String> settings = toKafkaSettings();
    settings.putAll(createRegistrySettings());
    settings.put("schema.registry.ssl.truststore.type", "PEM");
    settings.put("schema.registry.ssl.truststore.certificates", credentials.getCertificatePem());
    return formatLines("", settings);
  }

  /** Formats a file for {@code kcat -F}, with librdkafka's property names. */
  public String formatForKcat() {
    Map<String, String> settings = createCommonSettings();
    settings.put("sasl.username", Credentials.USER);
    settings.put("sasl.password", credentials.getKafkaPassword());
    settings.put("ssl.ca.location", credentials.getCertificateFile().toString());
    // A kcat built without Avro support refuses a file that has registry properties.
    return formatLines("", settings)
        + "# For a Schema Registry client, which must also trust ssl.ca.location:\n"
        + formatLines("# ", createRegistrySettings());
  }

  private Map<String, String> createCommonSettings() {
    Map<String, String> settings = new LinkedHashMap<>();
    settings.put("bootstrap.servers", getBootstrapServers());
    settings.put("security.protocol", "SASL_SSL");
    settings.put("sasl.mechanism", "PLAIN");
    return settings;
  }

  private Map<String, String> createRegistrySettings() {
    RegistrySettings.Basic login = credentials.getRegistryLogin();
    Map<String, String> settings = new LinkedHashMap<>();
    settings.put("schema.registry.url", toRegistrySettings().url().toString());
    settings.put("basic.auth.credentials.source", "USER_INFO");
    settings.put("basic.auth.user.info", login.user() + ":" + login.password());
    return settings;
  }

  private static String formatLines(String prefix, Map<String, String> settings) {
    return settings.entrySet().stream()
        .map(entry -> prefix + entry.getKey() + "=" + entry.getValue().replace("\n", "\\n") + "\n")
        .collect(joining());
  }
}
