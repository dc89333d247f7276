package dev.longview.embedded.broker;

import static dev.longview.embedded.Ports.HOST;
import static dev.longview.embedded.broker.EmbeddedBroker.CONTROLLER;

import dev.longview.config.Secrets;
import dev.longview.embedded.Credentials;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The settings that make every listener of the embedded broker require a password.
 *
 * <p>The broker, its controller and the clients in this process share a password that is generated
 * for each start and never stored. It is useless once the broker stops, so those connections need
 * no TLS, whose handshakes would delay every command. Other processes use the external listener,
 * with TLS and the stored {@link Credentials}, which are loaded only when such a client connects.
 */
final class BrokerListeners {
  static final String INTERNAL = "INTERNAL";

  private static final String DATA_DIRECTORY_KEY = "longview.data.directory";
  private static final String LOGIN_MODULE =
      "org.apache.kafka.common.security.plain.PlainLoginModule required";

  private final String internalPassword = Secrets.generateToken();

  Map<String, String> createBrokerSettings(Path dataDirectory, int port, int controllerPort) {
    Map<String, String> settings = new HashMap<>();
    // Port 0 is assigned at bind time, so no other process can take the internal port first.
    settings.put(
        "listeners",
        "%2$s://%1$s:0,EXTERNAL://%1$s:%3$d,%4$s://%1$s:%5$d"
            .formatted(HOST, INTERNAL, port, CONTROLLER, controllerPort));
    settings.put(
        "listener.security.protocol.map",
        "%s:SASL_PLAINTEXT,EXTERNAL:SASL_SSL,%s:SASL_PLAINTEXT".formatted(INTERNAL, CONTROLLER));
    settings.put("inter.broker.listener.name", INTERNAL);
    settings.put("sasl.enabled.mechanisms", "PLAIN");
    settings.put("sasl.mechanism.inter.broker.protocol", "PLAIN");
    settings.put("sasl.mechanism.controller.protocol", "PLAIN");
    for (String listener : List.of("internal", "controller")) {
      settings.put(
          "listener.name." + listener + ".plain.sasl.jaas.config",
          "%s user_%s=\"%s\";"
              .formatted(formatLogin(internalPassword), Credentials.USER, internalPassword));
    }
    settings.put("listener.name.external.plain.sasl.jaas.config", LOGIN_MODULE + ";");
    settings.put(
        "listener.name.external.plain.sasl.server.callback.handler.class",
        StoredPasswordHandler.class.getName());
    settings.put(
        "listener.name.external.ssl.engine.factory.class", LazySslEngineFactory.class.getName());
    settings.put(DATA_DIRECTORY_KEY, dataDirectory.toAbsolutePath().toString());
    return settings;
  }

  Map<String, String> createInternalClientSettings(int internalPort) {
    return Map.of(
        "bootstrap.servers",
        HOST + ":" + internalPort,
        "security.protocol",
        "SASL_PLAINTEXT",
        "sasl.mechanism",
        "PLAIN",
        "sasl.jaas.config",
        formatJaasConfig(internalPassword));
  }

  static String formatJaasConfig(String password) {
    return formatLogin(password) + ";";
  }

  /** Reads the data directory from the settings that Kafka passes to a listener's plugins. */
  static Path getDataDirectory(Map<String, ?> brokerSettings) {
    if (brokerSettings.get(DATA_DIRECTORY_KEY) instanceof String path) {
      return Path.of(path);
    }
    throw new IllegalArgumentException("The broker's settings lack " + DATA_DIRECTORY_KEY);
  }

  private static String formatLogin(String password) {
    return "%s username=\"%s\" password=\"%s\"".formatted(LOGIN_MODULE, Credentials.USER, password);
  }
}
