package dev.longview.interop;

import static dev.longview.interop.Extracts.EVENT_COLUMNS;
import static dev.longview.interop.Extracts.LAST_WEEK;
import static dev.longview.interop.Extracts.formatCsvLine;
import static dev.longview.interop.Extracts.writeCsv;
import static java.nio.file.attribute.PosixFilePermission.OWNER_READ;
import static java.nio.file.attribute.PosixFilePermission.OWNER_WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.json.Json;
import dev.longview.connect.ConnectApi;
import dev.longview.embedded.Ports;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Tests a sink without Docker or a cluster: {@code run} and {@code connect} on one data directory.
 */
@Tag("slow")
class EmbeddedConnectIT {
  @TempDir private Path directory;

  @Test
  void reportsFailedSinkAndContinuesAcrossServiceRestart() throws IOException, SQLException {
    Installation installation = new Installation(directory, "");
    try (LocalPostgres server = new LocalPostgres();
        TestProcess service = installation.startService();
        TestProcess connect =
            installation.startConnect(server.getClient(), Ports.findFree(), "opens")) {
      installation.runCommand("load", writeOpensCsv(1));
      connect.waitUntil(() -> server.getClient().queryRows("TABLE opens").size() == 50);

      service.stop();
      try (var _ = installation.startService()) {
        server
            .getClient()
            .execute("ALTER TABLE opens ADD CONSTRAINT never CHECK (false) NOT VALID");
        installation.runCommand("load", writeOpensCsv(2));
        connect.waitUntil(() -> connect.readStderr().contains("never"));
        JsonNode sink =
            Json.read(installation.runCommand("sinks", "--format=json"), JsonNode.class)
                .required(0);
        assertThat(sink.path("state").asText()).isEqualTo("failed");
        assertThat(sink.path("lag_records").asLong()).isGreaterThanOrEqualTo(50);
        assertThat(sink.at("/last_failure/message").asText()).contains("never");
        server.getClient().execute("ALTER TABLE opens DROP CONSTRAINT never");
        connect.waitUntil(() -> server.getClient().queryRows("TABLE opens").size() == 100);

        List<ProcessHandle> workerProcesses = connect.listDescendants();
        connect.kill();
        assertThat(workerProcesses).hasSize(1);
        TestEnvironment.await()
            .alias("the worker exits after its parent process")
            .until(() -> !workerProcesses.getFirst().isAlive());
      }
    }
  }

  @Test
  void requiresCredentialsFromDataDirectoryForWorkerApi() throws IOException {
    Installation installation = new Installation(directory, "");
    int port = Ports.findFree();
    URI url = URI.create("http://127.0.0.1:" + port);
    try (LocalPostgres server = new LocalPostgres();
        var _ = installation.startService();
        TestProcess connect = installation.startConnect(server.getClient(), port, "sent")) {
      for (String login : Arrays.asList(null, "longview:wrong")) {
        assertThatThrownBy(() -> new ConnectApi(url, login).fetchStatus("any"))
            .hasMessageContaining("HTTP 401");
      }
      Path netrc = directory.resolve("longview-data/connect-" + port + ".netrc");
      assertThat(Files.getPosixFilePermissions(netrc)).containsOnly(OWNER_READ, OWNER_WRITE);
      String password = Files.readString(netrc).strip().replaceFirst(".* ", "");
      assertThat(connect.listDescendants().getFirst().info().toString() + connect.readStderr())
          .doesNotContain(password);

      installation.runCommand(
          "sink",
          "opens",
          "--register=http://localhost:" + port,
          "--database=" + server.getClient().url(),
          "--user=" + server.getClient().user());
      installation.runCommand("load", writeOpensCsv(1));
      connect.waitUntil(() -> server.getClient().queryRows("TABLE opens").size() == 50);
    }
  }

  private String writeOpensCsv(int jobId) throws IOException {
    return writeCsv(
        directory.resolve("opens-" + jobId + ".csv"),
        EVENT_COLUMNS,
        50,
        n -> formatCsvLine(jobId, n, LAST_WEEK));
  }
}
