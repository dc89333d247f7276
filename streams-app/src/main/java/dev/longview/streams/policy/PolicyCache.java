package dev.longview.streams.policy;

import dev.longview.storage.metadata.CachingMetadataStore;
import dev.longview.storage.metadata.MetadataStore;
import java.time.ZoneId;

/**
 * Caches the latest {@link PolicySnapshot} for the stream threads. A refresh parses only the
 * metadata entries that have changed. Thread-safe.
 */
public final class PolicyCache {
  private final MetadataStore metadataStore;
  private final Runnable refreshMetadataStore;
  private final ZoneId zone;
  private volatile PolicySnapshot current;

  /**
   * Reads the first snapshot.
   *
   * @param refreshMetadataStore makes every entry that has been written so far visible in {@code
   *     metadataStore}
   */
  public PolicyCache(MetadataStore metadataStore, Runnable refreshMetadataStore, ZoneId zone) {
    this.metadataStore = new CachingMetadataStore(metadataStore);
    this.refreshMetadataStore = refreshMetadataStore;
    this.zone = zone;
    refreshMetadataStore.run();
    current = new PolicySnapshot(this.metadataStore, zone);
  }

  /** Returns the cached snapshot, without refreshing it. */
  public PolicySnapshot getCurrent() {
    return current;
  }

  /**
   * Returns a snapshot with every entry that has been written so far. It is a new one even if no
   * entry has changed, because the verified time of its {@link ClockGuard} advances with uptime.
   */
  public synchronized PolicySnapshot refresh() {
    refreshMetadataStore.run();
    current = current.createSuccessor(metadataStore, zone);
    return current;
  }
}
