package dev.longview.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.runtime.config.RuntimeSettings;
import dev.longview.runtime.config.SoapSection;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** These tests only read settings: none of them opens a connection. */
class SourceSettingsTest {
  @Test
  void appliesDefaultsAndOmitsSecretsFromToString() {
    RuntimeSettings settings =
        RuntimeSettings.parse(
            """
            sources:
              soap: {auth_url: "https://a.example", client_id: id, client_secret: hidden,
                     business_units: [1, 2]}
              sftp: {host: a.example, user: me, password: hidden, host_key: "SHA256:%s"}
            """
                .formatted("A".repeat(43)));

    SoapSection soap = settings.soap().orElseThrow();
    assertThat(soap.overlap()).isEqualTo(Duration.ofHours(24));
    assertThat(soap.getApiSettings().businessUnits()).containsExactly(1L, 2L);
    assertThat(soap.getApiSettings().zone()).isEqualTo(Settings.DEFAULT_ZONE);
    assertThat(settings.sftp().orElseThrow().getServerSettings().path().getDirectory())
        .isEqualTo("/Export/");
    assertThat(settings.toString()).doesNotContain("hidden");
  }

  @Test
  void reportsAllValidationErrorsTogether() {
    String yaml =
        """
        sources:
          soap: {auth_url: "http://me:hidden@a.example", requests: 0, business_units: some,
                 timeout: 2 days, overlpa: 1 hour}
          sftp: {host_key: trust, path: "/*/a.csv", settle: 1 hour}
        """;

    assertThatThrownBy(() -> RuntimeSettings.parse(yaml))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContainingAll(
            "soap.auth_url",
            "soap.client_id",
            "soap.client_secret",
            "soap.requests",
            "soap.business_units",
            "soap.timeout",
            "soap.overlpa",
            "sftp.host:",
            "sftp.user",
            "sftp.password",
            "sftp.host_key",
            "sftp.path",
            "sftp.settle")
        .hasMessageNotContaining("hidden");
  }
}
