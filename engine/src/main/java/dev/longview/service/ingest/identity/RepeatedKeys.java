package dev.longview.service.ingest.identity;

import dev.longview.runtime.KafkaRuntime;
import dev.longview.schema.table.KeyCodec;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.batch.TableNumbers;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.TopicReader;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.streams.dedup.DuplicateRecord;
import dev.longview.streams.dedup.KeyHasher;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The keys of one table that a file or a producer has sent again. A repeat that adds no column
 * leaves the stored row unchanged, so only the duplicates topic records it. That topic is read at
 * the first lookup. Loads that have been undone are ignored.
 */
final class RepeatedKeys {
  private final KafkaRuntime kafkaRuntime;
  private final long tableNumber;
  private final KeyCodec keyCodec;
  private final KeyHasher hasher;
  private @Nullable LongSet hashes;

  RepeatedKeys(KafkaRuntime kafkaRuntime, TableDefinition table) {
    this.kafkaRuntime = kafkaRuntime;
    tableNumber = TableNumbers.of(table.name());
    keyCodec = new KeyCodec(table);
    hasher = new KeyHasher(HistoryManifest.of(kafkaRuntime.getMetadataStore()).orElseThrow());
  }

  boolean containsKeyOf(Row row) {
    if (hashes == null) {
      hashes = readHashes();
    }
    return hashes.contains(hasher.hashKey(keyCodec.encode(row)));
  }

  private LongSet readHashes() {
    Set<Long> ignoredLoadIds =
        WriteOperation.listAll(kafkaRuntime.getMetadataStore()).stream()
            .filter(load -> load.isPull() || load.outcome() == WriteOperation.Outcome.UNDONE)
            .map(WriteOperation::id)
            .collect(Collectors.toSet());
    KafkaClients kafkaClients = kafkaRuntime.getKafkaClients();
    TopicPartition partition = new TopicPartition(kafkaClients.getTopics().getDuplicatesTopic(), 0);
    LongSet matchedHashes = new LongOpenHashSet();
    try (TopicReader reader = new TopicReader(kafkaClients, List.of(partition))) {
      reader.readToEnd(kafkaRecord -> {
        DuplicateRecord record = DuplicateRecord.parse(kafkaRecord.value());
        if (record.origin().tableNumber() == tableNumber
            && !ignoredLoadIds.contains(record.origin().loadId())) {
          matchedHashes.addAll(record.matchedHashes());
        }
      });
    }
    return matchedHashes;
  }
}
