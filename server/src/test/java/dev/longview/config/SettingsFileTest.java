package dev.longview.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.runtime.config.RuntimeSettings;
import dev.longview.server.remote.ConfigFile;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Period;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Parsing of hand-edited configuration files: encodings, line endings, aliases and YAML syntax
 * errors.
 */
class SettingsFileTest {
  @Test
  void readsTablesFromFileThatAlsoConfiguresSourcesAndService() {
    Settings settings =
        SettingsFile.parse(
            """
            zone: UTC
            versions: {every: 6 hours}
            service: {port: 9000}
            backup: {directory: backups}
            sources: {soap: {client_secret: "${UNSET}"}}
            """);

    assertThat(settings.zone()).hasToString("UTC");
  }

  private static final String PASSWORD_CONFIG_TEMPLATE =
      "kafka:\r\n  bootstrap.servers: b\r\n  password: %s\r\nregistry: {url: 'http://r'}\r\n";

  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(strings = {"0123", "12e3", "1.50", "1_000", "yes", "True", "2026-01-02"})
  void preservesScalarTextWithoutTypeCoercion(String password) {
    assertThat(
            SettingsFile.parse(PASSWORD_CONFIG_TEMPLATE.formatted(password))
                .kafka()
                .clientProperties())
        .containsEntry("password", password);
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void readsConfigAndSecretFilesWithBomAndCrlf(Charset encoding) throws IOException {
    Files.write(directory.resolve("secret"), "\uFEFFzoé\r\n".getBytes(encoding));
    String yaml = PASSWORD_CONFIG_TEMPLATE.formatted("${file:secret}");
    Path file = Files.write(directory.resolve("a.yaml"), ("\uFEFF" + yaml).getBytes(encoding));

    assertThat(SettingsFile.read(file, Map.of()).kafka().clientProperties())
        .containsEntry("password", "zoé");
    assertThat(ConfigFile.of(file).digest()).isEqualTo(Secrets.computeSha256(yaml));
  }

  @Test
  void reportsUnsupportedEncoding() throws IOException {
    Path file = Files.write(directory.resolve("a.yaml"), "# Zürich\n".getBytes(ISO_8859_1));

    assertThatThrownBy(() -> SettingsFile.read(file, Map.of())).hasMessageContaining("not UTF-8");
  }

  @Test
  void acceptsAliasesNoBreakSpacesAndYesAsTrue() {
    Settings settings =
        SettingsFile.parse(
            """
            ---
            tables:
              opens: &short
                retention:\u00a0&period 6\u00a0months
                static_schema: Yes
              sent: {retention: *period}
              clicks: {<<: *short, static_schema: no}
            ---
            """);

    assertThat(settings.getTable("sent").retention().period()).isEqualTo(Period.ofMonths(6));
    assertThat(settings.getTable("clicks").retention().period()).isEqualTo(Period.ofMonths(6));
    assertThat(settings.getTable("opens").staticSchema()).isTrue();
    assertThat(settings.getTable("clicks").staticSchema()).isFalse();
  }

  @Test
  void substitutesVariablesInListItems() throws IOException {
    Path file = directory.resolve("a.yaml");
    Files.writeString(file, "service: {host_names: [a.example, '${HOST}.example']}");

    assertThat(RuntimeSettings.read(file, Map.of("HOST", "b")).service().hostNames())
        .containsExactly("a.example", "b.example");
    assertThatThrownBy(() -> RuntimeSettings.read(file, Map.of()))
        .hasMessageContaining("service.host_names: needs the environment variable HOST");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          zone: UTC\\n---\\nretention: 1 year    | line 3: --- starts a second document
          zone: UTC\\nzone: hidden               | line 2: the key zone is repeated
          keyring: *hidden                       | line 1: a value that starts with * or !
          keyring: !hidden                       | line 1: a value that starts with * or !
          keyring: "hidden                       | quoted scalar
          service: {host_names: [${HOST}]}       | a value with ${NAME} needs quotes
          service: {host_names: [[hidden]]}      | host_names: must be a list of single values
          service: &all {tokens: *all}           | an alias refers to a node that contains it
          """)
  void rejectsAmbiguousYamlWithoutRevealingValues(String yaml, String expectedMessage) {
    assertThatThrownBy(() -> RuntimeSettings.parse(yaml.replace("\\n", "\n")))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining(expectedMessage)
        .hasMessageNotContaining("hidden");
  }
}
