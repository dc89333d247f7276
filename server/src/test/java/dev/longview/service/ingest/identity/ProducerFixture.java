package dev.longview.service.ingest.identity;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.common.retry.Polling;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.InputTopics;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.runtime.TopologyClient;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.record.Provenance;
import dev.longview.streams.control.ControlMessage;
import dev.longview.testing.TestHistory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;

/** Sends events as a producer does, and reconciles them as the service does. */
public final class ProducerFixture {
  private final HistoryRuntime runtime;
  private final LiveReconciler reconciler;

  public ProducerFixture(TestHistory history) {
    runtime = history.getRuntime();
    reconciler = new LiveReconciler(runtime);
  }

  /** Sends JSON events to the input topic of each table, and waits until they are stored. */
  public void sendEvents(Map<String, List<String>> eventsByTable) {
    KafkaRuntime kafkaRuntime = runtime.getKafkaRuntime();
    KafkaClients clients = kafkaRuntime.getKafkaClients();
    TopologyClient topologyClient = kafkaRuntime.getTopologyClient();
    List<Future<RecordMetadata>> sends = new ArrayList<>();
    try (KafkaProducer<byte[], byte[]> producer = clients.createProducer()) {
      eventsByTable.forEach((table, events) ->
          events.forEach(json ->
              sends.add(
                  producer.send(
                      new ProducerRecord<>(
                          clients.getTopics().getInputTopic(table), json.getBytes(UTF_8))))));
    }
    sends.forEach(KafkaClients::await);
    InputTopics inputTopics = new InputTopics(clients, kafkaRuntime.getMetadataStore());
    assertThat(
            Polling.waitUntil(
                () -> inputTopics.computeLag().values().stream().allMatch(lag -> lag == 0),
                Duration.ofMinutes(2),
                Duration.ofMillis(50)))
        .isTrue();
    topologyClient.sendControlMessage(ControlMessage.createSync(Provenance.NO_LOAD));
  }

  void reconcileEvents() {
    reconciler.reconcileNewRows();
  }
}
