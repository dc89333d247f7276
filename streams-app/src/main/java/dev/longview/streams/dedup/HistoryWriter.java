package dev.longview.streams.dedup;

import dev.longview.storage.record.Provenance;
import org.jspecify.annotations.Nullable;

/** Receives the records to append to one table's history topic. */
public interface HistoryWriter {
  /**
   * Adds one record.
   *
   * @param value null for a tombstone
   * @param loadTime in epoch millis
   */
  void write(Provenance.Change change, byte[] key, byte @Nullable [] value, long loadTime);

  /** Sends the records added so far. It must be called before their transaction commits. */
  void flush();
}
