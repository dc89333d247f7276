package dev.longview.benchmarks.stream;

import dev.longview.benchmarks.harness.Fingerprint;
import dev.longview.benchmarks.workload.Tables;
import dev.longview.common.bytes.ByteInput;
import dev.longview.schema.avro.WireFormat;
import dev.longview.schema.table.AvroBody;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.TopicReader;
import it.unimi.dsi.fastutil.HashCommon;
import it.unimi.dsi.fastutil.longs.Long2LongMap;
import it.unimi.dsi.fastutil.longs.Long2LongOpenHashMap;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;

/** Reads the records that the history topics will contain after log compaction. */
final class CompactedTopicReader {
  private CompactedTopicReader() {}

  static Fingerprint computeFingerprint(
      BenchmarkEnvironment environment,
      List<TableDefinition> tables,
      InputProducer.InputFormat format) {
    int prefixLength = format == InputProducer.InputFormat.BARE ? 0 : WireFormat.PREFIX_BYTES;
    return tables.stream()
        .map(table ->
            IntStream.range(0, BenchmarkEnvironment.PARTITION_COUNT)
                .parallel()
                .mapToObj(partition ->
                    computePartitionFingerprint(
                        environment.getKafkaClients(), table, partition, prefixLength))
                .reduce(Fingerprint.EMPTY, Fingerprint::plus))
        .reduce(Fingerprint.EMPTY, Fingerprint::plus);
  }

  private static Fingerprint computePartitionFingerprint(
      KafkaClients kafkaClients, TableDefinition table, int partition, int prefixLength) {
    Long2LongMap hashesByKey = new Long2LongOpenHashMap();
    Row row = new Row(Tables.toInputTable(table));
    ByteInput input = new ByteInput();
    int[] columnIndexes =
        Tables.listComparedColumns(table).stream()
            .map(Column::name)
            .mapToInt(table::indexOf)
            .toArray();
    TopicPartition source =
        new TopicPartition(BenchmarkEnvironment.TOPICS.getHistoryTopic(table.name()), partition);
    try (TopicReader reader = new TopicReader(kafkaClients, List.of(source))) {
      reader.readToEnd(record -> {
        long key = hashBytes(record.key(), 0, record.key().length);
        byte[] value = record.value();
        if (value == null) {
          hashesByKey.remove(key);
        } else {
          hashesByKey.put(
              key,
              hashRow(
                  AvroBody.read(input.wrap(value, prefixLength, value.length), row),
                  columnIndexes));
        }
      });
    }
    return new Fingerprint(hashesByKey.size(), hashesByKey.values().longStream().sum());
  }

  private static long hashRow(Row row, int[] columnIndexes) {
    long hash = row.getTable().name().hashCode();
    for (int column : columnIndexes) {
      long cellHash;
      if (row.isNull(column)) {
        cellHash = Long.MIN_VALUE;
      } else if (row.getType(column) == ColumnType.STRING) {
        cellHash = hashBytes(row.getArray(column), row.getOffset(column), row.getLength(column));
      } else {
        cellHash = row.getLong(column);
      }
      hash = HashCommon.murmurHash3(hash ^ cellHash);
    }
    return hash;
  }

  private static long hashBytes(byte[] bytes, int offset, int length) {
    long hash = HashCommon.mix((long) length);
    for (int index = offset; index < offset + length; index++) {
      hash = HashCommon.mix(hash ^ (bytes[index] & 0xFF));
    }
    return hash;
  }
}
