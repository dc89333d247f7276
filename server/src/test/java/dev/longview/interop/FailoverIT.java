package dev.longview.interop;

import static dev.longview.interop.Extracts.EVENT_COLUMNS;
import static dev.longview.interop.Extracts.LAST_WEEK;
import static dev.longview.interop.Extracts.formatCsvLine;
import static dev.longview.interop.Extracts.formatJsonEvent;
import static dev.longview.interop.Extracts.writeCsv;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.json.Json;
import dev.longview.embedded.registry.RegistryEndpoint;
import dev.longview.schema.avro.RowDecoder;
import dev.longview.schema.registry.LocalSchemaRegistry;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.Topics;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two services on one secured broker, one of which is killed while processing input. */
@Tag("slow")
class FailoverIT {
  private static final Topics TOPICS = new Topics(SecuredBroker.PREFIX);
  private static final String HISTORY_TOPIC = TOPICS.getHistoryTopic("sent");
  private static final int BURST_SIZE = 500;

  /**
   * With one stream thread per process, each group member is a process. The timeouts only shorten
   * the test.
   */
  private static final Map<String, String> KAFKA_OVERRIDES =
      Map.of(
          "num.stream.threads", "1",
          "session.timeout.ms", "8000",
          "producer.transaction.timeout.ms", "15000");

  @TempDir private Path directory;
  private final LocalSchemaRegistry schemas = new LocalSchemaRegistry();
  private int subscriberCount;

  @Test
  void sharesPartitionsAndStaysExactlyOnceWhenOneServiceIsKilled() throws Exception {
    try (SecuredBroker broker = new SecuredBroker(directory);
        RegistryEndpoint registry = new RegistryEndpoint(schemas, 0);
        KafkaClients kafkaClients = new KafkaClients(broker.createClientSettings("admin"), TOPICS);
        KafkaProducer<byte[], byte[]> producer = kafkaClients.createProducer()) {
      String yaml = broker.formatConfig(registry.getUrl(), KAFKA_OVERRIDES);
      Installation survivor = new Installation(directory.resolve("survivor"), yaml);
      try (TestProcess killedService =
              new Installation(directory.resolve("doomed"), yaml).startService();
          TestProcess survivingService = survivor.startService()) {
        survivingService.waitUntil(() -> countActiveMembers(kafkaClients) == 2);

        // Both services have committed rows, and both have unprocessed input at the time of the
        // kill.
        survivingService.waitUntil(() -> {
          sendBurst(producer);
          return CommittedRecords.readAll(kafkaClients, HISTORY_TOPIC).size() >= 4 * BURST_SIZE;
        });
        sendBurst(producer);
        killedService.kill();
        sendBurst(producer);
        survivingService.waitUntil(
            () -> CommittedRecords.readAll(kafkaClients, HISTORY_TOPIC).size() >= subscriberCount);

        // This replay would insert a duplicate of any row missing from the surviving service's
        // state.
        String allEventsFile =
            writeCsv(
                directory.resolve("sent.csv"),
                EVENT_COLUMNS,
                subscriberCount,
                n -> formatCsvLine(1, n, LAST_WEEK));
        JsonNode replay =
            Json.read(
                survivor.runCommand("load", allEventsFile, "--table=sent", "--format=json"),
                JsonNode.class);

        assertThat(replay.path("duplicate").asInt()).isEqualTo(subscriberCount);
        assertThat(countActiveMembers(kafkaClients)).isEqualTo(1);
        assertThat(readSubscriberIds(kafkaClients))
            .isEqualTo(LongStream.rangeClosed(1, subscriberCount).boxed().toList());
        assertThat(
                survivor
                    .runCommand("sql", "SELECT count(*) AS n FROM sent", "--format=csv")
                    .lines())
            .containsExactly("n", Integer.toString(subscriberCount));

        // An erasure is the command that needs the most ACL permissions.
        survivor.runCommand("erase", "person-1");
        assertThat(CommittedRecords.readAll(kafkaClients, HISTORY_TOPIC))
            .filteredOn(r -> r.value() == null)
            .hasSize(1);
        assertThat(killedService.readStderr() + survivingService.readStderr())
            .doesNotContain(broker.getPassword(), "person-");
      }
    }
  }

  /**
   * Sends events for {@code BURST_SIZE} new subscribers, and resends those of the previous burst.
   */
  private void sendBurst(KafkaProducer<byte[], byte[]> producer) {
    subscriberCount += BURST_SIZE;
    for (int subscriberId = Math.max(1, subscriberCount - 2 * BURST_SIZE + 1);
        subscriberId <= subscriberCount;
        subscriberId++) {
      byte[] event = formatJsonEvent(1, subscriberId, LAST_WEEK).getBytes(UTF_8);
      var _ =
          producer.send(
              new ProducerRecord<>(TOPICS.getInputTopic("sent"), subscriberId % 4, null, event));
    }
    producer.flush();
  }

  /**
   * Counts the members of the Streams group that are assigned at least one partition of the {@code
   * keyed} topic.
   */
  private static long countActiveMembers(KafkaClients kafkaClients) {
    String group = TOPICS.getApplicationId();
    return KafkaClients.await(kafkaClients.getAdmin().describeConsumerGroups(List.of(group)).all())
        .get(group)
        .members()
        .stream()
        .map(MemberDescription::assignment)
        .filter(assignment ->
            assignment.topicPartitions().stream()
                .anyMatch(p -> p.topic().equals(TOPICS.getKeyedTopic())))
        .count();
  }

  private List<Object> readSubscriberIds(KafkaClients kafkaClients) {
    RowDecoder decoder = new RowDecoder(BuiltInTables.SENT, schemas);
    return CommittedRecords.readAll(kafkaClients, HISTORY_TOPIC).stream()
        .map(record -> decoder.decode(record.value()).toMap().get("SubscriberID"))
        .sorted()
        .toList();
  }
}
