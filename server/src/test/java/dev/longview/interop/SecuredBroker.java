package dev.longview.interop;

import static org.apache.kafka.common.acl.AclOperation.ALTER_CONFIGS;
import static org.apache.kafka.common.acl.AclOperation.CREATE;
import static org.apache.kafka.common.acl.AclOperation.DELETE;
import static org.apache.kafka.common.acl.AclOperation.READ;
import static org.apache.kafka.common.acl.AclOperation.WRITE;

import dev.longview.common.json.Json;
import dev.longview.embedded.Ports;
import dev.longview.embedded.broker.EmbeddedBroker;
import dev.longview.storage.kafka.KafkaClients;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;

/**
 * A broker that requires TLS and SASL, and grants Longview only the ACLs listed in
 * docs/deployment.md.
 */
final class SecuredBroker implements AutoCloseable {
  static final String PREFIX = "acme.";

  private static final String LOGIN_MODULE =
      "org.apache.kafka.common.security.plain.PlainLoginModule required";
  private static final Map<ResourceType, List<AclOperation>> ALLOWED_OPERATIONS =
      Map.of(
          ResourceType.TOPIC, List.of(CREATE, READ, WRITE, DELETE, ALTER_CONFIGS),
          ResourceType.GROUP, List.of(READ),
          ResourceType.TRANSACTIONAL_ID, List.of(WRITE));

  private final String password = UUID.randomUUID().toString();
  private final String keyStorePath;
  private final EmbeddedBroker broker;

  SecuredBroker(Path directory) {
    keyStorePath = directory.resolve("broker.p12").toString();
    String keytool = Path.of(TestEnvironment.JAVA_EXECUTABLE).resolveSibling("keytool").toString();
    List<String> command =
        new ArrayList<>(List.of(keytool, "-keystore", keyStorePath, "-storepass", password));
    command.addAll(
        List.of("-genkeypair -keyalg EC -dname CN=broker -ext san=ip:127.0.0.1".split(" ")));
    new TestProcess(directory, Map.of(), command).awaitSuccess();

    int port = Ports.findFree();
    broker = EmbeddedBroker.start(directory.resolve("broker"), port, createBrokerSettings());
    try (Admin admin = Admin.create(Map.<String, Object>copyOf(createClientSettings("admin")))) {
      List<AclBinding> acls = new ArrayList<>();
      ALLOWED_OPERATIONS.forEach((type, operations) ->
          operations.forEach(operation -> acls.add(createAllowAcl(type, operation))));
      KafkaClients.await(admin.createAcls(acls).all());
      TestEnvironment.await()
          .until(() -> admin.describeAcls(AclBindingFilter.ANY).values().get().containsAll(acls));
    }
  }

  String getPassword() {
    return password;
  }

  Map<String, String> createClientSettings(String user) {
    return Map.of(
        "bootstrap.servers",
        broker.getBootstrapServers(),
        "security.protocol",
        "SASL_SSL",
        "sasl.mechanism",
        "PLAIN",
        "sasl.jaas.config",
        formatJaasConfig(user) + ";",
        "ssl.truststore.location",
        keyStorePath,
        "ssl.truststore.password",
        password);
  }

  /**
   * Returns Longview's configuration for this broker, with {@code kafkaOverrides} added to its
   * Kafka settings.
   */
  String formatConfig(URI registry, Map<String, String> kafkaOverrides) {
    Map<String, String> kafka = new HashMap<>(createClientSettings("longview"));
    kafka.putAll(kafkaOverrides);
    return Json.write(
        Map.of(
            "kafka", kafka,
            "registry", Map.of("url", registry),
            "topics", Map.of("prefix", PREFIX)));
  }

  @Override
  public void close() {
    broker.close();
  }

  private Map<String, String> createBrokerSettings() {
    Map<String, String> settings = new HashMap<>();
    // PLAINTEXT is only the name of the embedded broker's listener.
    settings.put("listener.security.protocol.map", "PLAINTEXT:SASL_SSL,CONTROLLER:PLAINTEXT");
    settings.put("inter.broker.listener.name", "PLAINTEXT");
    settings.put("sasl.enabled.mechanisms", "PLAIN");
    settings.put("sasl.mechanism.inter.broker.protocol", "PLAIN");
    settings.put(
        "listener.name.plaintext.plain.sasl.jaas.config",
        formatJaasConfig("admin")
            + " user_admin=\"%s\" user_longview=\"%s\";".formatted(password, password));
    for (String storePrefix : List.of("ssl.keystore", "ssl.truststore")) {
      settings.put(storePrefix + ".location", keyStorePath);
      settings.put(storePrefix + ".password", password);
    }
    settings.put(
        "authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer");
    // The controller's listener is unauthenticated.
    settings.put("super.users", "User:admin;User:ANONYMOUS");
    settings.put("transaction.abort.timed.out.transaction.cleanup.interval.ms", "1000");
    return settings;
  }

  private String formatJaasConfig(String user) {
    return "%s username=\"%s\" password=\"%s\"".formatted(LOGIN_MODULE, user, password);
  }

  private static AclBinding createAllowAcl(ResourceType type, AclOperation operation) {
    return new AclBinding(
        new ResourcePattern(type, PREFIX, PatternType.PREFIXED),
        new AccessControlEntry("User:longview", "*", operation, AclPermissionType.ALLOW));
  }
}
