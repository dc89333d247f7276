package dev.longview.connect;

import static java.util.stream.Collectors.joining;

import dev.longview.schema.registry.RegistrySettings;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.TableDefinition;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Configures Debezium's JDBC sink to replicate history topics to PostgreSQL tables.
 *
 * <p>Connect displays and stores a configuration in plaintext, so the configuration contains no
 * secrets: each is a reference to an environment variable of the worker.
 */
public final class PostgresSink {
  public static final String PASSWORD_VARIABLE = "LONGVIEW_SINK_PASSWORD";

  // Referenced by name, because Connect's classes are on the classpath only in a worker.
  private static final String CONVERTER_CLASS = "dev.longview.connect.LongviewConverter";
  private static final String BATCH_SIZE = "2000";

  /** The sink reads the table's columns from the database's catalog again for each poll. */
  private static final String MAX_POLL_RECORDS = "10000";

  /**
   * PostgreSQL's system columns. Every table has them, and a user column can't have these names
   * even if quoted.
   */
  private static final Set<String> SYSTEM_COLUMNS =
      Set.of("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid");

  private final Database database;
  private final Map<String, String> converterConfig = new LinkedHashMap<>();
  private final Map<String, String> registrySecrets = new LinkedHashMap<>();

  public PostgresSink(Database database, RegistrySettings registry) {
    this.database = database;
    converterConfig.put(ConverterSettings.URL, registry.url().toString());
    if (registry.credentials() instanceof RegistrySettings.Basic basic) {
      putSecret(ConverterSettings.USER_INFO, "USER_INFO", basic.user() + ":" + basic.password());
    } else if (registry.credentials() instanceof RegistrySettings.Bearer bearer) {
      putSecret(ConverterSettings.TOKEN, "TOKEN", bearer.token());
    }
    putStore(ConverterSettings.TRUST_STORE, "TRUSTSTORE_PASSWORD", registry.trustStore());
    putStore(ConverterSettings.KEY_STORE, "KEYSTORE_PASSWORD", registry.keyStore());
    converterConfig.put(ConverterSettings.ZONED_TIMESTAMPS, "true");
    converterConfig.put(ConverterSettings.NUL_REPLACEMENT, "␀");
  }

  /**
   * Returns the environment variables that the worker needs besides {@link #PASSWORD_VARIABLE},
   * with their values.
   */
  public Map<String, String> getRegistrySecrets() {
    return Map.copyOf(registrySecrets);
  }

  /**
   * Creates the connector definition for one table.
   *
   * @param name the connector's name; also the id of the consumer group, whose offsets store the
   *     sink's progress
   */
  public Connector createConnector(String name, String topic, TableDefinition table) {
    Map<String, String> config = new LinkedHashMap<>();
    config.put("connector.class", "io.debezium.connector.jdbc.JdbcSinkConnector");
    config.put("tasks.max", "1");
    if (table.onDemand()) {
      // A subscription by name would let a broker create the missing topic, without compaction.
      config.put("topics.regex", topic.replace(".", "[.]"));
      config.put("consumer.override.metadata.max.age.ms", "30000");
    } else {
      config.put("topics", topic);
    }
    putConnectionConfig(config);

    // Without a schema qualifier, the sink would match a table of the same name in any schema.
    config.put("collection.name.format", database.schema() + "." + table.name());
    config.put("quote.identifiers", "true");
    config.put("schema.evolution", "basic");
    config.put("primary.key.mode", "record_key");
    config.put("insert.mode", "upsert");
    config.put("delete.enabled", "true");
    // A multi-row upsert fails if it has a key twice, so only a key's last record is written.
    config.put("use.reduction.buffer", "true");
    config.put("batch.size", BATCH_SIZE);

    config.put("consumer.override.group.id", name);
    config.put("consumer.override.isolation.level", "read_committed");
    config.put("consumer.override.max.poll.records", MAX_POLL_RECORDS);
    config.put("errors.tolerance", "none");
    config.put("errors.retry.timeout", "120000");

    for (String converterKey : List.of("key.converter", "value.converter")) {
      config.put(converterKey, CONVERTER_CLASS);
      converterConfig.forEach((key, value) -> config.put(converterKey + "." + key, value));
    }
    config.put("header.converter", "org.apache.kafka.connect.converters.ByteArrayConverter");
    putRenameTransforms(config, table);
    return new Connector(name, config);
  }

  private void putConnectionConfig(Map<String, String> config) {
    config.put("connection.url", database.url());
    config.put("connection.username", database.user());
    config.put("connection.password", formatEnvReference(PASSWORD_VARIABLE));
    // A task uses one connection, but the pool opens five by default.
    config.put("connection.pool.min_size", "1");
    config.put("connection.pool.max_size", "2");
    // The pool ignores driver properties under hibernate.connection. The first property keeps row
    // values out of errors, and therefore out of the worker's log. The second combines a batch's
    // upserts into multi-row statements, which halves the database's CPU time.
    config.put(
        "hibernate.agroal.jdbcProperties", "logServerErrorDetail=false;reWriteBatchedInserts=true");
    // Otherwise Hibernate hides the cause of a connection failure, and reports a missing dialect.
    config.put("hibernate.boot.allow_jdbc_metadata_access", "require");
  }

  private static void putRenameTransforms(Map<String, String> config, TableDefinition table) {
    String renames =
        // A derived table's columns may be unknown, and renaming an absent field has no effect.
        (table.derived()
                ? SYSTEM_COLUMNS.stream().sorted()
                : table.columns().stream().map(Column::name))
            .filter(SYSTEM_COLUMNS::contains)
            .map(column -> column + ":_" + column)
            .collect(joining(","));
    if (renames.isEmpty()) {
      return;
    }
    config.put("transforms", "Key,Value");
    for (String recordPart : List.of("Key", "Value")) {
      String transform = "transforms." + recordPart;
      config.put(
          transform + ".type", "org.apache.kafka.connect.transforms.ReplaceField$" + recordPart);
      config.put(transform + ".renames", renames);
    }
  }

  private void putStore(String key, String variable, RegistrySettings.@Nullable Store store) {
    if (store != null) {
      converterConfig.put(
          key + ConverterSettings.LOCATION, store.file().toAbsolutePath().toString());
      if (store.password() != null) {
        putSecret(key + ConverterSettings.STORE_PASSWORD, variable, store.password());
      }
    }
  }

  private void putSecret(String key, String name, String secret) {
    String variable = "LONGVIEW_SINK_REGISTRY_" + name;
    converterConfig.put(key, formatEnvReference(variable));
    registrySecrets.put(variable, secret);
  }

  private static String formatEnvReference(String variable) {
    return "${env:" + variable + "}";
  }
}
