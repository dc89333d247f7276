package dev.longview.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.errors.LongviewException;
import dev.longview.embedded.broker.EmbeddedBroker;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.Topics;
import dev.longview.testing.ExternalClient;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CredentialsTest {
  @TempDir private Path directory;

  @Test
  void createsPersistentCredentialsForLegacyDataDirectory() throws IOException {
    Path dataDirectory = Files.createDirectory(directory.resolve("longview-data"));
    EmbeddedBroker.start(dataDirectory.resolve("kafka")).close();
    try (TestHistory history = new TestHistory(directory, "")) {
      Map<String, String> internal =
          history.getRuntime().getKafkaRuntime().getKafkaClients().getClientSettings();
      Map<String, String> external = ExternalClient.loadSettings(history);

      history.restart("");

      assertThat(
              history
                  .getRuntime()
                  .getKafkaRuntime()
                  .getKafkaClients()
                  .getClientSettings()
                  .get("sasl.jaas.config"))
          .isNotEqualTo(internal.get("sasl.jaas.config"));
      try (KafkaClients client = new KafkaClients(external, new Topics("longview."))) {
        assertThat(KafkaClients.await(client.getAdmin().listTopics().names()))
            .contains("longview.ledger");
      }
    }
  }

  @Test
  void reportsMalformedFileWithoutOverwritingIt() throws IOException {
    String password = Credentials.loadOrCreate(directory).getKafkaPassword();
    Path file = directory.resolve("credentials.properties");
    String truncated = Files.readString(file).substring(0, 250);
    Files.writeString(file, truncated);

    assertThatThrownBy(() -> Credentials.loadOrCreate(directory))
        .isInstanceOf(LongviewException.class)
        .hasMessageContainingAll(file.toString(), "client-config")
        .hasMessageNotContaining(password);
    assertThat(file).hasContent(truncated);
  }

  @Test
  void recreatesDeletedCertificateFile() throws IOException {
    Credentials credentials = Credentials.loadOrCreate(directory);
    Files.delete(credentials.getCertificateFile());

    assertThat(Credentials.loadOrCreate(directory).getCertificateFile())
        .hasContent(credentials.getCertificatePem());
  }

  @Test
  void rejectsClientConfigWithoutEmbeddedBrokerAndCreatesNoFiles() {
    try (TestHistory history = new TestHistory(directory, "")) {
      assertThat(history.run("client-config", "--client", "kcat").expectStatus(2).err())
          .contains("longview run");

      history.restart(
          "{kafka: {bootstrap.servers: '127.0.0.1:0'}, registry: {url: 'http://127.0.0.1:0'}}");
      assertThat(history.run("client-config", "--client", "java").expectStatus(2).err())
          .contains("kafka.bootstrap.servers");
    }
    assertThat(directory).isEmptyDirectory();
  }
}
