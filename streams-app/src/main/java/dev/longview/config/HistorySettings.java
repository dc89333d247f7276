package dev.longview.config;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The settings that are stored with a history, excluding retention.
 *
 * @param values each explicitly set key, with its value in configuration file syntax
 */
public record HistorySettings(Map<String, String> values) {
  public static final HistorySettings NONE = new HistorySettings(Map.of());

  private static final List<String> KEYS =
      List.of(
          "zone",
          "versions.keep",
          "versions.max_age",
          "versions.every",
          "topics.delete_within",
          "topics.input_retention",
          "topics.dead_letter_retention");

  public HistorySettings {
    values = Collections.unmodifiableMap(new TreeMap<>(values));
  }

  public static HistorySettings read(Section root) {
    Map<String, String> values = new HashMap<>();
    for (String key : KEYS) {
      int dotIndex = key.indexOf('.');
      Section section = dotIndex < 0 ? root : root.getSection(key.substring(0, dotIndex));
      section.readText(key.substring(dotIndex + 1)).ifPresent(text -> values.put(key, text));
    }
    return new HistorySettings(values);
  }

  public HistorySettings withOverrides(HistorySettings overrides) {
    Map<String, String> merged = new HashMap<>(values);
    merged.putAll(overrides.values);
    return new HistorySettings(merged);
  }
}
