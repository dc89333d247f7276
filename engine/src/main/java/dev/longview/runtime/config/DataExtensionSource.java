package dev.longview.runtime.config;

import dev.longview.config.Section;
import dev.longview.source.file.ReadOptions;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One entry under {@code sources.data_extensions}.
 *
 * @param isSnapshot whether it holds the complete table, so that a load deletes the other rows
 * @param interval the time between the service's loads; null if it is not loaded on a schedule
 */
public record DataExtensionSource(
    DataExtensionAddress address,
    ReadOptions options,
    boolean isSnapshot,
    @Nullable Duration interval) {
  static Map<String, DataExtensionSource> readAll(Section sources) {
    Section section = sources.getSection("data_extensions");
    Map<String, DataExtensionSource> sourcesByName = new LinkedHashMap<>();
    for (String name : section.listKeys()) {
      if (name.equals(SftpSection.NAME) || sources.getSection("files").has(name)) {
        section.addError(name, "has the name of another source: give it another");
      } else if (!name.matches("[A-Za-z][\\w-]{0,63}")) {
        section.addError(
            name, "must be a letter, then up to 63 letters, digits, underscores or hyphens");
      }
      Section source = section.getSection(name);
      sourcesByName.put(
          name,
          new DataExtensionSource(
              DataExtensionAddress.read(source),
              FileSource.readOptions(source),
              source.readBoolean("snapshot").orElse(false),
              source.readDuration("interval").orElse(null)));
    }
    return sourcesByName;
  }
}
