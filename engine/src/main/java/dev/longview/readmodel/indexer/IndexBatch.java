package dev.longview.readmodel.indexer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.longview.common.bytes.ByteOutput;
import dev.longview.readmodel.KeyValueTable;
import dev.longview.readmodel.ReadModelProperty;
import dev.longview.readmodel.TableStore;
import dev.longview.readmodel.duckdb.IncomingRows;
import dev.longview.readmodel.duckdb.Transaction;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.storage.kafka.Topics;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** The records that have been read from the history and dead-letter topics, but not yet stored. */
final class IndexBatch {
  private static final int MAX_BYTES = 48 << 20;

  /** The default {@code max.poll.records}, by which one poll can exceed a limit. */
  private static final int ROWS_PER_POLL = 2000;

  /**
   * Just under three DuckDB row groups. DuckDB writes full row groups directly, bypassing its
   * write-ahead log, but would write a half-empty last group twice.
   */
  private static final int MAX_TABLE_ROWS = 3 * 122_880 - ROWS_PER_POLL;

  private final Topics topics;
  private final Queue<ByteOutput> chunkPool;
  private final Map<String, TableBatch> tables = new HashMap<>();
  private final Map<String, @Nullable String> deadLetters = new HashMap<>();
  private String lastTopic = "";
  private @Nullable TableBatch lastTable;
  private long deadLetterBytes;
  private boolean hasDeadLetterTombstones;

  IndexBatch(Topics topics) {
    this(topics, new ConcurrentLinkedQueue<>());
  }

  private IndexBatch(Topics topics, Queue<ByteOutput> chunkPool) {
    this.topics = topics;
    this.chunkPool = chunkPool;
  }

  /** Creates the next batch, which reuses this batch's chunk pool if this batch is large. */
  IndexBatch createNextBatch() {
    return isLarge() ? new IndexBatch(topics, chunkPool) : new IndexBatch(topics);
  }

  void add(ConsumerRecord<byte[], byte[]> record) {
    if (!record.topic().equals(lastTopic)) {
      lastTopic = record.topic();
      lastTable = lastTopic.equals(topics.getDeadLetterTopic()) ? null : getTableBatch(lastTopic);
    }
    if (lastTable == null) {
      addDeadLetter(record);
    } else {
      lastTable.add(record);
    }
  }

  private TableBatch getTableBatch(String topic) {
    String table = topic.substring(topics.getHistoryTopic("").length());
    return tables.computeIfAbsent(table, _ -> new TableBatch(chunkPool));
  }

  boolean isFull() {
    return computeSizeBytes() >= MAX_BYTES
        || tables.values().stream().anyMatch(table -> table.getRowCount() > MAX_TABLE_ROWS);
  }

  boolean isLarge() {
    return computeSizeBytes() >= MAX_BYTES / 8;
  }

  private long computeSizeBytes() {
    return deadLetterBytes + tables.values().stream().mapToLong(TableBatch::computeSizeBytes).sum();
  }

  boolean hasDeadLetters() {
    return !deadLetters.isEmpty();
  }

  void apply(
      Transaction transaction,
      IncomingRows incomingRows,
      Map<String, TableStore> stores,
      SchemaRegistry registry) {
    tables.forEach((name, batch) -> {
      TableStore store = requireNonNull(stores.get(name));
      batch.apply(transaction, incomingRows, store.table(), registry);
      stores.put(name, store.withSchemas(transaction, batch.getSchemaIds()));
    });
    KeyValueTable.DEAD_LETTERS.applyChanges(transaction, deadLetters);
    if (hasDeadLetterTombstones || tables.values().stream().anyMatch(TableBatch::hasDeletes)) {
      ReadModelProperty.UNSCRUBBED_SINCE.setIfAbsent(transaction, Instant.now());
    }
  }

  private void addDeadLetter(ConsumerRecord<byte[], byte[]> record) {
    byte[] value = record.value();
    byte[] key = Objects.requireNonNullElse(record.key(), new byte[0]);
    deadLetters.put(new String(key, UTF_8), value == null ? null : new String(value, UTF_8));
    deadLetterBytes += key.length + (value == null ? 0 : value.length);
    hasDeadLetterTombstones |= value == null;
  }
}
