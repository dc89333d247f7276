package dev.longview.service.ingest.file;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.config.DataExtensionAddress;
import dev.longview.runtime.config.DataExtensionSource;
import dev.longview.service.Progress;
import dev.longview.source.file.ReadOptions;
import dev.longview.storage.metadata.WriteOperation;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Applies the settings of {@code sources.data_extensions} to loads, and runs the scheduled ones.
 */
public final class DataExtensionLoader {
  private static final Logger LOG = LoggerFactory.getLogger(DataExtensionLoader.class);

  private final HistoryRuntime runtime;

  public DataExtensionLoader(HistoryRuntime runtime) {
    this.runtime = runtime;
  }

  /**
   * Creates a request for the configured source {@code name}.
   *
   * @throws InvalidInputException if {@code name} is not under {@code sources.data_extensions}
   */
  LoadRequest createRequest(String name) {
    Set<String> names = runtime.getRuntimeSettings().dataExtensionSources().keySet();
    if (!names.contains(name)) {
      throw new InvalidInputException(
          "There is no source %s. Under sources.data_extensions, the configuration has %s."
              .formatted(name, names.isEmpty() ? "none" : String.join(", ", names)));
    }
    return LoadRequest.of(FileSelection.ofSource(name));
  }

  /** Loads the source {@code name} for the service. An empty data extension records no load. */
  public void loadOnSchedule(String name) {
    LoadRequest request = applyDefaults(createRequest(name));
    try (InputResolver inputs = new InputResolver(runtime, Progress.NONE)) {
      FileRequest files = inputs.resolve(request);
      if (files.files().getFirst().size() == 0) {
        return;
      }
      FileLoader loader = new FileLoader(runtime, Progress.NONE);
      WriteOperation load =
          request.snapshot()
              ? new FullSnapshot(runtime, loader, false).load(files).load()
              : loader.load(WriteOperation.PICK_UP, files).load();
      if (load.sumCounts().rejected() > 0) {
        LOG.warn(
            "Load {} of source {} rejected rows. `longview rejects` lists them.", load.id(), name);
      }
    }
  }

  /**
   * Replaces the name of a data extension source with its input and settings, and defaults the zone
   * of any data extension to that of the API. Any other request is unchanged.
   */
  LoadRequest applyDefaults(LoadRequest request) {
    FileSelection files = request.files();
    DataExtensionSource source =
        runtime.getRuntimeSettings().dataExtensionSources().get(files.sourceName());
    if (source == null
        && files.inputs().stream().noneMatch(LoadInput.DataExtension.class::isInstance)) {
      return request;
    }
    if (files.inputs().size() + (files.sourceName() == null ? 0 : 1) > 1
        || files.pattern() != null) {
      throw new InvalidInputException(
          "A data extension is loaded on its own, without a PATH, --pattern or another source.");
    }
    ZoneId apiZone = DataExtensionAddress.getApiSettings(runtime.getRuntimeSettings()).zone();
    return new LoadRequest(
        source == null ? files : FileSelection.of(new LoadInput.DataExtension(source.address())),
        request
            .options()
            .withDefaults(source == null ? ReadOptions.NONE : source.options())
            .withDefaults(new ReadOptions(null, apiZone, null, null, List.of(), Map.of(), false)),
        request.range(),
        request.days(),
        request.allowNearMatches(),
        request.snapshot() || (source != null && source.isSnapshot()),
        request.confirmed());
  }
}
