package dev.longview.streams.policy;

import java.util.function.IntPredicate;

/**
 * A hash table with linear probing that maps a digest to the sets that may contain it. A slot has
 * 32 bits: the set's index plus one, and as many further bits of the digest as fit. The slot of a
 * digest increases with its leading bits, so a sorted chunk is inserted sequentially.
 */
final class CandidateTable {
  private static final double LOAD_FACTOR = 0.66;
  private static final double MAX_LOAD_FACTOR = 0.8;
  private static final int MIN_SLOT_COUNT = 16;

  private final int[] slots;
  private final int indexMask;
  private int remainingCapacity;

  CandidateTable(long expectedDigestCount, int setCount) {
    slots = new int[Math.toIntExact(MIN_SLOT_COUNT + (long) (expectedDigestCount / LOAD_FACTOR))];
    indexMask = -1 >>> Integer.numberOfLeadingZeros(setCount | 1);
    remainingCapacity = (int) (slots.length * MAX_LOAD_FACTOR);
  }

  /** Returns false if the table is too full, in which case it must be discarded. */
  boolean addAll(byte[] chunk, int setIndex) {
    remainingCapacity -= chunk.length / SubjectDigests.DIGEST_BYTES;
    if (remainingCapacity < 0) {
      return false;
    }
    for (int offset = 0; offset < chunk.length; offset += SubjectDigests.DIGEST_BYTES) {
      int slot = computeSlot(chunk, offset);
      while (slots[slot] != 0) {
        slot = getNextSlot(slot);
      }
      slots[slot] = computeFingerprint(chunk, offset) | (setIndex + 1);
    }
    return true;
  }

  /** Whether the index of a set that may contain {@code digest} satisfies {@code predicate}. */
  boolean anyMatch(byte[] digest, IntPredicate predicate) {
    int fingerprint = computeFingerprint(digest, 0);
    for (int slot = computeSlot(digest, 0); slots[slot] != 0; slot = getNextSlot(slot)) {
      if ((slots[slot] & ~indexMask) == fingerprint
          && predicate.test((slots[slot] & indexMask) - 1)) {
        return true;
      }
    }
    return false;
  }

  private int computeSlot(byte[] digests, int offset) {
    return (int) ((DigestChunks.readPrefix(digests, offset) * slots.length) >>> Integer.SIZE);
  }

  private int computeFingerprint(byte[] digests, int offset) {
    return (int) DigestChunks.readPrefix(digests, offset + Integer.BYTES) & ~indexMask;
  }

  private int getNextSlot(int slot) {
    return slot + 1 == slots.length ? 0 : slot + 1;
  }
}
