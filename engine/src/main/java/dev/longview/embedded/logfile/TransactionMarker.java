package dev.longview.embedded.logfile;

import java.util.Optional;
import org.apache.kafka.common.record.internal.ControlRecordType;
import org.apache.kafka.common.record.internal.RecordBatch;

/** The control record that commits or aborts a producer's transaction on one partition. */
record TransactionMarker(long producerId, int producerEpoch, boolean commit) {
  /** Empty for a batch of data, and for a marker that compaction has emptied. */
  static Optional<TransactionMarker> parse(RecordBatch batch) {
    if (!batch.isControlBatch() || !batch.isTransactional() || !batch.iterator().hasNext()) {
      return Optional.empty();
    }
    boolean commit =
        ControlRecordType.parse(batch.iterator().next().key()) == ControlRecordType.COMMIT;
    return Optional.of(new TransactionMarker(batch.producerId(), batch.producerEpoch(), commit));
  }
}
