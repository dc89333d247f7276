package dev.longview.config;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.schema.registry.RegistrySettings;
import java.net.URI;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads the connection settings of a cluster's Schema Registry. */
final class RegistrySection {
  private RegistrySection() {}

  static Optional<RegistrySettings> read(Section root, KafkaSettings kafka) {
    Section registry = root.getSection("registry");
    if (kafka.isEmbedded() && !registry.isEmpty()) {
      root.addError(
          "registry", "needs kafka.bootstrap.servers: embedded mode has its own registry");
    }
    if (!kafka.isEmbedded() && !registry.has("url")) {
      registry.addError("url", "is missing: a cluster needs its Schema Registry");
    }
    Optional<String> url = registry.readText("url");
    Optional<String> user = registry.readText("user");
    String password = registry.readText("password").orElse("");
    Optional<String> token = registry.readText("token");
    RegistrySettings.Store trustStore = readStore(registry, "truststore");
    RegistrySettings.Store keyStore = readStore(registry, "keystore");
    if (user.isPresent() && token.isPresent()) {
      registry.addError("token", "can't be used together with user");
    }
    try {
      RegistrySettings.Credentials credentials =
          user.isPresent()
              ? new RegistrySettings.Basic(user.get(), password)
              : token.map(RegistrySettings.Bearer::new).orElse(null);
      return url.map(
          text -> new RegistrySettings(URI.create(text), credentials, trustStore, keyStore));
    } catch (InvalidInputException e) {
      root.addError("registry", String.valueOf(e.getMessage()));
    } catch (IllegalArgumentException e) {
      registry.addError("url", "must be a URL such as https://registry:8081");
    }
    return Optional.empty();
  }

  private static RegistrySettings.@Nullable Store readStore(Section registry, String key) {
    String password = registry.readText(key + "_password").orElse(null);
    return registry
        .readPath(key)
        .map(file -> new RegistrySettings.Store(file, password))
        .orElse(null);
  }
}
