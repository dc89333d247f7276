package dev.longview.streams.policy;

import dev.longview.storage.metadata.ErasureRequest;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import java.lang.ref.SoftReference;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds the erasure requests that contain a digest. It reads a chunk only when a lookup needs it,
 * so a small load reads little of a long erasure list. Once there have been enough lookups to repay
 * the cost, it builds a hash table that names the candidate sets of a digest. Thread-safe.
 */
final class ErasureIndex {
  /** Searching one set takes about as long as inserting this many digests into the hash table. */
  private static final int INSERTS_PER_SEARCH = 100;

  private final Map<String, String> format1JsonById;
  private final Map<String, String> requestJsonById;
  private final Map<String, String> chunkJsonById;
  private final List<DigestSet> sets = new ArrayList<>();
  private final boolean hasFormat1Requests;
  private final AtomicLong remainingSearchCount = new AtomicLong();
  private final NegativeCache negativeCache = new NegativeCache();
  private volatile @Nullable CandidateTable candidateTable;

  ErasureIndex(MetadataStore source) {
    format1JsonById = Map.copyOf(source.getJsonById(MetadataTypes.ERASURE.name()));
    requestJsonById = Map.copyOf(source.getJsonById(MetadataTypes.ERASURE_REQUEST.name()));
    MetadataStore metadataStore = ErasureMigration.createMigratedView(source);
    // Chunks are never removed, so those that are read later include every chunk of the requests.
    Collection<ErasureRequest> requests = metadataStore.getAll(MetadataTypes.ERASURE_REQUEST);
    chunkJsonById =
        requests.isEmpty()
            ? Map.of()
            : metadataStore.getJsonById(MetadataTypes.ERASURE_DIGESTS.name());
    for (ErasureRequest request : requests) {
      for (int setIndex = 0; setIndex < request.shardBits().size(); setIndex++) {
        sets.add(new DigestSet(request, setIndex));
      }
    }
    hasFormat1Requests = sets.stream().anyMatch(set -> set.request.isFromFormat1());
    remainingSearchCount.set(
        (long) chunkJsonById.size() * DigestChunks.MAX_MEAN_CHUNK_DIGESTS / INSERTS_PER_SEARCH);
  }

  /** Whether {@code metadataStore} has exactly the requests of this index. */
  boolean isCurrent(MetadataStore metadataStore) {
    return requestJsonById.equals(metadataStore.getJsonById(MetadataTypes.ERASURE_REQUEST.name()))
        && format1JsonById.equals(metadataStore.getJsonById(MetadataTypes.ERASURE.name()));
  }

  NegativeCache getNegativeCache() {
    return negativeCache;
  }

  boolean isEmpty() {
    return sets.isEmpty();
  }

  boolean hasFormat1Requests() {
    return hasFormat1Requests;
  }

  /** Whether a request that contains {@code digest} satisfies {@code predicate}. */
  boolean anyMatch(byte[] digest, Predicate<ErasureRequest> predicate) {
    CandidateTable table = candidateTable;
    if (table != null) {
      return table.anyMatch(digest, index -> sets.get(index).matches(digest, predicate));
    }
    if (remainingSearchCount.addAndGet(-sets.size()) < 0) {
      buildCandidateTable();
    }
    return sets.stream().anyMatch(set -> set.matches(digest, predicate));
  }

  private synchronized void buildCandidateTable() {
    long capacity = 1 + sets.stream().mapToLong(DigestSet::estimateSize).sum();
    while (candidateTable == null) {
      candidateTable = tryBuildCandidateTable(capacity);
      capacity *= 2;
    }
  }

  /** Returns null if {@code capacity} is too low for the digests. */
  private @Nullable CandidateTable tryBuildCandidateTable(long capacity) {
    CandidateTable table = new CandidateTable(capacity, sets.size());
    for (int index = 0; index < sets.size(); index++) {
      DigestSet set = sets.get(index);
      for (int shard = 0; shard < set.chunks.length(); shard++) {
        if (!table.addAll(set.readChunk(shard), index)) {
          return null;
        }
      }
    }
    return table;
  }

  private final class DigestSet {
    private final ErasureRequest request;
    private final int setIndex;
    private final int shardBits;
    private final AtomicReferenceArray<SoftReference<byte[]>> chunks;

    DigestSet(ErasureRequest request, int setIndex) {
      this.request = request;
      this.setIndex = setIndex;
      shardBits = request.shardBits().get(setIndex);
      chunks = new AtomicReferenceArray<>(1 << shardBits);
    }

    boolean matches(byte[] digest, Predicate<ErasureRequest> predicate) {
      return DigestChunks.contains(getChunk(DigestChunks.computeShard(digest, shardBits)), digest)
          && predicate.test(request);
    }

    /** Digests are uniformly distributed, so all chunks of a set have about the same size. */
    long estimateSize() {
      return (long) (getChunk(0).length / SubjectDigests.DIGEST_BYTES) << shardBits;
    }

    private byte[] getChunk(int shard) {
      SoftReference<byte[]> reference = chunks.get(shard);
      byte[] chunk = reference == null ? null : reference.get();
      if (chunk == null) {
        chunk = readChunk(shard);
        chunks.set(shard, new SoftReference<>(chunk));
      }
      return chunk;
    }

    byte[] readChunk(int shard) {
      String chunkId = request.formatChunkId(setIndex, shard);
      String json = chunkJsonById.get(chunkId);
      if (json == null) {
        throw ErasureRequest.createLostChunkException(chunkId);
      }
      return DigestChunks.decode(json);
    }
  }
}
