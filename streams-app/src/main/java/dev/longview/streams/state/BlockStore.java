package dev.longview.streams.state;

import dev.longview.common.bytes.ByteOutput;
import dev.longview.config.RetentionPolicy.Basis;
import dev.longview.schema.table.TableDefinition;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One table's entries, sorted by key and split into blocks like the leaves of a B-tree. The rows of
 * one send have adjacent keys, so one RocksDB read and one write serve a hundred events or more.
 * Blocks split by size, not by id range, so sparse ids and small batches fill them equally well.
 *
 * <p>A block is stored under its last key, so a seek finds the block of any key. An expiry index
 * lists each block under its earliest event time and load time, so a purge reads only blocks that
 * have expired entries.
 */
public final class BlockStore {
  /** Small enough that a low event rate, where each event rewrites a block, stays cheap. */
  private static final int MAX_BLOCK_ENTRIES = 128;

  /**
   * The block size for a long run of new keys, such as a send, which is rarely modified. A
   * modification splits the block again.
   */
  private static final int MAX_RUN_BLOCK_ENTRIES = 512;

  /**
   * Outside the event tables, {@code MAX_VALUE_BYTES} bounds the cost of a rewrite, so a block of
   * short values can have more entries.
   */
  private static final int MAX_ROW_BLOCK_ENTRIES = 256;

  private static final int MAX_VALUE_BYTES = 4 << 10;
  private static final byte[] EMPTY_BYTES = {};

  /**
   * The entries at indexes {@code from} (inclusive) to {@code to} (exclusive), stored as one block.
   */
  @SuppressWarnings("ArrayRecordComponent") // Blocks are never compared with equals.
  private record Block(byte[] bound, Entries entries, int from, int to) {
    List<Entry> toList() {
      return IntStream.range(from, to).mapToObj(entries::get).toList();
    }
  }

  private final OrderedKeyValueStore store;
  private final StateKeys keys;
  private final boolean fullRows;
  private final boolean hasSecureColumns;
  private final List<Basis> retentionBases;
  private final ByteOutput encoded = new ByteOutput();

  public BlockStore(OrderedKeyValueStore store, long tableNumber, TableDefinition table) {
    this.store = store;
    keys = new StateKeys(tableNumber);
    fullRows = !table.isEventTable();
    hasSecureColumns = table.hasSecureColumns();
    retentionBases = table.eventTime() == null ? List.of(Basis.LOAD) : List.of(Basis.values());
  }

  public Editor createEditor() {
    return new Editor();
  }

  /** Reads and modifies entries in ascending key order, visiting each block once. */
  public final class Editor {
    private final Entries stored = new Entries(fullRows);
    private final Entries edited = new Entries(fullRows);
    private @Nullable Block block;

    /** The index in {@code stored} of the current key, or its insertion point. */
    private int position;

    private boolean found;
    private boolean replaced;
    private @Nullable Entry replacement;

    /**
     * The entries of {@code stored} before this index have been copied to {@code edited} or
     * replaced.
     */
    private int copiedCount;

    private boolean changed;

    /**
     * Moves to {@code key}, which must be greater than the previous key, and returns its entry or
     * null.
     */
    public @Nullable Entry moveTo(byte[] key) {
      applyReplacement();
      if (block != null && !StateKeys.coversKey(block.bound(), key)) {
        finish();
      }
      if (block == null) {
        block = readBlock(StateKeys.toBound(key), stored);
      }
      int comparison = 1;
      while (position < stored.size() && (comparison = stored.compareKey(position, key)) < 0) {
        position++;
      }
      found = comparison == 0;
      return found ? stored.get(position) : null;
    }

    /** Replaces the entry of the current key; null removes it. */
    public void setEntry(@Nullable Entry entry) {
      replacement = entry;
      replaced = true;
      changed = true;
    }

    /** Writes the current block to the store, if it has changed. */
    public void finish() {
      applyReplacement();
      if (block != null && changed) {
        edited.addAll(stored, copiedCount, stored.size());
        replaceBlock(block, edited);
      }
      edited.clear();
      block = null;
      position = 0;
      copiedCount = 0;
      changed = false;
    }

    private void applyReplacement() {
      if (replaced) {
        edited.addAll(stored, copiedCount, position);
        copiedCount = found ? ++position : position;
        if (replacement != null) {
          edited.add(replacement, selectStoredValue(replacement));
        }
        replaced = false;
        if (edited.size() > 2 * MAX_RUN_BLOCK_ENTRIES) {
          writeLeadingBlocks();
        }
      }
    }

    /**
     * Writes the leading entries of {@code edited} as separate blocks, to bound the size of that
     * list.
     */
    private void writeLeadingBlocks() {
      int from = 0;
      for (int to; edited.size() - from > MAX_RUN_BLOCK_ENTRIES + MAX_BLOCK_ENTRIES; from = to) {
        to = findBlockEnd(edited, from, MAX_RUN_BLOCK_ENTRIES);
        Block run = new Block(StateKeys.toBound(edited.getKey(to - 1)), edited, from, to);
        writeBlock(run);
        retentionBases.forEach(basis -> store.put(buildExpiryIndexKey(run, basis), EMPTY_BYTES));
      }
      edited.removeFirst(from);
    }
  }

  /**
   * Removes the entries before {@code cutoffBucket} from the first block that has any.
   *
   * @param cursor the result of the previous call, or null to start a pass. Without it, RocksDB
   *     would scan the tombstones of all the index keys that the pass has removed.
   * @return the cursor for the next call, or null when no expired entry remains
   */
  public byte @Nullable [] expireOneBlock(
      Basis basis, long cutoffBucket, byte @Nullable [] cursor, Consumer<Entry> onExpired) {
    byte[] expiryIndexKey = findNextExpiryIndexKey(basis, cutoffBucket, cursor);
    if (expiryIndexKey != null) {
      Block block = readBlock(keys.parseExpiryKeyBound(expiryIndexKey));
      Entries retained = new Entries(fullRows);
      for (Entry entry : block.toList()) {
        if (entry.getRetentionBucket(basis) < cutoffBucket) {
          onExpired.accept(entry);
        } else {
          retained.add(entry, selectStoredValue(entry));
        }
      }
      replaceBlock(block, retained);
    }
    return expiryIndexKey;
  }

  /** Returns the number of entries before {@code cutoffBucket}. */
  public long countExpiring(Basis basis, long cutoffBucket) {
    long count = 0;
    for (byte[] expiryIndexKey = findNextExpiryIndexKey(basis, cutoffBucket, null);
        expiryIndexKey != null;
        expiryIndexKey = findNextExpiryIndexKey(basis, cutoffBucket, expiryIndexKey)) {
      List<Entry> entries = readBlock(keys.parseExpiryKeyBound(expiryIndexKey)).toList();
      count +=
          entries.stream().filter(entry -> entry.getRetentionBucket(basis) < cutoffBucket).count();
    }
    return count;
  }

  /**
   * Returns the entries after the history key {@code key} from the first block that has any. A null
   * {@code key} selects the table's first block. The list is empty at the end of the table.
   */
  public List<Entry> readEntriesAfter(byte @Nullable [] key) {
    return readBlock(key == null ? EMPTY_BYTES : computeSuccessorKey(StateKeys.toBound(key)))
        .toList()
        .stream()
        .filter(entry -> key == null || Arrays.compareUnsigned(entry.key(), key) > 0)
        .toList();
  }

  private byte @Nullable [] findNextExpiryIndexKey(
      Basis basis, long cutoffBucket, byte @Nullable [] cursor) {
    byte[] from =
        cursor == null
            ? keys.buildExpiryKey(basis, Long.MIN_VALUE, EMPTY_BYTES)
            : computeSuccessorKey(cursor);
    OrderedKeyValueStore.Pair found =
        store.findFirst(from, keys.buildExpiryKey(basis, cutoffBucket, EMPTY_BYTES));
    return found == null ? null : found.key();
  }

  /**
   * Prefers the row fingerprint, except with secure columns: equal values have different
   * ciphertexts, which only a comparison of the full rows can match.
   */
  private byte[] selectStoredValue(Entry entry) {
    boolean needsValue = hasSecureColumns && entry.value().length > 0;
    return needsValue || entry.rowFingerprint().length == 0
        ? entry.value()
        : entry.rowFingerprint();
  }

  private static byte[] computeSuccessorKey(byte[] key) {
    return Arrays.copyOf(key, key.length + 1);
  }

  private Block readBlock(byte[] bound) {
    return readBlock(bound, new Entries(fullRows));
  }

  /**
   * Reads the first block at or after {@code bound}, replacing the content of {@code destination}.
   */
  private Block readBlock(byte[] bound, Entries destination) {
    OrderedKeyValueStore.Pair found =
        store.findFirst(keys.buildBlockKey(bound), keys.buildBlockKey(StateKeys.FINAL_BOUND));
    destination.clear();
    if (found == null) {
      return new Block(StateKeys.FINAL_BOUND, destination, 0, 0);
    }
    BlockCodec.decode(found.value(), destination);
    return new Block(keys.parseBlockKeyBound(found.key()), destination, 0, destination.size());
  }

  /**
   * Replaces {@code oldBlock} with {@code entries}, and updates only the expiry index keys that
   * change.
   */
  private void replaceBlock(Block oldBlock, Entries entries) {
    List<Block> newBlocks = splitIntoBlocks(entries, oldBlock.bound()[0] != 0);
    newBlocks.forEach(this::writeBlock);
    if (newBlocks.stream()
        .noneMatch(newBlock -> Arrays.equals(newBlock.bound(), oldBlock.bound()))) {
      store.put(keys.buildBlockKey(oldBlock.bound()), null);
    }
    for (Basis basis : retentionBases) {
      byte[] staleIndexKey = oldBlock.to() == 0 ? null : buildExpiryIndexKey(oldBlock, basis);
      for (Block newBlock : newBlocks) {
        byte[] expiryIndexKey = buildExpiryIndexKey(newBlock, basis);
        if (Arrays.equals(expiryIndexKey, staleIndexKey)) {
          staleIndexKey = null;
        } else {
          store.put(expiryIndexKey, EMPTY_BYTES);
        }
      }
      if (staleIndexKey != null) {
        store.put(staleIndexKey, null);
      }
    }
  }

  private void writeBlock(Block block) {
    BlockCodec.encode(block.entries(), block.from(), block.to(), encoded.clear());
    store.put(keys.buildBlockKey(block.bound()), encoded.toByteArray());
  }

  private byte[] buildExpiryIndexKey(Block block, Basis basis) {
    long earliestBucket = block.entries().computeEarliestBucket(basis, block.from(), block.to());
    return keys.buildExpiryKey(basis, earliestBucket, block.bound());
  }

  /**
   * Splits evenly, because an uneven split leaves a full block that would split again at the next
   * insert.
   */
  private List<Block> splitIntoBlocks(Entries entries, boolean isFinal) {
    List<Block> newBlocks = new ArrayList<>();
    int maxEntries = fullRows ? MAX_ROW_BLOCK_ENTRIES : MAX_BLOCK_ENTRIES;
    int entriesPerBlock =
        Math.ceilDiv(entries.size(), Math.max(1, Math.ceilDiv(entries.size(), maxEntries)));
    for (int from = 0, to; from < entries.size(); from = to) {
      to = findBlockEnd(entries, from, entriesPerBlock);
      byte[] bound =
          isFinal && to == entries.size()
              ? StateKeys.FINAL_BOUND
              : StateKeys.toBound(entries.getKey(to - 1));
      newBlocks.add(new Block(bound, entries, from, to));
    }
    return newBlocks;
  }

  /**
   * Returns the exclusive end index of the block that starts at {@code from}. If its values would
   * exceed {@code MAX_VALUE_BYTES}, the block ends at half that size, so the remainder is not too
   * small for a block.
   */
  private int findBlockEnd(Entries entries, int from, int entriesPerBlock) {
    int limit = Math.min(from + entriesPerBlock, entries.size());
    if (!fullRows) {
      return limit;
    }
    int valueBytes = 0;
    int halfFullIndex = limit;
    for (int to = from + 1; to <= limit; to++) {
      valueBytes += entries.getValueLength(to - 1);
      if (valueBytes >= MAX_VALUE_BYTES / 2) {
        halfFullIndex = Math.min(halfFullIndex, to);
      }
      if (valueBytes > MAX_VALUE_BYTES) {
        return halfFullIndex;
      }
    }
    return limit;
  }
}
