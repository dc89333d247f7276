package dev.longview.storage.batch;

import dev.longview.common.bytes.ByteInput;
import dev.longview.common.bytes.ByteOutput;
import dev.longview.storage.metadata.StoredTable;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * The header of a batch record. Packed rows fill the rest of the record.
 *
 * @param loadId the write operation that sent the rows, or 0 for live events
 * @param schemaIds the schema id of each table's Avro bodies, by table number
 */
public record BatchHeader(long loadId, Map<Long, Integer> schemaIds) {
  /**
   * The first byte of a batch. A control message starts with the opening brace of its JSON instead.
   */
  private static final byte FORMAT = 1;

  public static boolean isBatch(byte[] value) {
    return value.length > 0 && value[0] == FORMAT;
  }

  public static BatchHeader of(long loadId, Collection<StoredTable> tables) {
    return new BatchHeader(
        loadId,
        tables.stream()
            .collect(Collectors.toMap(t -> TableNumbers.of(t.getName()), StoredTable::schemaId)));
  }

  public static BatchHeader read(ByteInput in) {
    in.skip(1);
    long loadId = in.readLong();
    Map<Long, Integer> schemaIds = new HashMap<>();
    for (long remaining = in.readLong(); remaining > 0; remaining--) {
      schemaIds.put(in.readLong(), (int) in.readLong());
    }
    return new BatchHeader(loadId, schemaIds);
  }

  byte[] toBytes() {
    ByteOutput out =
        new ByteOutput().writeByte(FORMAT).writeLong(loadId).writeLong(schemaIds.size());
    new TreeMap<>(schemaIds).forEach((table, schemaId) -> out.writeLong(table).writeLong(schemaId));
    return out.toByteArray();
  }
}
