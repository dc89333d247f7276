package dev.longview.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.bytes.ByteOutput;
import dev.longview.common.errors.LongviewException;
import dev.longview.common.json.Json;
import dev.longview.faults.ReferenceModel.Event;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.TopicReader;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/**
 * Produces to the input topic of {@code opens}, as an external producer does.
 *
 * @param schemaId the id of the Avro schema to write with, or 0 to write JSON
 */
record LiveInput(FaultClients clients, int schemaId) {
  private static final String TOPIC = "longview.input.opens";
  private static final int BURST_SIZE = 20;

  static Schema createSchema(String name) {
    return SchemaBuilder.record(name)
        .fields()
        .requiredLong("JobID")
        .requiredLong("ListID")
        .requiredLong("BatchID")
        .requiredLong("SubscriberID")
        .requiredString("SubscriberKey")
        .requiredString("EventDate")
        .endRecord();
  }

  /** Sends the events in bursts, and returns those that Kafka acknowledged. */
  List<Event> send(List<Event> events) {
    List<Event> acknowledged = Collections.synchronizedList(new ArrayList<>());
    Producer<byte[], byte[]> producer = clients.createProducer();
    AtomicBoolean failed = new AtomicBoolean();
    for (int index = 0; index < events.size() && !failed.get(); index++) {
      Event event = events.get(index);
      byte[] key = {(byte) index};
      Future<?> _ =
          producer.send(
              new ProducerRecord<>(TOPIC, key, serializeEvent(event)),
              (metadata, failure) -> {
                if (failure == null) {
                  acknowledged.add(event);
                } else {
                  failed.set(true);
                }
              });
      if (index % BURST_SIZE == 0) {
        LockSupport.parkNanos(Duration.ofMillis(60).toNanos());
      }
    }
    producer.close(Duration.ofSeconds(3));
    return List.copyOf(acknowledged);
  }

  /**
   * Returns whether the topology has committed offsets for every record sent to the input topic.
   */
  static boolean isDrained(FaultClients clients) {
    try (KafkaClients kafkaClients = clients.openKafkaClients()) {
      Map<TopicPartition, Long> resumeOffsets =
          kafkaClients.fetchStartOffsets(kafkaClients.listPartitions(List.of(TOPIC)));
      Map<TopicPartition, OffsetAndMetadata> committed =
          KafkaClients.await(
              kafkaClients
                  .getAdmin()
                  .listConsumerGroupOffsets(kafkaClients.getTopics().getApplicationId())
                  .partitionsToOffsetAndMetadata());
      resumeOffsets.replaceAll((partition, start) ->
          Math.max(start, committed.getOrDefault(partition, new OffsetAndMetadata(0)).offset()));
      // Comparing with the end offsets is insufficient: Streams may never commit past a trailing
      // aborted transaction.
      AtomicBoolean drained = new AtomicBoolean(true);
      try (TopicReader reader = TopicReader.from(kafkaClients, resumeOffsets)) {
        reader.readToEnd(record -> drained.set(false));
      }
      return drained.get();
    } catch (LongviewException | KafkaException e) {
      return false;
    }
  }

  private byte[] serializeEvent(Event event) {
    String subscriberKey = Workload.formatSubscriberKey(event.subscriber());
    String date = Instant.ofEpochSecond(event.date()).toString();
    if (schemaId == 0) {
      return Json.write(
              Map.of(
                  "JobID",
                  event.job(),
                  "ListID",
                  1,
                  "BatchID",
                  1,
                  "SubscriberID",
                  event.subscriber(),
                  "SubscriberKey",
                  subscriberKey,
                  "EventDate",
                  date))
          .getBytes(UTF_8);
    }
    return new ByteOutput()
        .writeByte(0)
        .writeBigEndian(schemaId, Integer.BYTES)
        .writeLong(event.job())
        .writeLong(1)
        .writeLong(1)
        .writeLong(event.subscriber())
        .writeLengthPrefixed(subscriberKey.getBytes(UTF_8), 0, subscriberKey.length())
        .writeLengthPrefixed(date.getBytes(UTF_8), 0, date.length())
        .toByteArray();
  }
}
