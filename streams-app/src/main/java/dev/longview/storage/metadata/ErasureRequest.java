package dev.longview.storage.metadata;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.longview.common.errors.LongviewException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One erasure request. Its digests are in entries of the type {@link
 * MetadataTypes#ERASURE_DIGESTS}.
 *
 * @param id also the id of its audit entry
 * @param receipt the id of the write operation that made it; null if it is from format 1
 * @param bounds the times up to which the subjects' rows are rejected
 * @param shardBits for each set of digests, the number of leading bits that select a digest's chunk
 * @param completedAt when a check found none of the subjects' rows; null until then
 */
public record ErasureRequest(
    String id,
    @Nullable Long receipt,
    @Nullable String reference,
    Erasure bounds,
    List<Integer> shardBits,
    @Nullable Instant completedAt) {

  /**
   * An offset for each of several partitions.
   *
   * @param byPartition by {@code TOPIC-ID/PARTITION}
   */
  public record Offsets(Map<String, Long> byPartition) {}

  /** Returns when the subjects were erased. */
  @JsonIgnore
  public Instant getErasedAt() {
    return bounds.upTo();
  }

  /** Whether it was converted from format 1, in which a SubscriberID matches rows with any key. */
  @JsonIgnore
  public boolean isFromFormat1() {
    return receipt == null;
  }

  /**
   * Returns the id of one of this request's entries of the type {@link
   * MetadataTypes#ERASURE_DIGESTS}.
   */
  public String formatChunkId(int setIndex, int shard) {
    return id + "/" + setIndex + "/" + shard;
  }

  /** Returns the failure for a missing entry of the type {@link MetadataTypes#ERASURE_DIGESTS}. */
  public static LongviewException createLostChunkException(String chunkId) {
    return new LongviewException(
        "The metadata store has lost the entry %s, so erased people could be loaded again. Run `longview repair`."
            .formatted(MetadataTypes.ERASURE_DIGESTS.formatKey(chunkId)));
  }

  public ErasureRequest withCompletedAt(@Nullable Instant time) {
    return new ErasureRequest(id, receipt, reference, bounds, shardBits, time);
  }
}
