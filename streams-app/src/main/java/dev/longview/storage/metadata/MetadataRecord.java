package dev.longview.storage.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * One record of the metadata topic.
 *
 * @param json null for a tombstone
 */
public record MetadataRecord(String kind, String id, @Nullable String json) {
  private static final char SEPARATOR = '/';

  public static MetadataRecord of(ConsumerRecord<byte[], byte[]> record) {
    return of(
        new String(record.key(), UTF_8),
        record.value() == null ? null : new String(record.value(), UTF_8));
  }

  public static MetadataRecord of(String key, @Nullable String json) {
    int separator = key.indexOf(SEPARATOR);
    return new MetadataRecord(key.substring(0, separator), key.substring(separator + 1), json);
  }

  public String formatKey() {
    return kind + SEPARATOR + id;
  }

  ProducerRecord<byte[], byte[]> toProducerRecord(String topic) {
    byte[] key = formatKey().getBytes(UTF_8);
    return new ProducerRecord<>(topic, key, json == null ? null : json.getBytes(UTF_8));
  }
}
