package dev.longview.runtime.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.errors.InvalidInputException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** These tests only read settings: none of them opens a connection. */
class IcebergTargetTest {
  @Test
  void needsOnlyDirectoryForLocalWarehouse() {
    IcebergTarget target = parseTarget("warehouse: lake");

    assertThat(target.findDirectory()).contains(Path.of("lake").toAbsolutePath());
    assertThat(target.namespace()).isEqualTo("longview");
    assertThat(target.catalogUri()).isNull();
  }

  @Test
  void givesOtherS3ServerExplicitRegionAndOmitsSecretsFromToString() {
    IcebergTarget target =
        parseTarget(
            """
            warehouse: "s3://bucket/lake/",
              catalog: {uri: "jdbc:postgresql://db.example/lake", user: me, password: hidden},
              s3: {endpoint: "https://s3.example", access_key_id: id, secret_access_key: hidden},
              properties: {s3.sse.type: s3}\
            """);

    assertThat(target.warehouse()).isEqualTo("s3://bucket/lake");
    assertThat(target.properties())
        .containsEntry("client.region", "us-east-1")
        .containsEntry("s3.path-style-access", "true")
        .containsEntry("jdbc.password", "hidden")
        .containsEntry("s3.sse.type", "s3");
    assertThat(target.toString()).doesNotContain("hidden");
  }

  @Test
  void passesWarehouseNameToRestCatalog() {
    IcebergTarget target =
        parseTarget("warehouse: sales, catalog: {uri: \"https://catalog.example/api\"}");

    assertThat(target.hasRestCatalog()).isTrue();
    assertThat(target.warehouse()).isEqualTo("sales");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          namespace: a | iceberg.warehouse: is missing
          warehouse: "gs://bucket" | must be a directory or s3://
          warehouse: "s3://bucket" | iceberg.catalog: is missing
          warehouse: a, namespace: ../b | iceberg.namespace: must be
          warehouse: a, catalog: {user: me} | catalog.uri: is missing
          warehouse: a, catalog: {uri: "thrift://a.example"} | catalog.uri: must start with
          warehouse: a, catalog: {uri: "jdbc:postgresql://a.example/b?password=hidden"} | must not contain a login
          warehouse: a, s3: {endpoint: "https://s3.example"} | s3.secret_access_key: is missing
          warehouse: a, s3: {secret_access_key: hidden} | s3.access_key_id: is missing
          """)
  void refusesInvalidSettings(String settings, String expectedMessage) {
    assertThatThrownBy(() -> parseTarget(settings))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining(expectedMessage)
        .hasMessageNotContaining("hidden");
  }

  private static IcebergTarget parseTarget(String settings) {
    return (IcebergTarget)
        RuntimeSettings.parse("destinations: {lake: {iceberg: {" + settings + "}}}")
            .destinations()
            .getFirst()
            .target()
            .get();
  }
}
