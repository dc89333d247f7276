package dev.longview.embedded.broker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.config.Secrets;
import dev.longview.embedded.Credentials;
import dev.longview.schema.registry.RegistrySettings;
import dev.longview.schema.registry.RestSchemaRegistry;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.testing.ExternalClient;
import dev.longview.testing.RunningService;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.apache.kafka.common.errors.SslAuthenticationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Authentication to a running embedded service, and the absence of secrets and paths from its
 * output.
 */
class AuthenticationTest {
  @TempDir private static Path directory;
  private static Path dataDirectory;
  private static Path watchedDirectory;
  private static TestHistory history;
  private static RunningService service;

  @BeforeAll
  static void startService() throws IOException {
    history = new TestHistory(directory, "");
    dataDirectory = history.getRuntime().getDataDirectory().getRoot();
    watchedDirectory = Files.createDirectory(directory.resolve("confidential"));
    service = RunningService.start(history, directory, "--watch", watchedDirectory.toString());
  }

  @AfterAll
  static void stopService() {
    service.close();
    history.close();
  }

  @Test
  void connectsToBrokerWithPrintedProperties() {
    Map<String, String> settings = ExternalClient.loadSettings(history);

    assertThat(listTopics(settings)).contains("longview.history.opens");
    assertThat(service.getOutput()).contains(settings.get("bootstrap.servers"));
  }

  @Test
  void rejectsClientWithoutCredentialsOnEveryListener() {
    Map<String, String> listeners = getListeners();
    assertThat(listeners).containsKey("CONTROLLER");

    listeners.forEach((name, address) -> {
      Map<String, String> settings = new HashMap<>(createBootstrapSettings(name, address));
      settings.put("default.api.timeout.ms", "2000");
      settings.put("request.timeout.ms", "2000");
      assertThatThrownBy(() -> describeCluster(settings), name)
          .hasCauseInstanceOf(TimeoutException.class);
    });
  }

  @ParameterizedTest
  @ValueSource(strings = {"INTERNAL", "CONTROLLER", "EXTERNAL"})
  void acceptsOnlyTheListenerSpecificPassword(String name) {
    Map<String, String> external = ExternalClient.loadSettings(history);
    Map<String, String> internal =
        history.getRuntime().getKafkaRuntime().getKafkaClients().getClientSettings();
    boolean isExternal = name.equals("EXTERNAL");
    Map<String, String> settings = new HashMap<>(isExternal ? external : internal);
    settings.remove("bootstrap.servers");
    settings.putAll(createBootstrapSettings(name, getListeners().get(name)));
    assertThat(describeCluster(settings)).isNotEmpty();

    settings.put("sasl.jaas.config", (isExternal ? internal : external).get("sasl.jaas.config"));

    assertThatThrownBy(() -> describeCluster(settings))
        .hasCauseInstanceOf(SaslAuthenticationException.class);
  }

  @Test
  void failsTlsHandshakeWithServersOfAnotherDataDirectory(@TempDir Path otherDirectory) {
    int kafkaPort = history.getRuntime().getDataDirectory().findLastPort("kafka").orElseThrow();
    int registryPort =
        history.getRuntime().getDataDirectory().findLastPort("registry").orElseThrow();
    var otherConfig =
        new ClientConfig(Credentials.loadOrCreate(otherDirectory), kafkaPort, registryPort);

    assertThatThrownBy(() -> listTopics(otherConfig.toKafkaSettings()))
        .hasCauseInstanceOf(SslAuthenticationException.class);
    assertThatThrownBy(() -> readSchemaName(otherConfig.toRegistrySettings()))
        .hasMessageContaining("certificate that isn't trusted");
  }

  @Test
  void requiresPasswordForRegistry() {
    String[] login = ExternalClient.loadSettings(history).get("basic.auth.user.info").split(":", 2);

    assertThat(
            readSchemaName(createRegistrySettings(new RegistrySettings.Basic(login[0], login[1]))))
        .isNotEmpty();
    assertThatThrownBy(() -> readSchemaName(createRegistrySettings(null)))
        .hasMessageContaining("refused access");
    assertThatThrownBy(() ->
            readSchemaName(createRegistrySettings(new RegistrySettings.Basic(login[0], "wrong"))))
        .hasMessageContaining("refused access");
  }

  @Test
  void storesSecretsOnlyInOwnerReadableCredentialsFile() throws IOException {
    Path file = dataDirectory.resolve("credentials.properties");
    Map<String, String> stored = ExternalClient.parseProperties(Files.readString(file));
    List<String> secrets =
        Stream.of("kafka.password", "registry.password", "tls.key").map(stored::get).toList();
    TestHistory.Result sink = history.run("sink", "opens").expectStatus(0);

    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
        .isEqualTo("rw-------");
    assertThat(sink.out()).contains("${env:LONGVIEW_SINK_REGISTRY_USER_INFO}");
    assertThat(sink.out() + sink.err() + service.getOutput() + service.get("", "metrics").body())
        .doesNotContain(secrets);
    try (Stream<Path> files = Files.walk(dataDirectory.resolve("kafka/__cluster_metadata-0"))) {
      for (Path log : files.filter(path -> path.toString().endsWith(".log")).toList()) {
        assertThat(new String(Files.readAllBytes(log), UTF_8)).doesNotContain(secrets);
      }
    }
  }

  @Test
  void omitsPathsFromMetrics() {
    String label = "watch." + Secrets.computeSha256(watchedDirectory.toString()).substring(0, 12);

    assertThat(service.get("", "metrics").body())
        .doesNotContain(directory.getFileName().toString(), "confidential", "path=");
    assertThat(service.readMetric("disk_free_bytes")).isPositive();
    assertThat(service.readMetric("disk_total_bytes"))
        .isEqualTo((double) directory.toFile().getTotalSpace());
    assertThat(service.readMetric("longview_duty_failures{duty=\"" + label + "\"}")).isZero();
  }

  /** Returns the address of each broker listener, by listener name. */
  private static Map<String, String> getListeners() {
    KafkaClients kafkaClients = history.getRuntime().getKafkaRuntime().getKafkaClients();
    ConfigResource broker = new ConfigResource(ConfigResource.Type.BROKER, "1");
    Config config =
        KafkaClients.await(kafkaClients.getAdmin().describeConfigs(List.of(broker)).all())
            .get(broker);
    Map<String, String> listeners = new HashMap<>();
    Pattern.compile("(\\w+)://([^,]+)")
        .matcher(config.get("listeners").value())
        .results()
        .forEach(listener -> listeners.put(listener.group(1), listener.group(2)));
    listeners.replaceAll((_, address) ->
        address.endsWith(":0")
            ? kafkaClients.getClientSettings().get("bootstrap.servers")
            : address);
    return listeners;
  }

  private static Map<String, String> createBootstrapSettings(String listener, String address) {
    return Map.of(
        listener.equals("CONTROLLER") ? "bootstrap.controllers" : "bootstrap.servers", address);
  }

  private static String describeCluster(Map<String, String> settings) {
    Admin admin = Admin.create(Map.<String, Object>copyOf(settings));
    try {
      return KafkaClients.await(admin.describeCluster().clusterId());
    } finally {
      admin.close(Duration.ZERO);
    }
  }

  private static Set<String> listTopics(Map<String, String> settings) {
    try (Admin admin = Admin.create(Map.<String, Object>copyOf(settings))) {
      return KafkaClients.await(admin.listTopics().names());
    }
  }

  private static RegistrySettings createRegistrySettings(RegistrySettings.@Nullable Basic login) {
    URI url = URI.create(ExternalClient.loadSettings(history).get("schema.registry.url"));
    var certificate = new RegistrySettings.Store(dataDirectory.resolve("certificate.pem"), null);
    return new RegistrySettings(url, login, certificate, null);
  }

  private static String readSchemaName(RegistrySettings settings) {
    return Objects.requireNonNull(
            new RestSchemaRegistry(settings).getLatestSchema("longview.history.opens-value"))
        .getName();
  }
}
