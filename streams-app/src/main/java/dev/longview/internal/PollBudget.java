package dev.longview.internal;

import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.record.internal.Record;

/** Counts the heap bytes of the records that one poll returns. */
final class PollBudget {
  private static final long MAX_POLL_BYTES = 16 << 20;

  /** The approximate size of the objects that the consumer creates for one header. */
  private static final int HEADER_OVERHEAD_BYTES = 160;

  private long usedBytes;
  private long pendingBytes;

  void reset() {
    usedBytes = 0;
  }

  /**
   * Sets the most recently decoded record. It is not charged yet, because the consumer discards
   * records below its position.
   */
  void setPendingRecord(Record record) {
    pendingBytes = record.sizeInBytes() + (long) HEADER_OVERHEAD_BYTES * record.headers().length;
  }

  /**
   * Charges the pending record to this poll.
   *
   * @throws SerializationException if the budget is exhausted. The poll then has records, so the
   *     consumer suppresses the exception, returns them, and retries this record in the next poll.
   */
  void chargePendingRecord() {
    if (usedBytes >= MAX_POLL_BYTES) {
      throw new SerializationException("The poll has reached " + MAX_POLL_BYTES + " bytes");
    }
    usedBytes += pendingBytes;
  }
}
