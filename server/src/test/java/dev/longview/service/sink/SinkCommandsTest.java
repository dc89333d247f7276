package dev.longview.service.sink;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.embedded.Ports;
import dev.longview.testing.TestHistory;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Tests what {@code sink} and {@code connect} do before they contact a server. The interop tests
 * cover the rest.
 */
class SinkCommandsTest {
  private static final String CLUSTER_CONFIG =
      """
      kafka: {bootstrap.servers: "broker.invalid:9092"}
      registry: {url: "https://registry.invalid", user: me, password: hush}
      topics: {prefix: acme.}
      tables: {claims: {columns: {id: string}, identity: [id]}}
      """;
  private static final String DATABASE_OPTION = "--database=jdbc:postgresql://db.invalid/warehouse";

  @TempDir private Path directory;

  @Test
  void subscribesToOnDemandTableByPattern() {
    JsonNode config =
        runCommand(CLUSTER_CONFIG, "sink", "not_sent", DATABASE_OPTION)
            .expectStatus(0)
            .parseJson()
            .path("config");

    assertThat(config.has("topics")).isFalse();
    assertThat("acme.history.not_sent").matches(config.path("topics.regex").asText());
    assertThat("acme_history.not_sent").doesNotMatch(config.path("topics.regex").asText());
  }

  @Test
  void printsSinkConfigOfDeclaredTableWithoutSecrets() {
    TestHistory.Result result =
        runCommand(CLUSTER_CONFIG, "sink", "Claims", DATABASE_OPTION, "--label=one")
            .expectStatus(0);
    JsonNode config = result.parseJson().path("config");

    assertThat(result.parseJson().path("name").asText()).isEqualTo("acme.sink.claims.one");
    assertThat(config.path("topics").asText()).isEqualTo("acme.history.claims");
    assertThat(config.path("collection.name.format").asText()).isEqualTo("public.claims");
    assertThat(result.out() + result.err()).doesNotContain("hush");
    assertThat(result.err()).contains("LONGVIEW_SINK_PASSWORD", "LONGVIEW_SINK_REGISTRY_USER_INFO");
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void usesDistinctConnectorNamePerDatabaseToForceFullCopy() {
    assertThat(
            runCommand(CLUSTER_CONFIG, "sink", "opens", DATABASE_OPTION).parseJson().path("name"))
        .isNotEqualTo(
            runCommand(CLUSTER_CONFIG, "sink", "opens", DATABASE_OPTION + "2")
                .parseJson()
                .path("name"));
  }

  @Test
  void requiresRunningServiceForEmbeddedHistory() {
    assertThat(runCommand("", "connect", DATABASE_OPTION).expectStatus(2).err())
        .contains("longview run");
  }

  @Test
  void suggestsFixForInvalidArguments() {
    String unreachableWorkerOption = "--register=http://127.0.0.1:" + Ports.findFree();

    assertThat(runCommand(CLUSTER_CONFIG, "sink", "opnes").expectStatus(2).err()).contains("opens");
    assertThat(
            runCommand(CLUSTER_CONFIG, "sink", "opens", unreachableWorkerOption)
                .expectStatus(2)
                .err())
        .contains("--database");
    assertThat(runCommand(CLUSTER_CONFIG, "sink", "opens", "--label=a/b").expectStatus(2).err())
        .contains("--label");
    assertThat(runCommand(CLUSTER_CONFIG, "connect", "opens").expectStatus(2).err())
        .contains("--database");
    assertThat(runCommand(CLUSTER_CONFIG, "connect", "--port=0").expectStatus(2).err())
        .contains("--port");
    assertThat(
            runCommand(CLUSTER_CONFIG, "sink", "opens", DATABASE_OPTION, unreachableWorkerOption)
                .expectStatus(1)
                .err())
        .contains("is unreachable");
  }

  private TestHistory.Result runCommand(String yaml, String... arguments) {
    try (TestHistory history = new TestHistory(directory, yaml)) {
      return history.run(arguments);
    }
  }
}
