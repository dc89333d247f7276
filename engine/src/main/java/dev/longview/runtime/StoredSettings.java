package dev.longview.runtime;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import dev.longview.config.HistorySettings;
import dev.longview.config.Settings;
import dev.longview.runtime.config.RuntimeSettings;
import dev.longview.storage.metadata.AuditEntry;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataBatch;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.WriteOperation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Combines a command's configuration with the {@link HistorySettings} in the metadata store: an
 * explicit key overrides the stored value, and an omitted key inherits it. Thread-safe.
 */
public final class StoredSettings {
  static final String ID = "history";

  /**
   * The marker file with which format 1 recorded that a history has non-default settings, without
   * their values.
   */
  private static final String FORMAT_1_MARKER = "configured";

  private final RuntimeSettings configured;
  private final DataDirectory dataDirectory;
  private final StoredSettingsLookup lookup;

  private volatile @Nullable RuntimeSettings effective;
  private HistorySettings inherited = HistorySettings.NONE;
  private boolean inUse;
  private boolean persisted;

  StoredSettings(RuntimeSettings configured, DataDirectory dataDirectory) {
    this.configured = configured;
    this.dataDirectory = dataDirectory;
    lookup = new StoredSettingsLookup(configured.core().kafka(), dataDirectory);
  }

  /** The effective settings. It takes no lock on the data directory, and starts no broker. */
  RuntimeSettings resolve() {
    RuntimeSettings resolved = effective;
    return resolved != null ? resolved : resolveOnce();
  }

  /** Resolves the settings from {@code metadataStore}, which a repair has reconstructed. */
  public synchronized void resolveFrom(MetadataStore metadataStore) {
    effective = combine(metadataStore.get(MetadataTypes.SETTINGS, ID));
  }

  private synchronized RuntimeSettings resolveOnce() {
    RuntimeSettings resolved = effective;
    if (resolved == null) {
      resolved = combine(lookup.find());
      effective = resolved;
    }
    return resolved;
  }

  /**
   * Throws instead of applying the defaults to a format 1 history that is known to have non-default
   * settings.
   */
  void checkFormat1SettingsKnown() {
    if (Files.exists(getMarkerPath())
        && configured.history().values().isEmpty()
        && lookup.find().isEmpty()) {
      throw new InvalidInputException(
          """
          This history has its own `zone`, `versions` or lifetimes of `topics`, which are not \
          stored yet, and this command sets none of them. Run one command that writes with \
          --config FILE, which stores them.
          To use the defaults, delete %s.\
          """
              .formatted(getMarkerPath()));
    }
  }

  /**
   * Checks the result of {@link #resolve} against {@code metadataStore}. Call it before any topic
   * is altered.
   */
  synchronized void verify(MetadataStore metadataStore) {
    inUse = true;
    Optional<HistorySettings> stored = metadataStore.get(MetadataTypes.SETTINGS, ID);
    if (!combine(stored).hasSameHistoryValues(resolve())) {
      lookup.updateCache(stored.orElse(HistorySettings.NONE));
      throw new LongviewException(
          "The history's stored settings changed while this command was starting. Run it again.");
    }
  }

  /**
   * The first call stores and audits the explicit keys. Later calls only check them, so that a
   * service does not revert a change that another process has made since.
   */
  synchronized void persistConfigured(KafkaMetadataStore metadataStore, Instant now) {
    Optional<HistorySettings> stored = metadataStore.get(MetadataTypes.SETTINGS, ID);
    HistorySettings previous = stored.orElse(HistorySettings.NONE);
    if (persisted) {
      RuntimeSettings current =
          RuntimeSettings.defaults().withStored(inherited.withOverrides(previous));
      if (!current.hasSameHistoryValues(resolve())) {
        throw new LongviewException(
            "Another process has changed the history's settings to %s. Restart this one with the same values, or with none."
                .formatted(previous.values()));
      }
      return;
    }
    boolean hasMarker = Files.exists(getMarkerPath());
    HistorySettings next = previous.withOverrides(configured.history());
    if (stored.isPresent() && next.equals(previous)) {
      lookup.updateCache(next);
    } else {
      boolean isInitial =
          stored.isEmpty() && (hasMarker || WriteOperation.getLastId(metadataStore) == 0);
      store(metadataStore, isInitial ? next : previous, next, now);
    }
    if (hasMarker) {
      dataDirectory.setMarkerFile(FORMAT_1_MARKER, false);
    }
    persisted = true;
  }

  /**
   * Makes a backup's settings the fallback for keys that are neither configured nor stored.
   *
   * @param backupZone the manifest's zone, which is all that a format 1 backup records
   */
  public synchronized void inheritFromBackup(MetadataStore backupMetadata, String backupZone) {
    HistorySettings fallback =
        ZoneId.of(backupZone).equals(Settings.DEFAULT_ZONE)
            ? HistorySettings.NONE
            : new HistorySettings(Map.of("zone", backupZone));
    HistorySettings backupSettings =
        backupMetadata.get(MetadataTypes.SETTINGS, ID).orElse(fallback);
    RuntimeSettings resolved =
        configured.withStored(
            backupSettings.withOverrides(lookup.find().orElse(HistorySettings.NONE)));
    if (inUse && !resolved.hasSameHistoryValues(resolve())) {
      throw new InvalidInputException(
          "The backup has the settings %s, and this history is running with others. Stop `longview run`, then restore."
              .formatted(backupSettings.values()));
    }
    inherited = backupSettings;
    effective = resolved;
  }

  /** Stores the settings from {@link #inheritFromBackup}, once the history is known to be empty. */
  public synchronized void storeInherited(KafkaMetadataStore metadataStore, Instant now) {
    HistorySettings stored =
        metadataStore.get(MetadataTypes.SETTINGS, ID).orElse(HistorySettings.NONE);
    store(
        metadataStore,
        inherited,
        inherited.withOverrides(stored).withOverrides(configured.history()),
        now);
  }

  private void store(
      KafkaMetadataStore metadataStore,
      HistorySettings previous,
      HistorySettings next,
      Instant now) {
    MetadataBatch batch = new MetadataBatch().put(MetadataTypes.SETTINGS, ID, next);
    next.values()
        .forEach((key, value) -> {
          String oldValue = previous.values().getOrDefault(key, "the default");
          if (!value.equals(oldValue)) {
            String detail = "%s: from %s to %s".formatted(key, oldValue, value);
            batch.addAuditEntry(
                AuditEntry.of(now, AuditEntry.getProcessUser(), "change setting", detail));
          }
        });

    // A crash between these steps leaves no cache, never a stale one.
    lookup.deleteCache();
    metadataStore.write(batch);
    lookup.updateCache(next);
  }

  private RuntimeSettings combine(Optional<HistorySettings> stored) {
    return configured.withStored(inherited.withOverrides(stored.orElse(HistorySettings.NONE)));
  }

  private Path getMarkerPath() {
    return dataDirectory.getRoot().resolve(FORMAT_1_MARKER);
  }
}
