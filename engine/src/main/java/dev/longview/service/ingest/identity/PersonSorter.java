package dev.longview.service.ingest.identity;

import dev.longview.common.bytes.ByteInput;
import dev.longview.common.bytes.ByteOutput;
import dev.longview.schema.table.AvroBody;
import dev.longview.schema.table.ProvisionalKey;
import dev.longview.schema.table.Row;
import dev.longview.service.ingest.identity.EventCopy.Origin;
import dev.longview.storage.batch.PackedRow;
import dev.longview.storage.batch.RowPacker;
import dev.longview.storage.sort.ExternalSorter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Groups events on disk by person and job, so that memory holds one group at a time. A person is
 * identified by the provisional SubscriberID of their SubscriberKey. Not thread-safe.
 */
final class PersonSorter implements AutoCloseable {
  /** Receives the groups of each person in turn. */
  interface GroupHandler {
    /**
     * Consumes a person's rows of one job.
     *
     * @param subscriberId the person's only known SubscriberID, or else the provisional one
     */
    void acceptJob(List<EventCopy> copies, long subscriberId);

    default void finishPerson() {}
  }

  /** The type of a record that holds a SubscriberID. Such records precede a person's events. */
  private static final int SUBSCRIBER_ID_RECORD = 0;

  private static final int EVENT_RECORD = 1;
  private static final Origin[] ORIGINS = Origin.values();

  private final List<EventTable> tables;
  private final FillerIds fillerIds;
  private final ExternalSorter sorter;
  private final ByteOutput record = new ByteOutput();
  private final PackedRow cursor = new PackedRow();

  PersonSorter(List<EventTable> tables, FillerIds fillerIds, Path scratchDirectory) {
    this.tables = tables;
    this.fillerIds = fillerIds;
    sorter = new ExternalSorter(scratchDirectory);
  }

  /** Adds a SubscriberID that a source has supplied for {@code person}. */
  void addSubscriberId(long person, long subscriberId) {
    int keyEnd = beginRecord(person, SUBSCRIBER_ID_RECORD, subscriberId);
    sorter.add(cursor.finishRow(record, 0, 0, keyEnd));
  }

  /** Adds a row of the table at {@code tableIndex}. */
  @SuppressWarnings("EnumOrdinal") // Only this process reads the record.
  void addEvent(long person, int tableIndex, Row row, Origin origin, long loadedAt) {
    int keyEnd = beginRecord(person, EVENT_RECORD, row.getLong(ProvisionalKey.JOB_ID_INDEX));
    record.writeByte(tableIndex).writeByte(origin.ordinal()).writeByte(row.hasClientId() ? 1 : 0);
    if (origin != Origin.STAGED) {
      record.writeLong(loadedAt);
    }
    int bodyStart = record.size();
    AvroBody.write(row, record);
    if (origin == Origin.STAGED) {
      RowPacker.checkRowSize(record.size() - bodyStart);
    }
    sorter.add(cursor.finishRow(record, 0, 0, keyEnd));
  }

  /**
   * Passes to {@code handler} each group that has a row of one of {@code requiredOrigins}. It may
   * be called more than once.
   */
  void forEachGroup(Set<Origin> requiredOrigins, GroupHandler handler) {
    GroupReader reader = new GroupReader(requiredOrigins, handler);
    sorter.forEachSorted(reader::readRecord);
    reader.finishPerson();
  }

  private int beginRecord(long person, int type, long value) {
    return PackedRow.beginRow(record, 0)
        .writeBigEndian(person, Long.BYTES)
        .writeByte(type)
        .writeBigEndian(value, Long.BYTES)
        .size();
  }

  @Override
  public void close() {
    sorter.close();
  }

  /** A row that is decoded only if its group is needed. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared with equals.
  private record EncodedCopy(
      EventTable table,
      Origin origin,
      boolean hasClientId,
      long loadedAt,
      int copyCount,
      byte[] body) {}

  private final class GroupReader {
    // The offsets in a record's key, which starts with the one-byte table number 0.
    private static final int PERSON_OFFSET = 1;
    private static final int VALUE_OFFSET = PERSON_OFFSET + Long.BYTES + 1;

    private final Set<Origin> requiredOrigins;
    private final GroupHandler handler;
    private final List<EncodedCopy> group = new ArrayList<>();
    private boolean isGroupRequired;
    private long person;
    private long jobId;
    private long subscriberId;
    private int subscriberIdCount;

    GroupReader(Set<Origin> requiredOrigins, GroupHandler handler) {
      this.requiredOrigins = requiredOrigins;
      this.handler = handler;
    }

    void readRecord(PackedRow packed) {
      if (packed.getKeyWord(PERSON_OFFSET) != person) {
        finishPerson();
        person = packed.getKeyWord(PERSON_OFFSET);
      }
      long value = packed.getKeyWord(VALUE_OFFSET);
      ByteInput in = packed.getBody();
      if (!in.hasRemaining()) {
        if (!fillerIds.contains(value) && (subscriberIdCount == 0 || value != subscriberId)) {
          subscriberId = value;
          subscriberIdCount++;
        }
        return;
      }
      if (value != jobId) {
        finishJob();
        jobId = value;
      }
      EventTable table = tables.get(in.readByte());
      Origin origin = ORIGINS[in.readByte()];
      boolean hasClientId = in.readByte() != 0;
      long loadedAt = origin == Origin.STAGED ? Long.MAX_VALUE : in.readLong();
      group.add(
          new EncodedCopy(
              table,
              origin,
              hasClientId,
              loadedAt,
              packed.getCopyCount(),
              in.readBytes(in.remaining())));
      isGroupRequired |= requiredOrigins.contains(origin);
    }

    void finishPerson() {
      finishJob();
      handler.finishPerson();
      subscriberIdCount = 0;
    }

    private void finishJob() {
      if (isGroupRequired) {
        List<EventCopy> copies = new ArrayList<>(group.size());
        group.forEach(encoded -> copies.add(decodeCopy(encoded)));
        handler.acceptJob(copies, subscriberIdCount == 1 ? subscriberId : person);
      }
      group.clear();
      isGroupRequired = false;
    }

    private EventCopy decodeCopy(EncodedCopy encoded) {
      Row row = encoded.table().decodeRow(encoded.body());
      row.setHasClientId(encoded.hasClientId());
      if (encoded.origin() == Origin.STAGED) {
        fillerIds.replaceIn(row);
      }
      return EventCopy.of(
          encoded.table(), row, encoded.origin(), encoded.loadedAt(), encoded.copyCount());
    }
  }
}
