package dev.longview.service.ingest.identity;

import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.schema.table.InvalidRowException;
import dev.longview.schema.table.Rejection;
import dev.longview.schema.table.Row;
import dev.longview.storage.batch.RowPacker;
import dev.longview.storage.metadata.IncompleteEvent;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.record.DeadLetter;
import dev.longview.storage.record.Provenance;
import dev.longview.storage.sort.ExternalSorter;
import dev.longview.streams.policy.PolicySnapshot;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Moves the {@link IncompleteEvent}s of format 1 into their tables. They are stored as live events,
 * so that undoing the operation that migrates them doesn't delete them. An event without a
 * SubscriberKey becomes a dead letter.
 */
public final class IncompleteEventMigration {
  private IncompleteEventMigration() {}

  /** The caller must hold the writer lock. An entry is removed only once its event is durable. */
  public static void migrateEvents(HistoryRuntime runtime) {
    KafkaMetadataStore metadataStore = runtime.getKafkaRuntime().getMetadataStore();
    Map<String, IncompleteEvent> events = metadataStore.getAllById(MetadataTypes.INCOMPLETE_EVENT);
    if (events.isEmpty()) {
      return;
    }
    Map<String, RowPacker> packers = new HashMap<>();
    try (ExternalSorter rows =
        new ExternalSorter(runtime.getDataDirectory().getScratchDirectory())) {
      for (IncompleteEvent event : events.values()) {
        Row row = event.toRow();
        row.setHasClientId(true);
        try {
          packers
              .computeIfAbsent(
                  event.table(),
                  _ -> new RowPacker(row.getTable(), runtime.getSettings().listDefinitions()))
              .packMerge(row, runtime.getClock().millis(), rows::add);
        } catch (InvalidRowException e) {
          sendDeadLetter(runtime, event.toRow(), String.valueOf(e.getMessage()));
        }
      }
      LiveReconciler.sendAsLiveEvents(runtime, rows);
    }
    metadataStore.remove(MetadataTypes.INCOMPLETE_EVENT, List.copyOf(events.keySet()));
  }

  private static void sendDeadLetter(HistoryRuntime runtime, Row row, String reason) {
    KafkaRuntime kafkaRuntime = runtime.getKafkaRuntime();
    Map<String, String> fields = new LinkedHashMap<>();
    row.toMap().forEach((column, value) -> fields.put(column, value.toString()));
    Rejection rejection = new Rejection(row.getTable().name(), "SOAP", 0, reason, fields, null);
    PolicySnapshot policies =
        new PolicySnapshot(kafkaRuntime.getMetadataStore(), runtime.getSettings().zone());
    if (!policies.createErasureFilter(row.getTable()).rejects(rejection)) {
      DeadLetter deadLetter =
          DeadLetter.of(runtime.getClock().instant(), Provenance.NO_LOAD, rejection);
      String topic = kafkaRuntime.getKafkaClients().getTopics().getDeadLetterTopic();
      kafkaRuntime
          .getTopologyClient()
          .send(new ProducerRecord<>(topic, deadLetter.computeKey(), deadLetter.toBytes()));
    }
  }
}
