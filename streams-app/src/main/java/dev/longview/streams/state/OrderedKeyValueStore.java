package dev.longview.streams.state;

import org.jspecify.annotations.Nullable;

/**
 * The store operations that {@link BlockStore} needs. It is backed by RocksDB in the topology, and
 * by a changelog in a rebuild.
 */
public interface OrderedKeyValueStore {
  /** A key with its value. */
  @SuppressWarnings("ArrayRecordComponent") // Pairs are never compared with equals.
  record Pair(byte[] key, byte[] value) {}

  /**
   * Returns the first pair whose key is between {@code from} and {@code to}, both inclusive, or
   * null.
   */
  @Nullable Pair findFirst(byte[] from, byte[] to);

  byte @Nullable [] get(byte[] key);

  /** Stores the value, or removes the key if the value is null. */
  void put(byte[] key, byte @Nullable [] value);
}
