package dev.longview.storage.record;

import dev.longview.common.bytes.ByteInput;
import dev.longview.common.bytes.ByteOutput;
import dev.longview.common.errors.LongviewException;
import dev.longview.internal.KafkaInternals;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;

/**
 * The header of every history record: its change type, version and write operation. It lets
 * versions survive compaction and a rebuild: version N consists of the records with a version of at
 * most N.
 *
 * @param version the first version that contains the record
 * @param load the id of the write operation that wrote it, or {@link #NO_LOAD} for live events and
 *     expiry
 */
public record Provenance(Change change, long version, long load) {
  public static final String HEADER = "longview";
  public static final long NO_LOAD = 0;

  /** What a record does to its key. The codes are stored. */
  public enum Change {
    /** The key had no current row. */
    INSERT('i'),
    UPDATE('u'),
    /** A tombstone. Earlier versions still show the row. */
    DELETE('d'),
    /**
     * A tombstone that also removes the row from every version. The key may have no current row.
     */
    ERASE('e');

    private static final Change[] ALL = values();

    private final byte code;

    Change(char code) {
      this.code = (byte) code;
    }

    static Change of(int code) {
      for (Change change : ALL) {
        if (change.code == code) {
          return change;
        }
      }
      throw new LongviewException("A history record was written by a newer Longview. Upgrade.");
    }
  }

  public Headers toHeaders() {
    ByteOutput out = new ByteOutput(24).writeByte(change.code).writeLong(version).writeLong(load);
    return KafkaInternals.createHeaders().add(HEADER, out.toByteArray());
  }

  /**
   * Parses a history record's header.
   *
   * @throws LongviewException if the header is missing, which means that Longview didn't write the
   *     record
   */
  public static Provenance of(Headers headers) {
    Header header = headers.lastHeader(HEADER);
    if (header == null) {
      throw new LongviewException(
          "A history topic holds a record that Longview didn't write. Producers must write to the"
              + " input topics. Restore a backup under a new topics.prefix.");
    }
    ByteInput in = new ByteInput(header.value());
    return new Provenance(Change.of(in.readByte()), in.readLong(), in.readLong());
  }
}
