package dev.longview.server.remote;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.config.Secrets;
import dev.longview.config.SettingsSource;
import java.nio.file.Path;

/**
 * Identifies a configuration file by its path and the digest of its text. Both are empty if there
 * is no file.
 */
public record ConfigFile(String path, String digest) {
  public static final ConfigFile NONE = new ConfigFile("", "");

  public static ConfigFile of(Path file) {
    return new ConfigFile(
        file.normalize().toString(), Secrets.computeSha256(SettingsSource.readText(file)));
  }

  /**
   * Rejects a command whose configuration differs from {@code serviceConfig}, because the command
   * would run with the service's settings.
   */
  public void checkSameAs(ConfigFile serviceConfig) {
    if (equals(NONE) || digest.equals(serviceConfig.digest)) {
      return;
    }
    if (path.equals(serviceConfig.path)) {
      throw new InvalidInputException(
          path + " has changed since `longview run` read it. Restart the service to apply it.");
    }
    throw new InvalidInputException(
        ("`longview run` holds this data directory with %s, but this command has %s."
                + " Give both the same configuration, or stop the service.")
            .formatted(
                serviceConfig.equals(NONE) ? "no configuration file" : serviceConfig.path, path));
  }
}
