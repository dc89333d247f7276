package dev.longview.streams.processor;

import dev.longview.internal.CompactableStore;
import dev.longview.storage.kafka.Topics;
import dev.longview.streams.state.OrderedKeyValueStore;
import java.util.Arrays;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.Stores;
import org.jspecify.annotations.Nullable;

/** The RocksDB store of a partition, with its changelog. */
public final class RocksState implements OrderedKeyValueStore {
  private final KeyValueStore<Bytes, byte[]> store;

  /**
   * The keys written in this transaction. Streams copies every uncommitted write in a range before
   * it returns the first pair, so each range ends at the nearest such key. Otherwise a second pass
   * would take quadratic time.
   */
  private final NavigableSet<Bytes> uncommittedKeys = new TreeSet<>();

  private long bytesWritten;

  RocksState(KeyValueStore<Bytes, byte[]> store) {
    this.store = store;
  }

  public static StoreBuilder<KeyValueStore<Bytes, byte[]>> createStoreBuilder() {
    return Stores.keyValueStoreBuilder(
        CompactableStore.createSupplier(Topics.STATE_STORE), Serdes.Bytes(), Serdes.ByteArray());
  }

  @Override
  public @Nullable Pair findFirst(byte[] from, byte[] to) {
    if (Arrays.compareUnsigned(from, to) > 0) {
      return null;
    }
    Bytes start = Bytes.wrap(from);
    Bytes end = Bytes.wrap(to);
    Bytes nearestUncommitted = uncommittedKeys.ceiling(start);
    if (nearestUncommitted != null && nearestUncommitted.compareTo(end) < 0) {
      end = nearestUncommitted;
    }
    try (KeyValueIterator<Bytes, byte[]> range = store.range(start, end)) {
      if (!range.hasNext()) {
        return null;
      }
      KeyValue<Bytes, byte[]> first = range.next();
      return new Pair(first.key.get(), first.value);
    }
  }

  @Override
  public byte @Nullable [] get(byte[] key) {
    return store.get(Bytes.wrap(key));
  }

  /** A put of null removes the key without the read that {@code delete} makes. */
  @Override
  public void put(byte[] key, byte @Nullable [] value) {
    Bytes wrapped = Bytes.wrap(key);
    store.put(wrapped, value);
    if (value == null) {
      uncommittedKeys.remove(wrapped);
    } else {
      uncommittedKeys.add(wrapped);
      bytesWritten += value.length;
    }
  }

  long getBytesWritten() {
    return bytesWritten;
  }

  void endTransaction() {
    uncommittedKeys.clear();
  }
}
