package dev.longview.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.testing.TestHistory;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The environment variables that these settings reference are unset, so no test connects to a
 * source.
 */
class MissingSecretTest {
  private static final String SOAP_CONFIG =
      """
      sources:
        soap:
          auth_url: https://${SUBDOMAIN}.example
          client_id: id
          client_secret: ${SECRET}
      """;
  private static final String FILES_AND_SFTP_CONFIG =
      """
      sources:
        files:
          nightly: {root: "${EXPORTS}"}
        sftp: {host: a.example, user: me, password: "${file:absent}", host_key: ["${HOST_KEY}"]}
      """;

  @TempDir Path directory;

  @Test
  void failsOnlyCommandsThatUseTheSoapApi() {
    try (TestHistory history = new TestHistory(directory, SOAP_CONFIG)) {
      for (String command : new String[] {"pull", "run"}) {
        assertThat(history.run(command).expectStatus(2).err())
            .contains("sources.soap.client_secret: needs the environment variable SECRET")
            .contains("SUBDOMAIN");
      }
      assertThat(directory).isEmptyDirectory();
      history.getRuntime().startWriting();

      assertThat(history.run("sql", "SELECT 7 AS n", "--format", "csv").expectStatus(0).out())
          .isEqualTo("n\n7\n");
      assertThat(history.run("status").out()).contains("Complaints come only from files");
    }
  }

  @Test
  void failsOnlyCommandsThatUseTheAffectedSource() {
    try (TestHistory history = new TestHistory(directory, FILES_AND_SFTP_CONFIG)) {
      assertThat(history.run("load", "--source", "nightly").expectStatus(2).err())
          .contains("EXPORTS")
          .doesNotContain("HOST_KEY");
      assertThat(history.run("load", "--source", "sftp").expectStatus(2).err())
          .contains("sources.sftp.password: can't read absent", "HOST_KEY");
      assertThat(history.run("run").expectStatus(2).err())
          .contains("HOST_KEY")
          .doesNotContain("EXPORTS");
    }
  }
}
