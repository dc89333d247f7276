package dev.longview.streams.state;

import dev.longview.common.bytes.ByteInput;
import dev.longview.common.bytes.ByteOutput;
import dev.longview.config.RetentionPolicy;
import dev.longview.schema.table.KeyCodec;
import java.util.Arrays;

/**
 * The keys of one table in the store.
 *
 * <pre>
 * block   'b' table bound
 * expiry  'e' or 'l' table tick bound     the block's earliest event, or load, is in that tick
 * bound   0x00 last-history-key, or 0x01 for the table's final block
 * </pre>
 */
final class StateKeys {
  static final byte[] FINAL_BOUND = {1};
  static final byte BLOCK_KEY_TYPE = 'b';

  private final long tableNumber;
  private final int prefixLength;

  StateKeys(long tableNumber) {
    this.tableNumber = tableNumber;
    prefixLength = buildPrefix(BLOCK_KEY_TYPE).size();
  }

  static byte[] toBound(byte[] historyKey) {
    return new ByteOutput(1 + historyKey.length).writeByte(0).write(historyKey).getArray();
  }

  /**
   * Returns whether {@code historyKey} is at or before {@code bound}. The key belongs to the first
   * block for which this is true.
   */
  static boolean coversKey(byte[] bound, byte[] historyKey) {
    return bound[0] != 0
        || Arrays.compareUnsigned(bound, 1, bound.length, historyKey, 0, historyKey.length) >= 0;
  }

  byte[] buildBlockKey(byte[] bound) {
    return buildPrefix(BLOCK_KEY_TYPE).write(bound).toByteArray();
  }

  byte[] parseBlockKeyBound(byte[] blockKey) {
    return Arrays.copyOfRange(blockKey, prefixLength, blockKey.length);
  }

  byte[] buildExpiryKey(RetentionPolicy.Basis basis, long bucket, byte[] bound) {
    ByteOutput key = buildPrefix(basis == RetentionPolicy.Basis.EVENT ? 'e' : 'l');
    KeyCodec.writeNumber(bucket, key);
    return key.write(bound).toByteArray();
  }

  byte[] parseExpiryKeyBound(byte[] expiryKey) {
    ByteInput in = new ByteInput().wrap(expiryKey, prefixLength, expiryKey.length);
    KeyCodec.readNumber(in);
    return in.readBytes(in.remaining());
  }

  private ByteOutput buildPrefix(int keyType) {
    ByteOutput key = new ByteOutput(48).writeByte(keyType);
    KeyCodec.writeNumber(tableNumber, key);
    return key;
  }
}
