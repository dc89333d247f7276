package dev.longview.benchmarks.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.benchmarks.workload.Tables;
import dev.longview.benchmarks.workload.Workload;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import java.util.Properties;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.state.Stores;

/**
 * The baseline: deduplication as the Kafka Streams documentation recommends it, and the reference
 * variants derived from it.
 */
public final class StreamsBaseline {
  private StreamsBaseline() {}

  /**
   * The arguments are the contender, the workload, the bootstrap servers, the state directory and
   * the thread count.
   */
  public static void main(String[] arguments) {
    StreamContender variant = StreamContender.valueOf(arguments[0]);
    StreamsBuilder builder = new StreamsBuilder();
    for (TableDefinition table : Workload.valueOf(arguments[1]).listInputTables()) {
      KStream<byte[], byte[]> input =
          builder.stream(BenchmarkEnvironment.TOPICS.getInputTopic(table.name()));
      if (variant == StreamContender.COPY) {
        input.to(BenchmarkEnvironment.TOPICS.getHistoryTopic(table.name()));
      } else {
        addDeduplication(
            builder,
            variant == StreamContender.PREKEYED ? input : repartitionByRoutingKey(input, table),
            table);
      }
    }
    KafkaStreams streams =
        new KafkaStreams(
            builder.build(), createStreamsConfig(arguments[2], arguments[3], arguments[4]));
    streams.setUncaughtExceptionHandler(failure -> {
      failure.printStackTrace(System.err);
      Runtime.getRuntime().halt(1);
      throw new AssertionError();
    });
    Runtime.getRuntime().addShutdownHook(new Thread(streams::close));
    streams.start();
  }

  /**
   * Events are partitioned by subscriber, so that opens and last opens need only one repartition.
   */
  static int getRoutingColumnIndex(TableDefinition table) {
    return table.indexOf(
        table.isEventTable() ? BuiltInTables.SUBSCRIBER_ID : table.primaryKey().getFirst());
  }

  static byte[] toRoutingKey(Object value) {
    return value.toString().getBytes(UTF_8);
  }

  private static KStream<byte[], byte[]> repartitionByRoutingKey(
      KStream<byte[], byte[]> input, TableDefinition table) {
    int columnIndex = getRoutingColumnIndex(table);
    ThreadLocal<GenericRowDecoder> decoder =
        ThreadLocal.withInitial(() -> new GenericRowDecoder(table));
    return input
        .selectKey((key, value) -> toRoutingKey(decoder.get().read(value).get(columnIndex)))
        .repartition(
            Repartitioned.<byte[], byte[]>as(table.name())
                .withNumberOfPartitions(BenchmarkEnvironment.PARTITION_COUNT));
  }

  private static void addDeduplication(
      StreamsBuilder builder, KStream<byte[], byte[]> keyed, TableDefinition input) {
    for (TableDefinition table : Tables.listOutputTables(input)) {
      builder.addStateStore(
          Stores.keyValueStoreBuilder(
              Stores.persistentKeyValueStore(table.name()),
              Serdes.ByteArray(),
              Serdes.ByteArray()));
      keyed
          .process(() -> new GetAndPutProcessor(table), table.name())
          .to(BenchmarkEnvironment.TOPICS.getHistoryTopic(table.name()));
    }
  }

  private static Properties createStreamsConfig(
      String bootstrapServers, String stateDirectory, String threadCount) {
    Properties settings = new Properties();
    settings.put(StreamsConfig.BOOTSTRAP_SERVERS_CONFIG, bootstrapServers);
    settings.put(
        StreamsConfig.APPLICATION_ID_CONFIG, BenchmarkEnvironment.TOPICS.getApplicationId());
    settings.put(StreamsConfig.STATE_DIR_CONFIG, stateDirectory);
    settings.put(StreamsConfig.NUM_STREAM_THREADS_CONFIG, threadCount);
    settings.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
    settings.put(StreamsConfig.DEFAULT_KEY_SERDE_CLASS_CONFIG, Serdes.ByteArraySerde.class);
    settings.put(StreamsConfig.DEFAULT_VALUE_SERDE_CLASS_CONFIG, Serdes.ByteArraySerde.class);
    settings.put(StreamsConfig.ROCKSDB_CONFIG_SETTER_CLASS_CONFIG, BaselineRocksDbConfig.class);
    settings.put(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG, 1000);
    settings.put(StreamsConfig.MAX_TASK_IDLE_MS_CONFIG, StreamsConfig.MAX_TASK_IDLE_MS_DISABLED);
    settings.put(StreamsConfig.producerPrefix(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG), 60_000);
    settings.putAll(PeerClientConfig.PRODUCER);
    settings.putAll(PeerClientConfig.CONSUMER);
    return settings;
  }
}
