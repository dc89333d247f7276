package dev.longview.interop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.embedded.Ports;
import dev.longview.schema.avro.AvroSchemas;
import dev.longview.schema.registry.IncompatibleSchemaException;
import dev.longview.schema.registry.RegistrySettings;
import dev.longview.schema.registry.RestSchemaRegistry;
import dev.longview.schema.registry.SchemaId;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.schema.registry.UnknownSchemaException;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Tests {@link RestSchemaRegistry} against Apicurio, a third-party registry. */
@EnabledIfSystemProperty(
    named = "apicurio",
    matches = "true",
    disabledReason = "Apicurio is fetched only under -Papicurio")
class ApicurioIT {
  private static TestProcess server;
  private static URI url;

  @BeforeAll
  static void startRegistry(@TempDir Path directory) {
    int port = Ports.findFree();
    url = URI.create("http://127.0.0.1:" + port + "/apis/ccompat/v7");
    Path jar = TestEnvironment.PROJECT_ROOT.resolve("interop/target/apicurio/quarkus-run.jar");
    server =
        new TestProcess(
            directory,
            Map.of(
                "QUARKUS_HTTP_PORT",
                Integer.toString(port),
                "QUARKUS_HTTP_HOST",
                "127.0.0.1",
                "QUARKUS_MANAGEMENT_PORT",
                "0",
                "QUARKUS_MANAGEMENT_HOST",
                "127.0.0.1"),
            List.of(
                TestEnvironment.JAVA_EXECUTABLE,
                "-XX:TieredStopAtLevel=1",
                "-jar",
                jar.toString()));
    server.waitUntil(() -> server.toString().contains("Listening on"));
  }

  @AfterAll
  static void stopRegistry() {
    server.close();
  }

  @Test
  void roundTripsEveryBuiltInSchemaWithStableId() {
    for (TableDefinition table : BuiltInTables.ALL) {
      String subject = "longview.history." + table.name() + "-value";
      Schema schema = AvroSchemas.of(table);
      int id = createClient().register(subject, schema);

      assertThat(createClient().register(subject, schema)).isEqualTo(id);
      assertThat(createClient().getSchema(id)).isEqualTo(schema);
      assertThat(createClient().getLatestSchema(subject)).isEqualTo(schema);
    }
  }

  @Test
  void setsBackwardTransitiveCompatibilityAndRejectsTypeChange() throws IOException {
    Schema longFieldSchema = SchemaBuilder.record("r").fields().optionalLong("a").endRecord();
    Schema stringFieldSchema = SchemaBuilder.record("r").fields().optionalString("a").endRecord();
    createClient().register("evolving", longFieldSchema);
    Schema schemaWithoutField = SchemaBuilder.record("r").fields().optionalLong("b").endRecord();
    createClient().register("evolving", schemaWithoutField);

    try (InputStream compatibilityConfig =
        URI.create(url + "/config/evolving").toURL().openStream()) {
      assertThat(compatibilityConfig).asString(UTF_8).contains("BACKWARD_TRANSITIVE");
    }
    assertThatThrownBy(() -> createClient().register("evolving", stringFieldSchema))
        .isInstanceOf(IncompatibleSchemaException.class);
    assertThat(createClient().getLatestSchema("evolving")).isEqualTo(schemaWithoutField);
  }

  /**
   * Rows are decoded by position, so a registry that ignored field order would make values land in
   * the wrong columns.
   */
  @Test
  void assignsNewIdToReorderedColumns() {
    Schema originalSchema =
        SchemaBuilder.record("r").fields().optionalLong("x").optionalLong("y").endRecord();
    Schema reorderedSchema =
        SchemaBuilder.record("r").fields().optionalLong("y").optionalLong("x").endRecord();
    createClient().register("moving", originalSchema);

    assertThat(createClient().getSchema(createClient().register("moving", reorderedSchema)))
        .isEqualTo(reorderedSchema);
  }

  @Test
  void throwsUnknownSchemaForUnregisteredIdOrSubject() {
    assertThatThrownBy(() -> createClient().getSchema(123_456))
        .isInstanceOf(UnknownSchemaException.class);
    assertThatThrownBy(() -> createClient().getSchema(-1))
        .isInstanceOf(UnknownSchemaException.class);
    assertThatThrownBy(() -> createClient().getLatestSchema("none"))
        .isInstanceOf(UnknownSchemaException.class);
    assertThatThrownBy(() ->
            createClient().getWriterSchema(new SchemaId.Guid(new UUID(1, 2)), "input", "history"))
        .isInstanceOf(UnknownSchemaException.class);
  }

  /** Creates a new client for each call, so that no response comes from its cache. */
  private static SchemaRegistry createClient() {
    return new RestSchemaRegistry(RegistrySettings.of(url));
  }
}
