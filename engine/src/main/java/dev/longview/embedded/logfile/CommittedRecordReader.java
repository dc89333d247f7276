package dev.longview.embedded.logfile;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.Record;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.common.utils.internals.BufferSupplier;
import org.apache.kafka.common.utils.internals.CloseableIterator;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRecord;
import org.apache.kafka.coordinator.group.GroupCoordinatorRecordSerde;
import org.apache.kafka.coordinator.group.generated.OffsetCommitKey;
import org.apache.kafka.coordinator.group.generated.OffsetCommitValue;

/**
 * Reads the committed records of a stopped broker's partitions, and skips what is damaged. Not
 * thread-safe.
 */
public final class CommittedRecordReader {
  /** Below the size of a request, so that every record can be written again. */
  private static final int MAX_RECORD_BYTES = (8 << 20) - (1 << 10);

  private final LogDirectory logs;
  private final Map<TransactionMarker, Boolean> markersFound = new HashMap<>();

  /** A transactional batch, by its index among the partition's valid batches. */
  private record PendingBatch(int index, long producerId, int producerEpoch) {}

  public CommittedRecordReader(LogDirectory logs) {
    this.logs = logs;
  }

  /**
   * Passes each committed record from {@code startOffset} on to {@code action}, in order.
   *
   * @return how many records were skipped, because they are or follow an oversized one in a batch
   */
  public long read(
      TopicPartition partition, long startOffset, Consumer<ConsumerRecord<byte[], byte[]>> action) {
    BitSet uncommitted = findUncommittedBatches(partition);
    AtomicInteger batchIndex = new AtomicInteger();
    AtomicLong skippedCount = new AtomicLong();
    try (BufferSupplier buffers = BufferSupplier.create()) {
      forEachBatch(
          partition,
          batch -> {
            if (!uncommitted.get(batchIndex.getAndIncrement())
                && !batch.isControlBatch()
                && batch.lastOffset() >= startOffset) {
              long nextOffset = batch.baseOffset();
              try (CloseableIterator<Record> records =
                  batch.streamingIterator(buffers, MAX_RECORD_BYTES)) {
                while (records.hasNext()) {
                  Record record = records.next();
                  nextOffset = record.offset() + 1;
                  if (record.offset() >= startOffset) {
                    action.accept(copyRecord(partition, record));
                  }
                }
              } catch (InvalidRecordException oversized) {
                skippedCount.addAndGet(batch.nextOffset() - Math.max(startOffset, nextOffset));
              }
            }
          });
    }
    return skippedCount.get();
  }

  /** How many offsets from {@code startOffset} up to {@code endOffset} are in no valid batch. */
  public long countUnreadableOffsets(TopicPartition partition, long startOffset, long endOffset) {
    AtomicLong readable = new AtomicLong();
    forEachBatch(
        partition,
        batch -> {
          long from = Math.max(startOffset, batch.baseOffset());
          readable.addAndGet(Math.max(0, Math.min(endOffset, batch.nextOffset()) - from));
        });
    return Math.max(0, endOffset - startOffset - readable.get());
  }

  /**
   * The first offset of each partition that {@code group} may not have processed: its committed
   * offset, or the partition's start offset if that is higher.
   */
  public Map<TopicPartition, Long> readUnprocessedOffsets(String group) {
    Map<TopicPartition, Long> offsets =
        new HashMap<>(logs.readCheckpoint(LogDirectory.START_OFFSETS).orElse(Map.of()));
    GroupCoordinatorRecordSerde serde = new GroupCoordinatorRecordSerde();
    read(
        LogDirectory.GROUP_OFFSETS,
        0,
        record -> {
          if (record.key().length > 0 && record.value() != null) {
            CoordinatorRecord entry =
                serde.deserialize(ByteBuffer.wrap(record.key()), ByteBuffer.wrap(record.value()));
            if (entry.key() instanceof OffsetCommitKey key
                && key.group().equals(group)
                && entry.value().message() instanceof OffsetCommitValue value) {
              offsets.merge(
                  new TopicPartition(key.topic(), key.partition()), value.offset(), Math::max);
            }
          }
        });
    return offsets;
  }

  /**
   * Returns the offset before which the records of {@code partition} are deleted, although a
   * segment may still have them. Empty if the broker's checkpoint of those offsets is missing or
   * unreadable.
   */
  public Optional<Long> findStartOffset(TopicPartition partition) {
    // The checkpoint omits a partition that starts at its first segment.
    long firstBaseOffset =
        logs.listSegments(partition).stream().mapToLong(Segment::getBaseOffset).min().orElse(0);
    return logs.readCheckpoint(LogDirectory.START_OFFSETS)
        .filter(_ -> Files.exists(logs.root().resolve(LogDirectory.START_OFFSETS)))
        .map(offsets -> offsets.getOrDefault(partition, firstBaseOffset));
  }

  private BitSet findUncommittedBatches(TopicPartition partition) {
    BitSet uncommitted = new BitSet();
    Map<Long, List<PendingBatch>> pendingByProducer = new HashMap<>();
    List<PendingBatch> withoutMarker = new ArrayList<>();
    AtomicInteger batchIndex = new AtomicInteger();
    forEachBatch(
        partition,
        batch -> {
          int index = batchIndex.getAndIncrement();
          if (batch.isTransactional() && !batch.isControlBatch()) {
            pendingByProducer
                .computeIfAbsent(batch.producerId(), _ -> new ArrayList<>())
                .add(new PendingBatch(index, batch.producerId(), batch.producerEpoch()));
          }
          TransactionMarker marker = TransactionMarker.parse(batch).orElse(null);
          if (marker != null && pendingByProducer.containsKey(marker.producerId())) {
            for (PendingBatch pending : pendingByProducer.remove(marker.producerId())) {
              // A producer's epoch increases by one with each marker, so this marker may belong to
              // a later transaction.
              if (marker.producerEpoch() > pending.producerEpoch() + 1) {
                withoutMarker.add(pending);
              } else {
                uncommitted.set(pending.index(), !marker.commit());
              }
            }
          }
        });
    pendingByProducer.values().forEach(withoutMarker::addAll);
    withoutMarker.forEach(batch -> uncommitted.set(batch.index(), !isCommittedElsewhere(batch)));
    return uncommitted;
  }

  /**
   * A transaction has a marker on every partition that it wrote, and any one of them gives its
   * outcome.
   */
  private boolean isCommittedElsewhere(PendingBatch pending) {
    return markersFound.computeIfAbsent(
        new TransactionMarker(pending.producerId(), pending.producerEpoch() + 1, true),
        commit -> logs.listPartitions().stream().anyMatch(other -> hasMarker(other, commit)));
  }

  private boolean hasMarker(TopicPartition partition, TransactionMarker marker) {
    AtomicBoolean found = new AtomicBoolean();
    forEachBatch(
        partition,
        batch ->
            TransactionMarker.parse(batch).filter(marker::equals).ifPresent(_ -> found.set(true)));
    return found.get();
  }

  private void forEachBatch(TopicPartition partition, Consumer<RecordBatch> action) {
    for (Segment segment : logs.listSegments(partition)) {
      try {
        segment.scan(0, (_, batch) -> action.accept(batch));
      } catch (IOException e) {
        throw LogDirectory.createReadFailure(segment.file(), e);
      }
    }
  }

  private static ConsumerRecord<byte[], byte[]> copyRecord(
      TopicPartition partition, Record record) {
    RecordHeaders headers = new RecordHeaders();
    for (Header header : record.headers()) {
      headers.add(header.key(), header.value());
    }
    return new ConsumerRecord<>(
        partition.topic(),
        partition.partition(),
        record.offset(),
        record.timestamp(),
        TimestampType.CREATE_TIME,
        record.keySize(),
        record.valueSize(),
        Utils.toNullableArray(record.key()),
        Utils.toNullableArray(record.value()),
        headers,
        Optional.empty());
  }
}
