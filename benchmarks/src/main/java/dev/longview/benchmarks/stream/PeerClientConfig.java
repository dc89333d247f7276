package dev.longview.benchmarks.stream;

import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;

/** The Kafka client settings that all streaming peers share. */
final class PeerClientConfig {
  static final Map<String, Object> PRODUCER =
      Map.of(
          ProducerConfig.COMPRESSION_TYPE_CONFIG,
          "lz4",
          ProducerConfig.BATCH_SIZE_CONFIG,
          256 << 10,
          ProducerConfig.LINGER_MS_CONFIG,
          100,
          ProducerConfig.SEND_BUFFER_CONFIG,
          -1);

  static final Map<String, Object> CONSUMER =
      Map.of(
          ConsumerConfig.MAX_POLL_RECORDS_CONFIG, 10_000,
          ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, 100,
          ConsumerConfig.RECEIVE_BUFFER_CONFIG, -1);

  private PeerClientConfig() {}
}
