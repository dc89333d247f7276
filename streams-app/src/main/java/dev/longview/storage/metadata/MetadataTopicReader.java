package dev.longview.storage.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.longview.storage.kafka.EndOffsetPoller;
import dev.longview.storage.kafka.KafkaClients;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Reads the committed records of the metadata topic. With a {@link ChunkCache}, it writes each long
 * run of digest chunks to the cache, and skips the runs that the cache already has. Not
 * thread-safe.
 */
final class MetadataTopicReader implements AutoCloseable {
  /** Skipping a run wastes about one fetch, so a shorter run is read. */
  private static final int MIN_CACHED_RUN_CHARACTERS = 1 << 20;

  private static final Duration POLL_TIMEOUT = Duration.ofMillis(20);

  /**
   * The result of {@link #readToEnd}.
   *
   * @param jsonByTypeAndId the last value of each changed entry; null if it was removed
   * @param cachedChunks by id; they replace any other value of the same entry
   */
  record Changes(
      Map<String, Map<String, @Nullable String>> jsonByTypeAndId,
      Map<String, Supplier<String>> cachedChunks) {}

  private final KafkaClients kafkaClients;
  private final TopicPartition partition;
  private final KafkaConsumer<byte[], byte[]> consumer;
  private final @Nullable ChunkCache cache;
  private final List<MetadataRecord> run = new ArrayList<>();
  private long runFirstOffset;
  private long runEndOffset;
  private @Nullable String lastJson;

  /** Changes that were read but not yet returned. They survive a failed read. */
  private Changes pendingChanges = new Changes(new HashMap<>(), new HashMap<>());

  MetadataTopicReader(KafkaClients kafkaClients, @Nullable Path cacheDirectory) {
    this.kafkaClients = kafkaClients;
    partition = new TopicPartition(kafkaClients.getTopics().getMetadataTopic(), 0);
    cache = cacheDirectory == null ? null : new ChunkCache(kafkaClients, partition, cacheDirectory);
    consumer = kafkaClients.createConsumer();
    consumer.assign(List.of(partition));
    consumer.seekToBeginning(List.of(partition));
    if (cache != null) {
      skipCachedRuns(cache);
    }
  }

  static boolean isChunk(MetadataRecord record) {
    return record.kind().equals(MetadataTypes.ERASURE_DIGESTS.name()) && record.json() != null;
  }

  /** Returns the changes since the last call. They never include only part of a transaction. */
  Changes readToEnd() {
    // An end offset can be inside a transaction that commits during the read. The next end offset
    // is after its commit marker, so read until there are no new records.
    long recordCount;
    do {
      recordCount = pollTo(fetchEndOffset(), this::addRecord);
    } while (recordCount > 0);
    finishRun();
    Changes changes = pendingChanges;
    pendingChanges = new Changes(new HashMap<>(), new HashMap<>());
    return changes;
  }

  private void skipCachedRuns(ChunkCache chunkCache) {
    List<ChunkFile> files = chunkCache.openFiles();
    long endOffset = files.isEmpty() ? 0 : fetchEndOffset();
    for (ChunkFile file : files) {
      if (file.firstOffset() >= consumer.position(partition)
          && file.endOffset() <= endOffset
          && readUpToRun(file)) {
        pendingChanges.cachedChunks().putAll(chunkCache.createSuppliers(file));
        consumer.seek(partition, file.endOffset());
      } else {
        chunkCache.deleteFile(file.path());
      }
    }
  }

  /** Reads the records before {@code file}, and returns whether the next record is its first. */
  private boolean readUpToRun(ChunkFile file) {
    byte[] expectedKey =
        MetadataTypes.ERASURE_DIGESTS
            .formatKey(file.extents().firstEntry().getKey())
            .getBytes(UTF_8);
    AtomicBoolean found = new AtomicBoolean();
    pollTo(
        file.firstOffset() + 1,
        record -> {
          if (record.offset() < file.firstOffset()) {
            addRecord(record);
          } else if (record.offset() == file.firstOffset()) {
            found.set(Arrays.equals(record.key(), expectedKey));
          }
        });
    finishRun();
    consumer.seek(partition, file.firstOffset());
    return found.get();
  }

  private void addRecord(ConsumerRecord<byte[], byte[]> consumerRecord) {
    MetadataRecord record = MetadataRecord.of(consumerRecord);
    // Format 1 has millions of consecutive entries with one value, which must share a string.
    lastJson = Objects.equals(lastJson, record.json()) ? lastJson : record.json();
    pendingChanges
        .jsonByTypeAndId()
        .computeIfAbsent(record.kind(), _ -> new HashMap<>())
        .put(record.id(), lastJson);
    if (isChunk(record)) {
      runFirstOffset = run.isEmpty() ? consumerRecord.offset() : runFirstOffset;
      runEndOffset = consumerRecord.offset() + 1;
      run.add(record);
    } else if (!run.isEmpty()) {
      finishRun();
    }
  }

  private void finishRun() {
    List<MetadataRecord> records = List.copyOf(run);
    run.clear();
    if (cache != null
        && records.stream().mapToLong(record -> requireNonNull(record.json()).length()).sum()
            >= MIN_CACHED_RUN_CHARACTERS) {
      cache
          .writeFile(runFirstOffset, runEndOffset, records)
          .map(cache::createSuppliers)
          .ifPresent(pendingChanges.cachedChunks()::putAll);
    }
  }

  private long pollTo(long endOffset, Consumer<ConsumerRecord<byte[], byte[]>> action) {
    return EndOffsetPoller.pollToEndOffsets(
        consumer,
        Map.of(partition, endOffset),
        () -> consumer.poll(POLL_TIMEOUT),
        records -> records.forEach(action));
  }

  private long fetchEndOffset() {
    return requireNonNull(kafkaClients.fetchEndOffsets(List.of(partition)).get(partition));
  }

  @Override
  public void close() {
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }
}
