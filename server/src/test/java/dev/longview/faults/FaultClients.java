package dev.longview.faults;

import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.Topics;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Creates all of the harness's own Kafka clients.
 *
 * @param connectionProperties the bootstrap servers and any credentials
 */
record FaultClients(Map<String, String> connectionProperties) {
  Producer<byte[], byte[]> createProducer() {
    Map<String, Object> properties = new HashMap<>(connectionProperties);
    properties.put("max.block.ms", 5000);
    return new KafkaProducer<>(properties, new ByteArraySerializer(), new ByteArraySerializer());
  }

  /** Opens a {@link FaultClients}, which provides an admin client and creates consumers. */
  KafkaClients openKafkaClients() {
    Map<String, String> properties = new HashMap<>(connectionProperties);
    properties.put("default.api.timeout.ms", "10000");
    properties.put("request.timeout.ms", "5000");
    return new KafkaClients(properties, new Topics("longview."));
  }
}
