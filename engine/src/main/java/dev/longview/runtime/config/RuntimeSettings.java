package dev.longview.runtime.config;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.config.Deferred;
import dev.longview.config.HistorySettings;
import dev.longview.config.Section;
import dev.longview.config.Settings;
import dev.longview.config.SettingsSource;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * All of {@code longview.yaml}: the {@link Settings} of the topology, and the sections that only a
 * running Longview reads. Each factory throws {@link InvalidInputException} listing all problems.
 *
 * @param history the keys that are stored with the history, as far as the file sets them
 */
public record RuntimeSettings(
    Settings core,
    Map<String, Deferred<FileSource>> fileSources,
    Map<String, DataExtensionSource> dataExtensionSources,
    Optional<SoapSection> soap,
    Optional<SftpSection> sftp,
    List<DestinationSettings> destinations,
    ServiceSettings service,
    HistorySettings history,
    SettingsSource source) {

  public static RuntimeSettings defaults() {
    return from(SettingsSource.empty());
  }

  public static RuntimeSettings read(Path file, Map<String, String> environment) {
    return from(SettingsSource.ofFile(file, environment));
  }

  public static RuntimeSettings parse(String yaml) {
    return from(SettingsSource.ofText(yaml));
  }

  private static RuntimeSettings from(SettingsSource source) {
    return source.read(root -> {
      Settings core = Settings.read(root, source);
      Section sources = root.getSection("sources");
      return new RuntimeSettings(
          core,
          FileSource.readAll(sources.getSection("files")),
          DataExtensionSource.readAll(sources),
          SoapSection.read(sources, core.zone()),
          SftpSection.read(sources),
          DestinationSettings.readAll(root),
          ServiceSettings.read(root),
          HistorySettings.read(root),
          source);
    });
  }

  /**
   * Returns these settings with each omitted key taken from {@code stored}.
   *
   * @throws InvalidInputException if the combined retention durations contradict each other
   */
  public RuntimeSettings withStored(HistorySettings stored) {
    Map<String, String> omitted = new TreeMap<>(stored.values());
    omitted.keySet().removeAll(history.values().keySet());
    return omitted.isEmpty() && core.storageRetention().isConsistent()
        ? this
        : from(source.withStoredValues(omitted));
  }

  /** Whether both give the same value to every key of {@link HistorySettings}. */
  public boolean hasSameHistoryValues(RuntimeSettings other) {
    return core.zone().equals(other.core.zone())
        && core.storageRetention().equals(other.core.storageRetention())
        && service.versionInterval().equals(other.service.versionInterval());
  }
}
