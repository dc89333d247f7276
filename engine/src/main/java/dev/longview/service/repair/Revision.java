package dev.longview.service.repair;

import dev.longview.common.bytes.ByteInput;
import dev.longview.common.bytes.ByteOutput;
import dev.longview.storage.record.Provenance;
import dev.longview.storage.record.Provenance.Change;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One history record of a key.
 *
 * @param value null in a tombstone
 * @param offset the offset that it has or had in its partition
 * @param inKafka whether Kafka still has it
 */
@SuppressWarnings("ArrayRecordComponent") // Revisions are never compared with equals.
record Revision(
    Provenance provenance, long timestamp, byte @Nullable [] value, long offset, boolean inKafka) {

  private static final List<Change> CHANGES = List.of(Change.values());

  static Revision createTombstone(Change change, long version, long loadId, long timestamp) {
    return new Revision(new Provenance(change, version, loadId), timestamp, null, -1, false);
  }

  long version() {
    return provenance.version();
  }

  boolean isRow() {
    return value != null;
  }

  /**
   * Whether both are copies of the same record. Offsets are not compared, because they are reused
   * after a log truncation.
   */
  boolean isSameRow(Revision other) {
    return isRow()
        && other.isRow()
        && version() == other.version()
        && provenance.load() == other.provenance.load()
        && timestamp == other.timestamp;
  }

  Revision withChange(Change change) {
    return new Revision(
        new Provenance(change, version(), provenance.load()), timestamp, value, offset, inKafka);
  }

  void write(ByteOutput out) {
    out.writeByte(CHANGES.indexOf(provenance.change()))
        .writeLong(version())
        .writeLong(provenance.load());
    out.writeLong(timestamp)
        .writeLong(offset)
        .writeLengthPrefixed(value == null ? new byte[0] : value);
  }

  static Revision read(ByteInput in, boolean inKafka) {
    Provenance provenance =
        new Provenance(CHANGES.get(in.readByte()), in.readLong(), in.readLong());
    long timestamp = in.readLong();
    long offset = in.readLong();
    byte[] value = in.readBytes(in.readLength());
    return new Revision(provenance, timestamp, value.length == 0 ? null : value, offset, inKafka);
  }
}
