package dev.longview.interop;

import static dev.longview.interop.Extracts.EVENT_COLUMNS;
import static dev.longview.interop.Extracts.LAST_WEEK;
import static dev.longview.interop.Extracts.formatCsvLine;
import static dev.longview.interop.Extracts.writeCsv;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.embedded.Ports;
import dev.longview.embedded.registry.RegistryEndpoint;
import dev.longview.schema.registry.LocalSchemaRegistry;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The worker inherits Longview's TLS and SASL settings, and needs no additional ACLs. */
@Tag("slow")
class SecuredConnectIT {
  @TempDir private Path directory;

  @Test
  void runsSinkAgainstSecuredBroker() throws IOException {
    try (LocalPostgres server = new LocalPostgres();
        SecuredBroker broker = new SecuredBroker(directory);
        RegistryEndpoint registry = new RegistryEndpoint(new LocalSchemaRegistry(), 0)) {
      String yaml = broker.formatConfig(registry.getUrl(), Map.of());
      String file =
          writeCsv(
              directory.resolve("opens.csv"),
              EVENT_COLUMNS,
              9,
              n -> formatCsvLine(1, n, LAST_WEEK));
      try (TestHistory history = new TestHistory(directory, yaml)) {
        history.run("load", file).expectStatus(0);
      }

      try (TestProcess connect =
          new Installation(directory, yaml)
              .startConnect(server.getClient(), Ports.findFree(), "opens")) {
        connect.waitUntil(() -> server.getClient().queryRows("TABLE opens").size() == 9);
        connect.stop();

        assertThat(connect.readStderr().lines())
            .satisfiesExactly(
                line -> assertThat(line).contains("is running"),
                line -> assertThat(line).contains("Ctrl-C"));
      }
    }
  }
}
