package dev.longview.interop;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.IOException;
import java.lang.module.ModuleDescriptor.Version;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Checks what docker-compose.yml declares. It starts no container. */
class ComposeFileTest {
  private final JsonNode compose;

  ComposeFileTest() throws IOException {
    compose =
        new YAMLMapper()
            .readTree(TestEnvironment.PROJECT_ROOT.resolve("docker-compose.yml").toFile());
  }

  @Test
  void publishesOnlyAuthenticatedServicesAndOnlyOnLoopback() {
    assertThat(
            compose
                .required("services")
                .propertyStream()
                .flatMap(service ->
                    listStrings(service.getValue().path("ports")).stream()
                        .map(port -> service.getKey() + " " + port)))
        .containsExactlyInAnyOrder("longview 127.0.0.1:8080:8080", "postgres 127.0.0.1:5432:5432");
  }

  /**
   * The host can reach every port of a container on a default bridge network, whether published or
   * not.
   */
  @ParameterizedTest
  @ValueSource(strings = {"kafka", "registry"})
  void attachesUnauthenticatedServicesOnlyToIsolatedNetworks(String service) {
    List<String> networks = listStrings(compose.at("/services/" + service + "/networks"));

    assertThat(networks)
        .isNotEmpty()
        .allSatisfy(name -> {
          JsonNode network = compose.at("/networks/" + name);
          assertThat(network.path("internal").asBoolean()).isTrue();
          assertThat(network.path("enable_ipv6").asBoolean(true)).isFalse();
          assertThat(
                  network.at("/driver_opts/com.docker.network.bridge.gateway_mode_ipv4").asText())
              .isEqualTo("isolated");
        });
  }

  @Test
  void usesBrokerVersionUnaffectedByKafka20734() {
    String image = compose.at("/services/kafka/image").asText();
    assertThat(image).matches("apache/kafka:\\d+\\.\\d+\\.\\d+");

    assertThat(Version.parse(image.substring(image.indexOf(':') + 1)))
        .matches(version ->
            version.compareTo(Version.parse("4.3.0")) < 0
                || version.compareTo(Version.parse("4.4.0")) > 0);
  }

  private static List<String> listStrings(JsonNode array) {
    return array.valueStream().map(JsonNode::asText).toList();
  }
}
