package dev.longview.streams.policy;

import dev.longview.storage.metadata.ErasureRequest;
import dev.longview.storage.metadata.MetadataBatch;
import dev.longview.storage.metadata.MetadataTypes;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * Splits a set of digests into chunks by their leading bits, and searches a chunk. A chunk is the
 * concatenation of its digests in ascending order.
 */
final class DigestChunks {
  private static final int DIGEST_BYTES = SubjectDigests.DIGEST_BYTES;
  static final int MAX_MEAN_CHUNK_DIGESTS = 4096;

  private final int shardBits;
  private final ByteArrayOutputStream[] shards;

  /** Creates an empty set, with enough chunks for {@code maxDigestCount} digests. */
  DigestChunks(int maxDigestCount) {
    int chunkCount = Math.max(1, Math.ceilDiv(maxDigestCount, MAX_MEAN_CHUNK_DIGESTS));
    shardBits = Integer.SIZE - Integer.numberOfLeadingZeros(chunkCount - 1);
    shards = new ByteArrayOutputStream[1 << shardBits];
    Arrays.setAll(shards, _ -> new ByteArrayOutputStream());
  }

  /** Adds the first {@link SubjectDigests#DIGEST_BYTES} bytes of {@code digest}. */
  void add(byte[] digest) {
    shards[computeShard(digest, shardBits)].write(digest, 0, DIGEST_BYTES);
  }

  boolean isEmpty() {
    return Arrays.stream(shards).allMatch(shard -> shard.size() == 0);
  }

  /**
   * Adds the chunks to {@code batch} as the next set of {@code request}, and returns the result.
   */
  ErasureRequest appendTo(ErasureRequest request, MetadataBatch batch) {
    List<Integer> allShardBits = new ArrayList<>(request.shardBits());
    for (int shard = 0; shard < shards.length; shard++) {
      batch.put(
          MetadataTypes.ERASURE_DIGESTS,
          request.formatChunkId(allShardBits.size(), shard),
          Base64.getEncoder().encodeToString(sortDigests(shards[shard].toByteArray())));
    }
    allShardBits.add(shardBits);
    return new ErasureRequest(
        request.id(),
        request.receipt(),
        request.reference(),
        request.bounds(),
        allShardBits,
        request.completedAt());
  }

  /** Returns the chunk in {@code json}, a string in which Base64 needs no escape sequences. */
  static byte[] decode(String json) {
    return Base64.getDecoder().decode(json.substring(1, json.length() - 1));
  }

  static int computeShard(byte[] digest, int shardBits) {
    return (int) (readPrefix(digest, 0) >>> (Integer.SIZE - shardBits));
  }

  /** Returns the first 32 bits of the digest at {@code offset}, as an unsigned number. */
  static long readPrefix(byte[] digests, int offset) {
    return (digests[offset] & 0xFFL) << 24
        | (digests[offset + 1] & 0xFFL) << 16
        | (digests[offset + 2] & 0xFFL) << 8
        | (digests[offset + 3] & 0xFFL);
  }

  static boolean contains(byte[] chunk, byte[] digest) {
    int low = 0;
    int high = chunk.length / DIGEST_BYTES;
    while (low < high) {
      int middle = (low + high) >>> 1;
      int offset = middle * DIGEST_BYTES;
      int order =
          Arrays.compareUnsigned(chunk, offset, offset + DIGEST_BYTES, digest, 0, DIGEST_BYTES);
      if (order == 0) {
        return true;
      } else if (order < 0) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return false;
  }

  private static byte[] sortDigests(byte[] digests) {
    Set<byte[]> sortedDigests = new TreeSet<>(Arrays::compareUnsigned);
    for (int offset = 0; offset < digests.length; offset += DIGEST_BYTES) {
      sortedDigests.add(Arrays.copyOfRange(digests, offset, offset + DIGEST_BYTES));
    }
    ByteBuffer chunk = ByteBuffer.allocate(sortedDigests.size() * DIGEST_BYTES);
    sortedDigests.forEach(chunk::put);
    return chunk.array();
  }
}
