package dev.longview.streams.recovery;

import dev.longview.storage.kafka.KafkaClients;
import dev.longview.streams.state.OrderedKeyValueStore;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Writes one changelog partition through the store interface. Keys must be written in order. It
 * caches only the entries written since the last {@link #flushAndClearCache}; they include the last
 * block, the only one that is read back.
 */
final class ChangelogWriter implements OrderedKeyValueStore {
  private final Producer<byte[], byte[]> producer;
  private final TopicPartition partition;
  private final NavigableMap<byte[], byte[]> cache = new TreeMap<>(Arrays::compareUnsigned);
  private final List<Future<?>> pendingWrites = new ArrayList<>();

  ChangelogWriter(Producer<byte[], byte[]> producer, TopicPartition partition) {
    this.producer = producer;
    this.partition = partition;
  }

  @Override
  public @Nullable Pair findFirst(byte[] from, byte[] to) {
    Map.Entry<byte[], byte[]> found = cache.ceilingEntry(from);
    return found == null || Arrays.compareUnsigned(found.getKey(), to) > 0
        ? null
        : new Pair(found.getKey(), found.getValue());
  }

  @Override
  public byte @Nullable [] get(byte[] key) {
    return cache.get(key);
  }

  @Override
  public void put(byte[] key, byte @Nullable [] value) {
    cache.compute(key, (same, old) -> value);
    pendingWrites.add(
        producer.send(new ProducerRecord<>(partition.topic(), partition.partition(), key, value)));
  }

  /** Blocks until Kafka has acknowledged every write, and clears the cache. */
  void flushAndClearCache() {
    producer.flush();
    pendingWrites.forEach(KafkaClients::await);
    pendingWrites.clear();
    cache.clear();
  }
}
