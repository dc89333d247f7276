package dev.longview.benchmarks.stream;

import dev.longview.benchmarks.workload.Events;
import dev.longview.benchmarks.workload.Tables;
import dev.longview.common.errors.LongviewException;
import dev.longview.schema.avro.AvroSchemas;
import dev.longview.schema.avro.WireFormat;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** Writes events to the input topics, one Avro record each. */
final class InputProducer implements AutoCloseable {
  static final int MAX_BLOCKING_MILLIS = 3_600_000;

  /** The record format that a contender requires as input. */
  enum InputFormat {
    /** Confluent's wire format, with no key, on any partition. */
    FRAMED,
    /** Confluent's wire format, with the key by which {@link StreamsBaseline} would repartition. */
    PRE_KEYED,
    /** Plain Avro, without the five-byte prefix that has the schema id. */
    BARE
  }

  /** An input topic, and the bytes that precede the Avro body in each of its records. */
  @SuppressWarnings("ArrayRecordComponent") // Inputs are never compared.
  private record InputTopic(String topic, byte[] prefix) {}

  private final BenchmarkEnvironment environment;
  private final InputFormat format;
  private final KafkaProducer<byte[], byte[]> producer;
  private final List<InputTopic> inputs;
  private final EncodedEvents.Encoder encoder;
  private final AtomicReference<@Nullable Exception> failure = new AtomicReference<>();
  private long sentCount;

  InputProducer(BenchmarkEnvironment environment, InputFormat format, int lingerMillis) {
    this.environment = environment;
    this.format = format;
    producer = createProducer(Map.of(ProducerConfig.LINGER_MS_CONFIG, lingerMillis));
    inputs = environment.getInputs().stream().map(this::registerSchema).toList();
    encoder = new EncodedEvents.Encoder(environment.getInputs());
  }

  private InputTopic registerSchema(TableDefinition table) {
    String topic = BenchmarkEnvironment.TOPICS.getInputTopic(table.name());
    int id =
        environment
            .getRegistry()
            .register(topic + "-value", AvroSchemas.of(Tables.toInputTable(table)));
    byte[] prefix = ByteBuffer.allocate(WireFormat.PREFIX_BYTES).put((byte) 0).putInt(id).array();
    return new InputTopic(topic, format == InputFormat.BARE ? new byte[0] : prefix);
  }

  void send(Row row) {
    send(encoder.encode(row));
  }

  long send(Events events) {
    long rowCount = events.forEach(this::send);
    flush();
    return rowCount;
  }

  void send(EncodedEvents events) throws IOException {
    events.forEach(this::send);
    flush();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The callback records any failure.
  private void send(EncodedEvents.Event event) {
    InputTopic inputTopic = inputs.get(event.tableIndex());
    byte[] value =
        ByteBuffer.allocate(inputTopic.prefix().length + event.avro().length)
            .put(inputTopic.prefix())
            .put(event.avro())
            .array();
    ProducerRecord<byte[], byte[]> record =
        format == InputFormat.PRE_KEYED
            ? new ProducerRecord<>(inputTopic.topic(), event.routingKey(), value)
            : new ProducerRecord<>(
                inputTopic.topic(),
                (int) (sentCount++ % BenchmarkEnvironment.PARTITION_COUNT),
                null,
                value);
    producer.send(record, (metadata, exception) -> failure.compareAndSet(null, exception));
  }

  void flush() {
    producer.flush();
    Exception exception = failure.get();
    if (exception != null) {
      throw new LongviewException(
          "Failed to produce an event: " + exception.getMessage(), exception);
    }
  }

  /**
   * Hides all subsequent records from {@code read_committed} consumers until the returned action is
   * run. They cannot read past an open transaction, so a contender can be running and idle while
   * its input is produced.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The transaction reports any failure.
  Runnable blockConsumers() {
    KafkaProducer<byte[], byte[]> blockingProducer =
        createProducer(
            Map.of(
                ProducerConfig.TRANSACTIONAL_ID_CONFIG,
                "gate",
                ProducerConfig.TRANSACTION_TIMEOUT_CONFIG,
                MAX_BLOCKING_MILLIS));
    blockingProducer.initTransactions();
    blockingProducer.beginTransaction();
    for (InputTopic inputTopic : inputs) {
      for (int partition = 0; partition < BenchmarkEnvironment.PARTITION_COUNT; partition++) {
        blockingProducer.send(
            new ProducerRecord<>(inputTopic.topic(), partition, null, new byte[0]));
      }
    }
    blockingProducer.flush();
    return () -> {
      blockingProducer.abortTransaction();
      blockingProducer.close();
    };
  }

  private KafkaProducer<byte[], byte[]> createProducer(Map<String, Object> overrides) {
    Map<String, Object> settings = new HashMap<>(overrides);
    settings.put(ProducerConfig.BOOTSTRAP_SERVERS_CONFIG, environment.getBootstrapServers());
    settings.put(ProducerConfig.COMPRESSION_TYPE_CONFIG, "lz4");
    settings.put(ProducerConfig.BATCH_SIZE_CONFIG, 256 << 10);
    return new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
  }

  @Override
  public void close() {
    producer.close();
  }
}
