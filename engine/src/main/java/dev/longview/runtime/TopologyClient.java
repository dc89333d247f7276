package dev.longview.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.errors.LongviewException;
import dev.longview.common.json.Json;
import dev.longview.config.Settings;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.TopicReader;
import dev.longview.storage.kafka.WriteSession;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.streams.control.ControlMessage;
import dev.longview.streams.control.ControlResponse;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * Sends batches and control messages to the topology, which may run in another process, and
 * collects its control responses.
 */
public final class TopologyClient implements AutoCloseable {
  private static final Duration POLL_TIMEOUT = Duration.ofMillis(20);

  /** Failover from a dead instance takes up to 75 seconds, during which nothing is committed. */
  private static final Duration NO_PROGRESS_TIMEOUT = Duration.ofMinutes(5);

  /**
   * The message id of a heartbeat response, which only signals that an instance is restoring its
   * state.
   */
  private static final UUID RESTORATION_HEARTBEAT_ID = new UUID(0, 0);

  private final KafkaClients kafkaClients;
  private final boolean embedded;
  private final int partitionCount;
  private final StreamsSupervisor streams;
  private final KafkaProducer<byte[], byte[]> producer;

  TopologyClient(
      KafkaClients kafkaClients,
      KafkaMetadataStore metadataStore,
      SchemaRegistry registry,
      Settings settings,
      DataDirectory dataDirectory,
      InstantSource clock,
      int threadCount) {
    this.kafkaClients = kafkaClients;
    embedded = settings.kafka().isEmbedded();
    partitionCount = HistoryManifest.of(metadataStore).orElseThrow().partitions();
    streams =
        new StreamsSupervisor(
            kafkaClients,
            metadataStore,
            registry,
            settings,
            dataDirectory,
            clock,
            threadCount,
            this::sendRestorationHeartbeat);
    Map<String, Object> producerOverrides =
        new HashMap<>(KafkaClients.createBulkProducerTuning(8 << 20, partitionCount));
    // A load produces faster than the broker accepts, so it fills a buffer of any size.
    producerOverrides.put(ProducerConfig.BUFFER_MEMORY_CONFIG, 32L << 20);
    producer = kafkaClients.createProducer(producerOverrides);
    startStreamsIfNoRemoteInstance();
  }

  /** Returns the supervisor of this process's Kafka Streams instance. */
  public StreamsSupervisor getStreams() {
    return streams;
  }

  /** Sends a batch, and blocks only while the producer's buffer is full. */
  public void send(int partition, byte[] batch) {
    send(new ProducerRecord<>(kafkaClients.getTopics().getKeyedTopic(), partition, null, batch));
  }

  /**
   * Sends {@code record} to any topic. For the holder of the writer lock this is asynchronous: the
   * record is durable after the holder's next {@link #sendControlMessage}, which throws if the send
   * failed, and it may be dropped if the lock is released before that. For any other thread it is
   * durable on return.
   */
  public void send(ProducerRecord<byte[], byte[]> record) {
    streams.checkHealth();
    WriteSession session = getWriteSession();
    session.send(record, producer);
    if (kafkaClients.getWriteSession().isEmpty()) {
      session.flush(producer);
    }
  }

  /**
   * Sends {@code message} to every partition, and waits for all their responses.
   *
   * @throws LongviewException if a send of this operation has failed, or the topology has made no
   *     progress for five minutes
   */
  public Collection<ControlResponse> sendControlMessage(ControlMessage message) {
    return sendControlMessage(message, NO_PROGRESS_TIMEOUT);
  }

  Collection<ControlResponse> sendControlMessage(
      ControlMessage message, Duration noProgressTimeout) {
    streams.checkHealth();
    WriteSession session = getWriteSession();
    // A version must not be committed after a batch that failed to send.
    session.flush(producer);
    TopicPartition responsePartition =
        new TopicPartition(kafkaClients.getTopics().getControlResponseTopic(), 0);
    try (TopicReader responseReader =
        TopicReader.fromEnd(kafkaClients, List.of(responsePartition))) {
      String keyedTopic = kafkaClients.getTopics().getKeyedTopic();
      for (int partition = 0; partition < partitionCount; partition++) {
        session.send(
            new ProducerRecord<>(keyedTopic, partition, null, message.toBytes()), producer);
      }
      session.flush(producer);
      return awaitResponses(message, responseReader, noProgressTimeout);
    }
  }

  private Collection<ControlResponse> awaitResponses(
      ControlMessage message, TopicReader responseReader, Duration timeout) {
    ProgressWatchdog watchdog =
        new ProgressWatchdog(
            kafkaClients, partitionCount, message.action() == ControlMessage.Action.PURGE, timeout);
    Map<Integer, ControlResponse> responsesByPartition = new HashMap<>();
    while (responsesByPartition.size() < partitionCount) {
      streams.checkHealth();
      if (watchdog.isCheckDue()) {
        startStreamsIfNoRemoteInstance();
        List<Integer> unanswered =
            IntStream.range(0, partitionCount)
                .filter(p -> !responsesByPartition.containsKey(p))
                .boxed()
                .toList();
        if (watchdog.checkTimedOut(unanswered)) {
          throw createTimeoutException(message, unanswered, timeout);
        }
      }
      for (ConsumerRecord<byte[], byte[]> record : responseReader.poll(POLL_TIMEOUT)) {
        ControlResponse response =
            Json.read(new String(record.value(), UTF_8), ControlResponse.class);
        if (response.messageId().equals(message.id())) {
          responsesByPartition.put(response.partition(), response);
          watchdog.recordProgress();
        } else if (response.messageId().equals(RESTORATION_HEARTBEAT_ID)) {
          watchdog.recordProgress();
        }
      }
    }
    return responsesByPartition.values();
  }

  private LongviewException createTimeoutException(
      ControlMessage message, List<Integer> unansweredPartitions, Duration timeout) {
    String remedy =
        embedded
            ? "Check the disk, and restart `longview run` if it is running."
            : ("Check the brokers, the schema registry and the log of each member of group %s,"
                    + " and restart an instance that is stuck.")
                .formatted(kafkaClients.getTopics().getApplicationId());
    return new LongviewException(
        ("Partitions %s of %s have not answered a %s control message, and have made no progress"
                + " for %d seconds. %s Then run the command again. What it has already sent stays"
                + " queued, and may still be applied.")
            .formatted(
                unansweredPartitions,
                kafkaClients.getTopics().getKeyedTopic(),
                message.action(),
                timeout.toSeconds(),
                remedy));
  }

  private WriteSession getWriteSession() {
    return kafkaClients.getWriteSession().orElseGet(() -> new WriteSession(null));
  }

  /**
   * A state restore advances no offset that a process waiting for control responses could observe.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The next heartbeat replaces a lost one.
  void sendRestorationHeartbeat() {
    ControlResponse heartbeat =
        new ControlResponse(RESTORATION_HEARTBEAT_ID, -1, 0, Map.of(), Map.of(), null);
    producer.send(
        new ProducerRecord<>(
            kafkaClients.getTopics().getControlResponseTopic(),
            Json.write(heartbeat).getBytes(UTF_8)));
  }

  /**
   * Joining a running service's group for one command would migrate its partitions and their state
   * twice.
   */
  private void startStreamsIfNoRemoteInstance() {
    if (embedded || !kafkaClients.hasMembers(kafkaClients.getTopics().getApplicationId())) {
      streams.start();
    }
  }

  @Override
  public void close() {
    producer.close(Duration.ofSeconds(5));
    streams.close();
  }
}
