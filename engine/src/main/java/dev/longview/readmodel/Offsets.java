package dev.longview.readmodel;

import dev.longview.readmodel.duckdb.Transaction;
import dev.longview.storage.kafka.KafkaClients;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/** The read model's position: the next offset to read in each partition that it consumes. */
public record Offsets(Map<TopicPartition, Long> byPartition) {
  private static final String SEPARATOR = "/";

  public static Offsets read(Transaction transaction) {
    Map<TopicPartition, Long> offsets = new HashMap<>();
    KeyValueTable.OFFSETS
        .read(transaction)
        .forEach((key, offset) -> offsets.put(parsePartition(key), Long.valueOf(offset)));
    return new Offsets(offsets);
  }

  public long getNextOffset(TopicPartition partition) {
    return byPartition.getOrDefault(partition, 0L);
  }

  public boolean containsAll(Map<TopicPartition, Long> positions) {
    return byPartition.entrySet().containsAll(positions.entrySet());
  }

  public Offsets withPositions(Map<TopicPartition, Long> positions) {
    Map<TopicPartition, Long> merged = new HashMap<>(byPartition);
    merged.putAll(positions);
    return new Offsets(merged);
  }

  public static void write(Transaction transaction, Map<TopicPartition, Long> positions) {
    Map<String, String> values = new HashMap<>();
    positions.forEach((p, nextOffset) ->
        values.put(p.topic() + SEPARATOR + p.partition(), nextOffset.toString()));
    KeyValueTable.OFFSETS.applyChanges(transaction, values);
  }

  /** Returns the total distance from these offsets to the end offsets in Kafka. */
  public long computeLag(KafkaClients kafkaClients) {
    if (byPartition.isEmpty()) {
      return 0;
    }
    return kafkaClients.fetchEndOffsets(byPartition.keySet()).entrySet().stream()
        .mapToLong(end -> Math.max(0, end.getValue() - getNextOffset(end.getKey())))
        .sum();
  }

  private static TopicPartition parsePartition(String key) {
    int separatorIndex = key.indexOf(SEPARATOR);
    return new TopicPartition(
        key.substring(0, separatorIndex), Integer.parseInt(key.substring(separatorIndex + 1)));
  }
}
