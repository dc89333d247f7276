package dev.longview.connect;

import static dev.longview.schema.table.BuiltInTables.OPENS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.schema.registry.RegistrySettings;
import dev.longview.schema.registry.RegistrySettings.Basic;
import dev.longview.schema.registry.RegistrySettings.Bearer;
import dev.longview.schema.registry.RegistrySettings.Store;
import java.net.URI;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Integration tests in the server module run this configuration on a real worker and database. */
class PostgresSinkTest {
  private static final String URL = "jdbc:postgresql://db.example/warehouse";
  private static final Database DATABASE = new Database(URL, "loader", "public");

  @Test
  void passesRegistrySettingsToConverterWithoutExposingSecrets() {
    for (var credentials : List.of(new Basic("me", "s3cret:1"), new Bearer("s3cret2"))) {
      RegistrySettings registry =
          new RegistrySettings(
              URI.create("https://registry.example"),
              credentials,
              new Store(Path.of("trust.p12").toAbsolutePath(), "s3cret3"),
              new Store(Path.of("key.p12").toAbsolutePath(), "s3cret4"));
      PostgresSink sink = new PostgresSink(DATABASE, registry);
      Map<String, String> config = sink.createConnector("name", "topic", OPENS).config();

      Map<String, String> resolved = new HashMap<>();
      config.forEach((key, value) ->
          resolved.put(
              key.replace("key.converter.", ""),
              sink.getRegistrySecrets().getOrDefault(value.replaceAll("\\$\\{env:|}", ""), value)));

      assertThat(config.toString() + registry).doesNotContain("s3cret");
      assertThat(new ConverterSettings(resolved).createRegistrySettings()).isEqualTo(registry);
    }
  }

  @Test
  void computesDistinctFingerprintPerDestination() {
    assertThat(DATABASE.computeFingerprint())
        .isEqualTo(new Database(URL + "?sslmode=require", "other", "public").computeFingerprint())
        .isNotEqualTo(new Database(URL + "2", "loader", "public").computeFingerprint())
        .isNotEqualTo(new Database(URL, "loader", "other").computeFingerprint());
  }

  @Test
  void rejectsUrlWithPasswordWithoutEchoingIt() {
    for (String url :
        List.of(
            URL + "?password=s3cret",
            "jdbc:postgresql://me:s3cret@db/x",
            "postgres://me:s3cret@db")) {
      assertThatThrownBy(() -> new Database(url, "me", "public"))
          .isInstanceOf(InvalidInputException.class)
          .hasMessageNotContaining("s3cret");
    }
    assertThatThrownBy(() -> new Database(URL, "me", "a\".b"))
        .isInstanceOf(InvalidInputException.class);
  }
}
