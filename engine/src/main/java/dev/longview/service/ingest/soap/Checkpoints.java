package dev.longview.service.ingest.soap;

import dev.longview.common.errors.LongviewException;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.runtime.WriterLock;
import dev.longview.service.ingest.LoadWriter;
import dev.longview.storage.metadata.Counts;
import dev.longview.storage.metadata.WriteOperation;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Manages the writer lock of one pull, which holds it only to store rows that it has already
 * received. If another write operation runs between two checkpoints, the pull continues under a new
 * load id, so that write operations never interleave.
 */
final class Checkpoints implements AutoCloseable {
  private final KafkaRuntime kafkaRuntime;
  private final NavigableMap<Long, WriteOperation> partsById = new TreeMap<>();
  private WriterLock.@Nullable Hold heldLock;

  Checkpoints(KafkaRuntime kafkaRuntime) {
    this.kafkaRuntime = kafkaRuntime;
  }

  /**
   * Acquires the writer lock, unless this pull holds it.
   *
   * @throws LongviewException if a write operation has retracted rows since the last checkpoint,
   *     because those rows may belong to a window that this pull has not yet declared complete
   */
  void acquireLock() {
    if (heldLock == null) {
      heldLock = kafkaRuntime.getWriterLock().acquire();
    }
    if (partsById.isEmpty()) {
      return;
    }
    for (WriteOperation load : WriteOperation.listAll(kafkaRuntime.getMetadataStore())) {
      if (load.id() > partsById.lastKey()
          && load.retracted().stream().anyMatch(this::hasStoredRowsOf)) {
        throw new LongviewException(
            "Load %d (`%s`) removed rows of %s during this pull. Run `longview pull` again."
                .formatted(load.id(), load.command(), String.join(", ", load.retracted())));
      }
    }
  }

  private boolean hasStoredRowsOf(String table) {
    return partsById.values().stream().anyMatch(part -> part.tables().containsKey(table));
  }

  /** Stores the rows that {@code loadWriter} has staged. The caller must hold the writer lock. */
  void writeCheckpoint(LoadWriter loadWriter) {
    WriteOperation part = loadWriter.writeCheckpoint();
    partsById.put(part.id(), part);
  }

  void releaseLock() {
    WriterLock.Hold lockToRelease = heldLock;
    heldLock = null;
    if (lockToRelease != null) {
      lockToRelease.close();
    }
  }

  /** Returns {@code last} with the counts of all parts of the pull, for the command's summary. */
  WriteOperation addEarlierCounts(WriteOperation last) {
    Map<String, Counts> tables = new TreeMap<>(last.tables());
    for (WriteOperation part : partsById.headMap(last.id()).values()) {
      part.tables().forEach((table, counts) -> tables.merge(table, counts, Counts::plus));
    }
    return new WriteOperation(
        last.id(),
        last.command(),
        last.outcome(),
        last.startedAt(),
        last.finishedAt(),
        last.sources(),
        last.windows(),
        last.pendingSpans(),
        tables,
        last.retracted(),
        last.latestEvents(),
        last.version(),
        last.error());
  }

  @Override
  public void close() {
    releaseLock();
  }
}
