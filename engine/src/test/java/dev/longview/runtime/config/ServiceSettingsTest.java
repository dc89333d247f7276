package dev.longview.runtime.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.config.Secrets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ServiceSettingsTest {
  @Test
  void storesOnlyDigestOfTokenFromEnvironment(@TempDir Path directory) throws IOException {
    String token = Secrets.generateToken();
    Path file = directory.resolve("longview.yaml");
    Files.writeString(file, "service: {tokens: {dpo: {role: [write, reveal], token: '${T}'}}}");

    ServiceSettings service = RuntimeSettings.read(file, Map.of("T", token)).service();

    assertThat(service.tokens())
        .containsExactly(
            new NamedToken("dpo", Set.of(Role.values()), Secrets.computeSha256(token)));
    assertThat(service.bindAddress()).isEqualTo("127.0.0.1");
  }

  @Test
  void reportsAllValidationErrorsWithoutRevealingTokens() {
    String yaml =
        """
        service:
          watch: nowhere
          tokens:
            a: {token: written-out-in-the-configuration}
            b: {sha256: abc, role: admin}
            c: {role: read}
        """;

    assertThatThrownBy(() -> RuntimeSettings.parse(yaml))
        .hasMessageContainingAll(
            "service.watch: must name",
            "tokens.a.token: must be ${ENV_VAR}",
            "tokens.b.sha256: must be 64",
            "tokens.b.role",
            "tokens.c.sha256: give either")
        .hasMessageNotContaining("written-out");
  }
}
