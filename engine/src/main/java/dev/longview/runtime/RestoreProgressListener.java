package dev.longview.runtime;

import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.processor.StateRestoreListener;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Counts the records that Kafka Streams restores from the changelog, and logs the start of a large
 * restore.
 */
final class RestoreProgressListener implements StateRestoreListener {
  private static final Logger LOG = LoggerFactory.getLogger(RestoreProgressListener.class);
  private static final long MIN_RECORDS_TO_LOG = 100_000;

  private final AtomicLong restoredRecordCount = new AtomicLong();

  long getRestoredRecordCount() {
    return restoredRecordCount.get();
  }

  @Override
  public void onRestoreStart(
      TopicPartition partition, String store, long startOffset, long endOffset) {
    if (endOffset - startOffset >= MIN_RECORDS_TO_LOG) {
      LOG.info("Restoring the state of partition {} from Kafka.", partition.partition());
    }
  }

  @Override
  public void onBatchRestored(
      TopicPartition partition, String store, long offset, long recordCount) {
    restoredRecordCount.addAndGet(recordCount);
  }

  @Override
  public void onRestoreEnd(TopicPartition partition, String store, long recordCount) {}
}
