package dev.longview.service.repair;

import dev.longview.common.bytes.ByteInput;
import dev.longview.common.bytes.ByteOutput;
import dev.longview.readmodel.ReadModel;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.duckdb.QueryException;
import dev.longview.schema.avro.AvroSchemas;
import dev.longview.schema.avro.WireFormat;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.batch.Operation;
import dev.longview.storage.batch.PackedRow;
import dev.longview.storage.batch.RowPacker;
import dev.longview.storage.batch.TableNumbers;
import dev.longview.storage.record.Provenance;
import dev.longview.storage.record.Provenance.Change;
import dev.longview.storage.sort.RecordSorter;
import dev.longview.streams.state.Entry;
import dev.longview.streams.state.StoredBlock;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the surviving copies, and groups their records by table and key with one external sort. */
final class SurvivingRecordSorter implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SurvivingRecordSorter.class);

  // Record types: the first byte of a sorted record, which is followed by its partition number.
  private static final int KAFKA_RECORD = 0;
  private static final int MODEL_REVISION = 1;
  private static final int MODEL_ERASURE = 2;
  private static final int STATE_ENTRY = 3;

  /** The records of one key, from every copy. */
  static final class KeyGroup {
    final long tableNumber;
    final byte[] key;
    final KeyHistory history = new KeyHistory();
    int partition;
    @Nullable Entry stateEntry;

    private KeyGroup(long tableNumber, byte[] key) {
      this.tableNumber = tableNumber;
      this.key = key;
    }

    private void addRecord(ByteInput record) {
      int recordType = record.readByte();
      partition = (int) record.readLong();
      switch (recordType) {
        case KAFKA_RECORD -> history.addKafkaRecord(Revision.read(record, true));
        case MODEL_REVISION ->
            history.addModelRevision(
                Revision.read(record, false), record.readLong(), record.readLong());
        case MODEL_ERASURE -> history.addModelErasure(record.readLong());
        case STATE_ENTRY ->
            stateEntry =
                new Entry(
                    key,
                    record.readLong(),
                    record.readLong(),
                    record.readLong(),
                    (int) record.readLong(),
                    record.readBytes(record.readLength()),
                    record.readBytes(record.readLength()));
        default -> throw new IllegalStateException("Unknown type of sorted record: " + recordType);
      }
    }
  }

  private final SurvivingCopies survivingCopies;
  private final SchemaRegistry registry;
  private final int partitionCount;
  private final Path scratchDirectory;
  private final RecordSorter sorter;
  private final ByteOutput payload = new ByteOutput();
  private @Nullable KeyGroup currentGroup;

  SurvivingRecordSorter(
      SurvivingCopies survivingCopies,
      SchemaRegistry registry,
      int partitionCount,
      Path scratchDirectory) {
    this.survivingCopies = survivingCopies;
    this.registry = registry;
    this.partitionCount = partitionCount;
    this.scratchDirectory = scratchDirectory;
    sorter = new RecordSorter(scratchDirectory);
  }

  void addKafkaRecords(TableDefinition table) {
    long tableNumber = TableNumbers.of(table.name());
    String topic = survivingCopies.topics().getHistoryTopic(table.name());
    for (int index = 0; index < partitionCount; index++) {
      survivingCopies
          .kafkaReader()
          .read(
              new TopicPartition(topic, index),
              record -> {
                new Revision(
                        Provenance.of(record.headers()),
                        record.timestamp(),
                        record.value(),
                        record.offset(),
                        true)
                    .write(startPayload(KAFKA_RECORD, record.partition()));
                sorter.add(tableNumber, record.key(), payload);
              });
    }
  }

  /**
   * Adds the read model's revisions and erasures of a table, and returns false if they are corrupt.
   *
   * @param modelTable the read model's definition of the table, which may be an older one
   */
  boolean addModelRecords(ReadModel model, TableDefinition modelTable) {
    try (Snapshot snapshot = model.openSnapshot()) {
      addModelRevisions(snapshot, modelTable);
      return true;
    } catch (QueryException e) {
      if (!e.isCorruption()) {
        throw e;
      }
      LOG.warn("The read model's copy of {} is damaged too: {}", modelTable.name(), e.getReason());
      return false;
    }
  }

  /**
   * Adds the entries of each block's last record, and returns whether the changelog partition had
   * any record.
   */
  boolean addStateEntries(int partition, LongFunction<TableDefinition> tablesByNumber) {
    AtomicBoolean hasRecords = new AtomicBoolean();
    try (RecordSorter blocks = new RecordSorter(scratchDirectory)) {
      survivingCopies
          .kafkaReader()
          .read(
              new TopicPartition(survivingCopies.topics().getChangelogTopic(), partition),
              record -> {
                hasRecords.set(true);
                payload.clear().write(Objects.requireNonNullElse(record.value(), new byte[0]));
                StoredBlock.parseTableNumber(record.key())
                    .ifPresent(table -> blocks.add(table, record.key(), payload));
              });
      blocks.forEachLastPerKey((table, _, block) -> {
        if (block.hasRemaining()) {
          addBlockEntries(
              tablesByNumber.apply(table), partition, block.readBytes(block.remaining()));
        }
      });
    }
    return hasRecords.get();
  }

  /** Passes each key's records to {@code action}, in the order of table number and key. */
  void forEachKey(Consumer<KeyGroup> action) {
    sorter.forEachSorted((tableNumber, key, record) -> {
      KeyGroup group = currentGroup;
      if (group == null || group.tableNumber != tableNumber || !Arrays.equals(group.key, key)) {
        emitCurrentGroup(action);
        group = new KeyGroup(tableNumber, key);
        currentGroup = group;
      }
      group.addRecord(record);
    });
    emitCurrentGroup(action);
  }

  private void emitCurrentGroup(Consumer<KeyGroup> action) {
    if (currentGroup != null) {
      action.accept(currentGroup);
      currentGroup = null;
    }
  }

  private void addModelRevisions(Snapshot model, TableDefinition modelTable) {
    long tableNumber = TableNumbers.of(modelTable.name());
    int schemaId =
        registry.register(
            survivingCopies.topics().getSchemaSubject(modelTable.name()),
            AvroSchemas.of(modelTable));
    RowPacker packer = new RowPacker(modelTable);
    model.forEachRevision(
        modelTable,
        Revisions.ALL,
        "true",
        stored -> {
          PackedRow packed = packer.packRemoval(Operation.DELETE, stored.row());
          new Revision(
                  new Provenance(Change.INSERT, stored.version(), stored.loadId()),
                  stored.loadedAt().toEpochMilli(),
                  WireFormat.encode(schemaId, stored.row()),
                  stored.offset(),
                  false)
              .write(startPayload(MODEL_REVISION, packed.computePartition(partitionCount)));
          payload.writeLong(stored.untilVersion()).writeLong(stored.untilLoadId());
          sorter.add(tableNumber, packed.getHistoryKey(), payload);
        });
    model.forEachErasedKey(
        modelTable,
        (keyRow, version) -> {
          PackedRow packed = packer.packRemoval(Operation.ERASE, keyRow);
          startPayload(MODEL_ERASURE, packed.computePartition(partitionCount)).writeLong(version);
          sorter.add(tableNumber, packed.getHistoryKey(), payload);
        });
  }

  private void addBlockEntries(TableDefinition table, int statePartition, byte[] block) {
    long tableNumber = TableNumbers.of(table.name());
    for (Entry entry : StoredBlock.decodeEntries(table, block)) {
      startPayload(STATE_ENTRY, statePartition).writeLong(entry.eventSecond());
      payload
          .writeLong(entry.loadBucket())
          .writeLong(entry.columnMask())
          .writeLong(entry.checksum())
          .writeLengthPrefixed(entry.value())
          .writeLengthPrefixed(entry.rowFingerprint());
      sorter.add(tableNumber, entry.key(), payload);
    }
  }

  private ByteOutput startPayload(int recordType, int partition) {
    return payload.clear().writeByte(recordType).writeLong(partition);
  }

  @Override
  public void close() {
    sorter.close();
  }
}
