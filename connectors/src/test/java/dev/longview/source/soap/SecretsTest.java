package dev.longview.source.soap;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.json.Json;
import java.net.URI;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** These tests only parse URLs: none of them opens a connection. */
class SecretsTest {
  @ParameterizedTest
  @CsvSource({
    "https://a.example, true",
    "http://localhost:8, true",
    "http://127.0.0.1:8, true",
    "http://[::1]:8, true",
    "http://a.example, false",
    "http://127.0.0.1.example, false",
    "http://localhost@a.example, false",
    "ftp://localhost, false",
    "a.example, false"
  })
  void allowsPlainHttpOnlyForLoopback(URI url, boolean allowed) {
    assertThat(SoapSettings.isHttpsOrLoopback(url)).isEqualTo(allowed);
  }

  @Test
  void requiresHttpsForAuthAndServiceUrls() {
    assertThatThrownBy(() -> createSettings("http://a.example"))
        .isInstanceOf(InvalidInputException.class);
    assertThatThrownBy(() -> createToken("http://a.example/"))
        .hasMessageContaining("soap_instance_url");
    assertThat(createToken("https://a.example/").service())
        .hasToString("https://a.example/Service.asmx");
  }

  @Test
  void omitsSecretsFromToString() {
    assertThat(createSettings("https://a.example") + " " + createToken("https://a.example/"))
        .contains("a.example")
        .doesNotContain("hidden");
  }

  private static SoapSettings createSettings(String url) {
    Duration duration = Duration.ofSeconds(1);
    return new SoapSettings(
        URI.create(url),
        "hidden",
        "hidden",
        null,
        List.of(),
        ZoneOffset.UTC,
        1,
        duration,
        0,
        duration);
  }

  private static Token createToken(String instanceUrl) {
    return Token.from(
        Json.MAPPER.valueToTree(
            Map.of("access_token", "hidden", "soap_instance_url", instanceUrl)));
  }
}
