package dev.longview.streams.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.common.bytes.ByteOutput;
import dev.longview.config.RetentionPolicy.Basis;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.KeyCodec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class BlockStoreTest {
  private final MapStore store = new MapStore();

  @Property(tries = 60, seed = "20270102")
  void behavesAsASortedMap(@ForAll long seed, @ForAll boolean storesFullRows) {
    Random random = new Random(seed);
    MapStore store = new MapStore();
    BlockStore blockStore =
        new BlockStore(store, 2, storesFullRows ? BuiltInTables.SUBSCRIBERS : BuiltInTables.OPENS);
    Basis basis = storesFullRows || random.nextBoolean() ? Basis.LOAD : Basis.EVENT;
    NavigableMap<byte[], Entry> model = new TreeMap<>(Arrays::compareUnsigned);

    for (int round = 0; round < 12; round++) {
      BlockStore.Editor editor = blockStore.createEditor();
      // Occasionally writes enough entries in one edit for them to be stored as runs.
      int idCount = random.nextInt(random.nextInt(6) == 0 ? 6000 : 700);
      for (long id : random.longs(idCount, -300, 3000).sorted().distinct().toArray()) {
        byte[] key = createKey(id, storesFullRows ? Math.floorMod(id, 70) : 0);
        assertThat(describeEntry(editor.moveTo(key))).isEqualTo(describeEntry(model.get(key)));
        if (random.nextInt(4) > 0) {
          Entry entry = random.nextInt(5) == 0 ? null : createEntry(key, random, storesFullRows);
          editor.setEntry(entry);
          model.compute(key, (k, old) -> entry);
        }
      }
      editor.finish();

      long cutoff = random.nextInt(40);
      List<Entry> expiring =
          model.values().stream().filter(e -> e.getRetentionBucket(basis) < cutoff).toList();
      assertThat(blockStore.countExpiring(basis, cutoff)).isEqualTo(expiring.size());
      assertThat(
              expireEntries(blockStore, basis, cutoff).stream()
                  .map(BlockStoreTest::describeEntry)
                  .sorted())
          .isEqualTo(expiring.stream().map(BlockStoreTest::describeEntry).sorted().toList());
      expiring.forEach(entry -> model.remove(entry.key()));
      assertThat(describeAllEntries(blockStore))
          .isEqualTo(model.values().stream().map(BlockStoreTest::describeEntry).toList());
    }

    expireEntries(blockStore, basis, Long.MAX_VALUE);
    assertThat(store.pairs).as("no key or value remains after all rows expire").isEmpty();
  }

  @Test
  void packsSparseIdsIntoSharedBlocks() {
    BlockStore blockStore = new BlockStore(store, 1, BuiltInTables.SENT);
    Random random = new Random(1);
    BlockStore.Editor editor = blockStore.createEditor();
    for (long id : random.longs(10_000, 0, 2_000_000_000L).sorted().distinct().toArray()) {
      editor.moveTo(createKey(id, 0));
      editor.setEntry(
          new Entry(
              createKey(id, 0), 1_700_000_000L + random.nextInt(600), 9, 0x3F, 7, new byte[0]));
    }
    editor.finish();

    long totalBytes =
        store.pairs.entrySet().stream()
            .mapToLong(e -> e.getKey().length + e.getValue().length)
            .sum();
    assertThat(store.pairs.size()).isLessThan(10_000 / 40);
    assertThat(totalBytes).isLessThan(10_000 * 11);
  }

  @Test
  void readsOnlyExpiringBlocksDuringPurge() {
    BlockStore blockStore = new BlockStore(store, 1, BuiltInTables.SENT);
    BlockStore.Editor editor = blockStore.createEditor();
    for (long id = 0; id < 50_000; id++) {
      editor.moveTo(createKey(id, 0));
      editor.setEntry(new Entry(createKey(id, 0), id == 31_000 ? 0 : 90_000, 0, 1, 0, new byte[0]));
    }
    editor.finish();
    store.seekCount = 0;

    assertThat(expireEntries(blockStore, Basis.EVENT, 10)).hasSize(1);
    assertThat(store.seekCount).isEqualTo(3);
  }

  @Test
  void keepsStoredLayoutUnchanged() {
    BlockStore.Editor editor = new BlockStore(store, 2, BuiltInTables.OPENS).createEditor();
    editor.moveTo(createKey(501, 0));
    editor.setEntry(new Entry(createKey(501, 0), 1800, 3, 0x1F, 0x0A0B0C0D, new byte[0]));
    editor.moveTo(createKey(502, 0));
    editor.setEntry(new Entry(createKey(502, 0), 1799, 3, 0x1F, -1, new byte[0]));
    editor.finish();

    HexFormat hex = HexFormat.of();
    assertThat(store.pairs.entrySet())
        .extracting(pair -> hex.formatHex(pair.getKey()) + " " + hex.formatHex(pair.getValue()))
        .containsExactly(
            "628201 0104" + "3f06f101f5901c063e0a0b0c0d" + "0201ffffffff",
            "65828101 ",
            "6c828301 ");
  }

  private static List<Entry> expireEntries(BlockStore blockStore, Basis basis, long cutoff) {
    List<Entry> expired = new ArrayList<>();
    byte[] cursor = null;
    do {
      cursor = blockStore.expireOneBlock(basis, cutoff, cursor, expired::add);
    } while (cursor != null);
    return expired;
  }

  private static List<String> describeAllEntries(BlockStore blockStore) {
    List<String> descriptions = new ArrayList<>();
    List<Entry> block = blockStore.readEntriesAfter(null);
    for (; !block.isEmpty(); block = blockStore.readEntriesAfter(block.getLast().key())) {
      block.forEach(entry -> descriptions.add(describeEntry(entry)));
    }
    return descriptions;
  }

  private static byte[] createKey(long id, int padding) {
    ByteOutput key = new ByteOutput();
    KeyCodec.writeNumber(id, key);
    return key.write(new byte[padding]).toByteArray();
  }

  private static Entry createEntry(byte[] key, Random random, boolean storesFullRows) {
    byte[] value =
        new byte[storesFullRows ? 1 + random.nextInt(random.nextInt(20) == 0 ? 20_000 : 200) : 0];
    random.nextBytes(value);
    if (storesFullRows) {
      value[0] = 0; // As in every history value.
    }
    return new Entry(
        key,
        random.nextInt(180_000),
        random.nextInt(200),
        random.nextInt(3),
        storesFullRows ? 0 : random.nextInt(),
        value);
  }

  private static String describeEntry(@Nullable Entry entry) {
    return entry == null
        ? "none"
        : HexFormat.of().formatHex(entry.key())
            + List.of(
                entry.eventSecond(),
                entry.loadBucket(),
                entry.columnMask(),
                entry.checksum(),
                Arrays.hashCode(entry.value()));
  }

  private static final class MapStore implements OrderedKeyValueStore {
    final NavigableMap<byte[], byte[]> pairs = new TreeMap<>(Arrays::compareUnsigned);
    int seekCount;

    @Override
    public @Nullable Pair findFirst(byte[] from, byte[] to) {
      seekCount++;
      Map.Entry<byte[], byte[]> found = pairs.ceilingEntry(from);
      return found == null || Arrays.compareUnsigned(found.getKey(), to) > 0
          ? null
          : new Pair(found.getKey(), found.getValue());
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
      return pairs.get(key);
    }

    @Override
    public void put(byte[] key, byte @Nullable [] value) {
      pairs.compute(key, (k, old) -> value);
    }
  }
}
