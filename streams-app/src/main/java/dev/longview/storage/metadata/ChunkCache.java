package dev.longview.storage.metadata;

import static java.util.Objects.requireNonNull;

import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.TopicReader;
import java.io.File;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A directory of {@link ChunkFile}s. It keeps the digests of large erasures off the heap, and lets
 * a starting process skip their records. A file that is missing or corrupt is replaced by reading
 * Kafka, so the directory may be deleted at any time.
 */
final class ChunkCache {
  private static final Logger LOG = LoggerFactory.getLogger(ChunkCache.class);

  private final KafkaClients kafkaClients;
  private final TopicPartition partition;
  private final Path directory;
  private @Nullable String topicId;

  ChunkCache(KafkaClients kafkaClients, TopicPartition partition, Path directory) {
    this.kafkaClients = kafkaClients;
    this.partition = partition;
    this.directory = directory;
  }

  /** Returns the readable files of this topic in order of offset, and deletes all others. */
  List<ChunkFile> openFiles() {
    List<ChunkFile> files = new ArrayList<>();
    for (File file : Objects.requireNonNullElse(directory.toFile().listFiles(), new File[0])) {
      try {
        ChunkFile chunkFile = ChunkFile.open(file.toPath());
        if (chunkFile.path().equals(resolvePath(chunkFile.firstOffset()))) {
          files.add(chunkFile);
          continue;
        }
      } catch (IOException e) {
        LOG.debug("Discarding a file of the digest cache", e);
      }
      deleteFile(file.toPath());
    }
    files.sort(Comparator.comparingLong(ChunkFile::firstOffset));
    return files;
  }

  /** Returns empty if the file can't be written, for example on a full disk. */
  Optional<ChunkFile> writeFile(long firstOffset, long endOffset, List<MetadataRecord> records) {
    try {
      Files.createDirectories(directory);
      return Optional.of(
          ChunkFile.write(resolvePath(firstOffset), firstOffset, endOffset, records));
    } catch (IOException e) {
      LOG.debug("The digests stay on the heap", e);
      return Optional.empty();
    }
  }

  void deleteFile(Path path) {
    try {
      Files.deleteIfExists(path);
    } catch (IOException e) {
      LOG.debug("Can't delete a file of the digest cache", e);
    }
  }

  /** Returns a thread-safe supplier of the JSON of each entry of {@code file}, by id. */
  Map<String, Supplier<String>> createSuppliers(ChunkFile file) {
    CachedChunks reader = new CachedChunks(file);
    Map<String, Supplier<String>> suppliers = new HashMap<>();
    for (String id : file.extents().keySet()) {
      suppliers.put(id, () -> reader.readJson(id));
    }
    return suppliers;
  }

  /** The name has the topic's id, because a repair recreates the topic with other offsets. */
  private Path resolvePath(long firstOffset) {
    if (topicId == null) {
      topicId =
          requireNonNull(
                  KafkaClients.await(
                          kafkaClients
                              .getAdmin()
                              .describeTopics(List.of(partition.topic()))
                              .allTopicNames())
                      .get(partition.topic()))
              .topicId()
              .toString();
    }
    return directory.resolve(firstOffset + "." + topicId);
  }

  private final class CachedChunks {
    private final ChunkFile file;

    /** Lets two listings of the store share their strings. */
    private final Map<String, WeakReference<String>> recentJsonById = new HashMap<>();

    private final Map<String, String> refetchedJsonById = new HashMap<>();

    CachedChunks(ChunkFile file) {
      this.file = file;
    }

    synchronized String readJson(String id) {
      WeakReference<String> reference = recentJsonById.get(id);
      String json = reference == null ? null : reference.get();
      if (json == null) {
        json = refetchedJsonById.containsKey(id) ? refetchedJsonById.get(id) : readFileOrTopic(id);
        recentJsonById.put(id, new WeakReference<>(json));
      }
      return requireNonNull(json);
    }

    private String readFileOrTopic(String id) {
      try {
        return file.readJson(id);
      } catch (IOException e) {
        LOG.debug("Reading the digests from Kafka", e);
      }
      deleteFile(file.path());
      try (TopicReader reader =
          TopicReader.from(kafkaClients, Map.of(partition, file.firstOffset()))) {
        reader.readToEnd(consumerRecord -> {
          MetadataRecord record = MetadataRecord.of(consumerRecord);
          if (MetadataTopicReader.isChunk(record) && file.extents().containsKey(record.id())) {
            refetchedJsonById.put(record.id(), requireNonNull(record.json()));
          }
        });
      }
      String json = refetchedJsonById.get(id);
      if (json == null) {
        throw ErasureRequest.createLostChunkException(id);
      }
      return json;
    }
  }
}
