package dev.longview.runtime.maintenance;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.schema.table.Rejection;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataBatch;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.storage.record.DeadLetter;
import dev.longview.streams.policy.ErasureRedactor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Removes the identifiers of erased people from file names and error messages: in the metadata
 * store, and in the dead letters of other people. {@link StorageMaintenance} then removes the
 * replaced values from disk.
 */
final class MetadataScrubber {
  private final HistoryRuntime runtime;
  private final KafkaRuntime kafkaRuntime;

  MetadataScrubber(HistoryRuntime runtime) {
    this.runtime = runtime;
    kafkaRuntime = runtime.getKafkaRuntime();
  }

  /**
   * Scrubs every entry and dead letter, and waits until the read model has the changes. Call it
   * after an erasure has been recorded, and its subjects' own dead letters have been deleted.
   */
  void scrubAll() {
    try (var _ = kafkaRuntime.getWriterLock().acquire()) {
      KafkaMetadataStore metadataStore = kafkaRuntime.getMetadataStore();
      ErasureRedactor redactor = new ErasureRedactor(metadataStore);
      scrubDeadLetters(redactor);
      metadataStore.write(redactor.createChanges(metadataStore.listRecordsExceptDigests()));
    }
    kafkaRuntime.getIndexer().catchUp();
  }

  /** Runs {@link #scrubAll} if one of {@code operations} names an erased person. */
  void scrubIfNamedBy(List<WriteOperation> operations) {
    if (operations.isEmpty()) {
      return;
    }
    MetadataBatch entries = new MetadataBatch();
    operations.forEach(
        operation -> entries.put(MetadataTypes.WRITE_OPERATION, operation.id(), operation));
    if (!new ErasureRedactor(kafkaRuntime.getMetadataStore())
        .createChanges(entries.toRecords())
        .toRecords()
        .isEmpty()) {
      scrubAll();
    }
  }

  /** The key of a dead letter depends on its source, so the old key is deleted. */
  private void scrubDeadLetters(ErasureRedactor redactor) {
    kafkaRuntime.getIndexer().catchUp();
    KafkaClients kafkaClients = kafkaRuntime.getKafkaClients();
    String topic = kafkaClients.getTopics().getDeadLetterTopic();
    try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
      List<String> sources =
          snapshot
              .queryList(
                  "SELECT DISTINCT source FROM " + Snapshot.DEAD_LETTERS_TABLE,
                  row -> row.getString(1))
              .stream()
              .filter(source -> !redactor.redactPath(source).equals(source))
              .toList();
      if (sources.isEmpty()) {
        return;
      }
      try (KafkaProducer<byte[], byte[]> producer = kafkaClients.createProducer()) {
        List<Future<?>> writes = new ArrayList<>();
        for (String source : sources) {
          String redactedSource = redactor.redactPath(source);
          snapshot.forEach(
              "SELECT key, value FROM %s WHERE source = ?".formatted(Snapshot.DEAD_LETTERS_TABLE),
              row -> {
                DeadLetter redacted =
                    replaceSource(
                        DeadLetter.parse(row.getString(2).getBytes(UTF_8)), redactedSource);
                writes.add(
                    producer.send(
                        new ProducerRecord<>(topic, redacted.computeKey(), redacted.toBytes())));
                writes.add(
                    producer.send(
                        new ProducerRecord<>(topic, row.getString(1).getBytes(UTF_8), null)));
              },
              source);
        }
        producer.flush();
        writes.forEach(KafkaClients::await);
      }
    }
  }

  private static DeadLetter replaceSource(DeadLetter deadLetter, String source) {
    Rejection row = deadLetter.rejection();
    return new DeadLetter(
        deadLetter.rejectedAt(),
        deadLetter.load(),
        new Rejection(
            row.table(),
            source,
            row.line(),
            row.reason().replace(row.source(), source),
            row.fields(),
            row.raw()));
  }
}
