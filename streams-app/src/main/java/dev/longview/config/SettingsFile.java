package dev.longview.config;

import dev.longview.common.errors.InvalidInputException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * Reads the {@link Settings} in {@code longview.yaml}. Every method throws {@link
 * InvalidInputException} listing all problems. The sections that only a running Longview reads are
 * not validated.
 */
public final class SettingsFile {
  private SettingsFile() {}

  public static Settings createDefaults() {
    return from(SettingsSource.empty());
  }

  public static Settings read(Path file, Map<String, String> environment) {
    return from(SettingsSource.ofFile(file, environment));
  }

  public static Settings parse(String yaml) {
    return from(SettingsSource.ofText(yaml));
  }

  private static Settings from(SettingsSource source) {
    return source.read(root -> {
      List.of("sources", "service", "backup").forEach(root::ignoreKey);
      root.getSection("versions").ignoreKey("every");
      return Settings.read(root, source);
    });
  }
}
