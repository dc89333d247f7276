package dev.longview.streams;

import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.Topics;
import dev.longview.streams.processor.RocksTuning;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.streams.StreamsConfig;

/** Builds the Kafka Streams configuration for the topology. */
public final class StreamsSettings {
  /** Each stream thread has a producer and a consumer, whose buffers must fit in the heap. */
  private static final int MAX_THREADS = 4;

  private StreamsSettings() {}

  /**
   * The service uses every core. A command reserves one for its own work, such as sending a load.
   */
  public static int computeThreadCount(boolean isService) {
    int coreCount = Runtime.getRuntime().availableProcessors();
    return Math.clamp(isService ? coreCount : coreCount - 1, 1, MAX_THREADS);
  }

  /** {@code clientSettings} overrides the tuning settings, but none that correctness depends on. */
  public static Properties of(
      Topics topics,
      int partitionCount,
      int threadCount,
      Map<String, String> clientSettings,
      Path stateDirectory,
      boolean embedded) {
    Properties settings = new Properties();
    KafkaClients.PRODUCER_TUNING.forEach(settings::put);
    KafkaClients.CONSUMER_TUNING.forEach(settings::put);
    KafkaClients.createBulkProducerTuning(4 << 20, partitionCount).forEach(settings::put);
    // The maximum interval, which applies during a backlog. CommitScheduler commits sooner for
    // recent events.
    settings.put(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG, 5000);
    // A busy machine can stall for longer than the default of ten seconds.
    settings.put(StreamsConfig.producerPrefix(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG), 60_000);
    settings.put(StreamsConfig.POLL_MS_CONFIG, 50);
    // Arrival order doesn't matter, so no input waits for another.
    settings.put(StreamsConfig.MAX_TASK_IDLE_MS_CONFIG, StreamsConfig.MAX_TASK_IDLE_MS_DISABLED);
    settings.put(StreamsConfig.STATESTORE_CACHE_MAX_BYTES_CONFIG, 0);
    settings.put(StreamsConfig.METRIC_REPORTER_CLASSES_CONFIG, "");
    settings.put(StreamsConfig.ENABLE_METRICS_PUSH_CONFIG, false);
    settings.put(ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG, 15_000);
    settings.put(StreamsConfig.NUM_STREAM_THREADS_CONFIG, threadCount);
    if (embedded) {
      // Static membership: after a crash, the next process replaces the member without waiting for
      // the session timeout.
      settings.put(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG, "embedded");
    } else {
      settings.put(StreamsConfig.NUM_STANDBY_REPLICAS_CONFIG, 1);
    }

    settings.putAll(clientSettings);

    settings.put(StreamsConfig.APPLICATION_ID_CONFIG, topics.getApplicationId());
    settings.put(StreamsConfig.STATE_DIR_CONFIG, stateDirectory.toString());
    settings.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
    // Without this, an unclean shutdown wipes the state, which must then be restored in full.
    settings.put("enable.transactional.statestores", true);
    settings.put(StreamsConfig.ROCKSDB_CONFIG_SETTER_CLASS_CONFIG, RocksTuning.class);
    // With the streams group protocol, Streams would bypass the supplier of the BoundedConsumer.
    settings.put(StreamsConfig.GROUP_PROTOCOL_CONFIG, "classic");
    settings.put(ProducerConfig.ACKS_CONFIG, "all");
    settings.put(
        StreamsConfig.mainConsumerPrefix(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG), "earliest");
    return settings;
  }
}
