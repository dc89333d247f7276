package dev.longview.connect;

import static org.apache.kafka.common.config.ConfigDef.Importance.HIGH;
import static org.apache.kafka.common.config.ConfigDef.Importance.MEDIUM;
import static org.apache.kafka.common.config.ConfigDef.Type.BOOLEAN;
import static org.apache.kafka.common.config.ConfigDef.Type.PASSWORD;
import static org.apache.kafka.common.config.ConfigDef.Type.STRING;

import dev.longview.schema.registry.RegistrySettings;
import java.net.URI;
import java.nio.file.Path;
import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.types.Password;
import org.jspecify.annotations.Nullable;

/**
 * The converter's settings. The schema registry settings have the same names as in Confluent's
 * converters.
 */
final class ConverterSettings {
  static final String URL = "schema.registry.url";
  static final String USER_INFO = "basic.auth.user.info";
  static final String TOKEN = "bearer.auth.token";
  static final String TRUST_STORE = "schema.registry.ssl.truststore";
  static final String KEY_STORE = "schema.registry.ssl.keystore";
  static final String LOCATION = ".location";
  static final String STORE_PASSWORD = ".password";
  static final String ZONED_TIMESTAMPS = "timestamps.zoned";
  static final String NUL_REPLACEMENT = "nul.replacement";

  static final ConfigDef DEFINITION =
      new ConfigDef()
          .define(URL, STRING, HIGH, "The schema registry's URL.")
          .define(USER_INFO, PASSWORD, null, MEDIUM, "USER:PASSWORD for the registry.")
          .define(TOKEN, PASSWORD, null, MEDIUM, "A bearer token for the registry.")
          .define(TRUST_STORE + LOCATION, STRING, null, MEDIUM, "The certificates to trust.")
          .define(
              TRUST_STORE + STORE_PASSWORD, PASSWORD, null, MEDIUM, "The trust store's password.")
          .define(KEY_STORE + LOCATION, STRING, null, MEDIUM, "The client's certificate and key.")
          .define(KEY_STORE + STORE_PASSWORD, PASSWORD, null, MEDIUM, "The key store's password.")
          .define(
              ZONED_TIMESTAMPS,
              BOOLEAN,
              false,
              MEDIUM,
              "Emits instants as Debezium's ZonedTimestamp instead of Connect's Timestamp, which"
                  + " JDBC sinks store without a time zone.")
          .define(
              NUL_REPLACEMENT,
              STRING,
              null,
              MEDIUM,
              "Replaces the character U+0000 in text, for databases that reject it.");

  private final AbstractConfig values;

  ConverterSettings(Map<String, ?> properties) {
    values = new AbstractConfig(DEFINITION, properties, false);
  }

  RegistrySettings createRegistrySettings() {
    return new RegistrySettings(
        URI.create(values.getString(URL)),
        createCredentials(),
        createStore(TRUST_STORE),
        createStore(KEY_STORE));
  }

  boolean usesZonedTimestamps() {
    return values.getBoolean(ZONED_TIMESTAMPS);
  }

  @Nullable String getNulReplacement() {
    return values.getString(NUL_REPLACEMENT);
  }

  private RegistrySettings.@Nullable Credentials createCredentials() {
    String userInfo = getSecret(USER_INFO);
    String token = getSecret(TOKEN);
    if (userInfo == null) {
      return token == null ? null : new RegistrySettings.Bearer(token);
    }
    String[] parts = userInfo.split(":", 2);
    if (parts.length < 2 || token != null) {
      throw new ConfigException(
          USER_INFO + " must be USER:PASSWORD, and can't be used together with " + TOKEN);
    }
    return new RegistrySettings.Basic(parts[0], parts[1]);
  }

  private RegistrySettings.@Nullable Store createStore(String keyPrefix) {
    String file = values.getString(keyPrefix + LOCATION);
    return file == null
        ? null
        : new RegistrySettings.Store(Path.of(file), getSecret(keyPrefix + STORE_PASSWORD));
  }

  private @Nullable String getSecret(String name) {
    Password password = values.getPassword(name);
    return password == null ? null : password.value();
  }
}
