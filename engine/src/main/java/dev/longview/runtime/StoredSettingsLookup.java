package dev.longview.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.errors.LongviewException;
import dev.longview.common.json.Json;
import dev.longview.config.HistorySettings;
import dev.longview.config.KafkaSettings;
import dev.longview.embedded.logfile.CommittedRecordReader;
import dev.longview.embedded.logfile.LogDirectory;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.TopicReader;
import dev.longview.storage.kafka.Topics;
import dev.longview.storage.metadata.MetadataTypes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * Finds the stored settings before the history is opened. An external cluster is queried. An
 * embedded history has a cache file; without it, the log segments of the metadata topic are read,
 * so that no broker is started.
 */
final class StoredSettingsLookup {
  private static final String METADATA_KEY = MetadataTypes.SETTINGS.formatKey(StoredSettings.ID);

  private final KafkaSettings kafka;
  private final DataDirectory dataDirectory;
  private final Path cacheFile;

  StoredSettingsLookup(KafkaSettings kafka, DataDirectory dataDirectory) {
    this.kafka = kafka;
    this.dataDirectory = dataDirectory;
    cacheFile = dataDirectory.getRoot().resolve("settings.json");
  }

  /** Empty for a new history, and for one that only format 1 has written. */
  Optional<HistorySettings> find() {
    if (!kafka.isEmbedded()) {
      return readFromCluster();
    }
    return readCache().or(this::readFromSegments);
  }

  void updateCache(HistorySettings settings) {
    if (!kafka.isEmbedded() || readCache().equals(Optional.of(settings))) {
      return;
    }
    try {
      Path temporaryFile = dataDirectory.getScratchDirectory().resolve(cacheFile.getFileName());
      Files.writeString(temporaryFile, Json.write(settings));
      Files.move(temporaryFile, cacheFile, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new LongviewException("Can't write %s (%s).".formatted(cacheFile, e), e);
    }
  }

  void deleteCache() {
    dataDirectory.setMarkerFile(cacheFile.getFileName().toString(), false);
  }

  private Optional<HistorySettings> readCache() {
    try {
      return Optional.ofNullable(Json.read(Files.readString(cacheFile), HistorySettings.class));
    } catch (IOException | UncheckedIOException _) {
      return Optional.empty();
    }
  }

  private Optional<HistorySettings> readFromCluster() {
    List<String> values = new ArrayList<>();
    try (KafkaClients kafkaClients =
        new KafkaClients(kafka.clientProperties(), new Topics(kafka.prefix()))) {
      String topic = kafkaClients.getTopics().getMetadataTopic();
      if (!KafkaClients.await(kafkaClients.getAdmin().listTopics().names()).contains(topic)) {
        return Optional.empty();
      }
      try (TopicReader reader =
          new TopicReader(kafkaClients, List.of(new TopicPartition(topic, 0)))) {
        reader.readToEnd(record -> collectValue(record, values));
      }
    }
    return parseLast(values);
  }

  /**
   * The result is provisional: {@link StoredSettings#verify} checks it before anything is written.
   */
  private Optional<HistorySettings> readFromSegments() {
    TopicPartition metadataPartition =
        new TopicPartition(new Topics(kafka.prefix()).getMetadataTopic(), 0);
    List<String> values = new ArrayList<>();
    new CommittedRecordReader(new LogDirectory(dataDirectory.getKafkaDirectory()))
        .read(metadataPartition, 0, record -> collectValue(record, values));
    return parseLast(values);
  }

  private static void collectValue(ConsumerRecord<byte[], byte[]> record, List<String> values) {
    if (METADATA_KEY.equals(new String(record.key(), UTF_8))) {
      values.add(new String(record.value(), UTF_8));
    }
  }

  private static Optional<HistorySettings> parseLast(List<String> values) {
    return values.isEmpty()
        ? Optional.empty()
        : Optional.of(Json.read(values.getLast(), HistorySettings.class));
  }
}
