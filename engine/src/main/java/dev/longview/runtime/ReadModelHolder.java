package dev.longview.runtime;

import static java.util.Objects.requireNonNull;

import dev.longview.config.Settings;
import dev.longview.embedded.logfile.LogDirectory;
import dev.longview.readmodel.ReadModel;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.RestoreMarker;
import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/**
 * Opens the read model for reading or for writing, and tracks whether it can answer queries without
 * Kafka. Guarded by the lock of {@link HistoryRuntime}.
 */
final class ReadModelHolder {
  private final Settings settings;
  private final StoredSettings storedSettings;
  private final DataDirectory dataDirectory;
  private final DamageGuard damageGuard;
  private @Nullable ReadModel model;

  /** Whether the read model was up to date when it was opened, before the broker started. */
  private boolean upToDateAtOpen;

  ReadModelHolder(
      Settings settings,
      StoredSettings storedSettings,
      DataDirectory dataDirectory,
      DamageGuard damageGuard) {
    this.settings = settings;
    this.storedSettings = storedSettings;
    this.dataDirectory = dataDirectory;
    this.damageGuard = damageGuard;
  }

  boolean isOpen() {
    return model != null;
  }

  /** Returns the model, which must be open. */
  ReadModel getModel() {
    return requireNonNull(model);
  }

  /**
   * Whether the model has every committed record, provided that Kafka has not finished starting.
   */
  boolean isUpToDate() {
    return model != null && upToDateAtOpen && !model.isInvalidated();
  }

  void markOutdated() {
    upToDateAtOpen = false;
  }

  /** Marks the model as outdated if applying the settings will change a table. */
  void markOutdatedIfTablesChanged() {
    upToDateAtOpen = upToDateAtOpen && Catalog.isCurrent(getModel().getMetadataStore(), settings);
  }

  /** Opens the model read-only, if the history is embedded and was shut down cleanly. */
  void openAfterCleanShutdown() {
    if (!settings.kafka().isEmbedded()
        || !new LogDirectory(dataDirectory.getKafkaDirectory()).isInUse()) {
      return;
    }
    dataDirectory.lockForReading();
    if (dataDirectory.wasCleanShutdown()) {
      openForReading();
    }
    if (model != null) {
      HistoryManifest.of(model.getMetadataStore()).ifPresent(HistoryManifest::checkFormat);
      upToDateAtOpen = isUsable(model.getMetadataStore());
    }
  }

  /** Opens the model read-only, if it exists. The data directory must be locked. */
  void openForReading() {
    model = ReadModel.openForReading(dataDirectory.getReadModelDirectory(), getZone()).orElse(null);
  }

  /** Whether the model is open, fully built, and not that of an unfinished restore. */
  boolean isComplete() {
    return model != null
        && model.isFullyBuilt()
        && RestoreMarker.find(model.getMetadataStore()).isEmpty();
  }

  /** Opens or creates the model. It must be closed, and the data directory locked for writing. */
  ReadModel openForWriting(boolean cleanShutdown) {
    ReadModel writableModel =
        ReadModel.openForWriting(
            dataDirectory.getReadModelDirectory(),
            getZone(),
            damageGuard::checkReadModelCanBeRebuilt);
    model = writableModel;
    HistoryManifest.of(writableModel.getMetadataStore()).ifPresent(HistoryManifest::checkFormat);
    if (!cleanShutdown) {
      damageGuard.checkLogFileEndOffsets(writableModel);
    }
    upToDateAtOpen =
        settings.kafka().isEmbedded()
            && cleanShutdown
            && writableModel.isFullyBuilt()
            && isUsable(writableModel.getMetadataStore());
    return writableModel;
  }

  /** Closes the model if it is open. It can then be opened again. */
  void close() {
    upToDateAtOpen = false;
    if (model != null) {
      model.close();
      model = null;
    }
  }

  private boolean isUsable(MetadataStore metadataStore) {
    Catalog.checkChanges(metadataStore, Catalog.listConfiguredChanges(metadataStore, settings));
    return RestoreMarker.find(metadataStore).isEmpty();
  }

  private ZoneId getZone() {
    return storedSettings.resolve().core().zone();
  }
}
