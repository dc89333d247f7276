package dev.longview.streams.state;

import dev.longview.common.bytes.ByteInput;
import dev.longview.schema.table.KeyCodec;
import dev.longview.schema.table.TableDefinition;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.IntStream;

/** Decodes a block straight from its changelog record, without a store. */
public final class StoredBlock {
  private StoredBlock() {}

  /** Returns the table number in {@code stateKey}, or empty if it is not a block key. */
  public static OptionalLong parseTableNumber(byte[] stateKey) {
    return stateKey.length > 0 && stateKey[0] == StateKeys.BLOCK_KEY_TYPE
        ? OptionalLong.of(KeyCodec.readNumber(new ByteInput().wrap(stateKey, 1, stateKey.length)))
        : OptionalLong.empty();
  }

  public static List<Entry> decodeEntries(TableDefinition table, byte[] block) {
    Entries entries = new Entries(!table.isEventTable());
    BlockCodec.decode(block, entries);
    return IntStream.range(0, entries.size()).mapToObj(entries::get).toList();
  }
}
