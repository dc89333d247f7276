package dev.longview.readmodel;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Values that are derived from one committed state of the read model, and shared by the snapshots
 * of that state. Thread-safe.
 */
final class SnapshotCache {
  private record Entry(List<?> arguments, Object value) {}

  /** Holds the cache of the latest committed state. */
  static final class Holder {
    /** Null during a commit, when a new snapshot may see either state. */
    private volatile @Nullable SnapshotCache current = new SnapshotCache();

    /** Runs {@code commit}, and replaces the cache with an empty one. */
    synchronized void runCommit(Runnable commit) {
      current = null;
      try {
        commit.run();
      } finally {
        current = new SnapshotCache();
      }
    }

    /**
     * Call it before a snapshot's first read, and call its result after that read. The result
     * supplies the shared cache, or a private one if a commit has overlapped the period between the
     * two calls.
     */
    Supplier<SnapshotCache> createResolver() {
      SnapshotCache cache = current;
      return () -> cache != null && cache.equals(current) ? cache : new SnapshotCache();
    }
  }

  private final Map<String, Entry> entriesByName = new ConcurrentHashMap<>();

  /** See {@link Snapshot#getCached}. Concurrent callers may each run {@code loader}. */
  @SuppressWarnings("unchecked") // Each name has one caller, and so one type.
  <T> T get(String name, List<?> arguments, Supplier<T> loader) {
    Entry entry = entriesByName.get(name);
    if (entry == null || !entry.arguments().equals(arguments)) {
      entry = new Entry(arguments, loader.get());
      entriesByName.put(name, entry);
    }
    return (T) entry.value();
  }
}
