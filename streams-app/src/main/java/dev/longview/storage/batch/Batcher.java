package dev.longview.storage.batch;

import java.util.Arrays;

/** Routes packed rows to one batch for each partition, and sends a batch when it is full. */
public final class Batcher {
  private static final int TARGET_BATCH_BYTES = 480 << 10;

  /**
   * The hard limit: at this size even rows with the same primary key are split across batches, so
   * that a batch fits in a Kafka record.
   */
  private static final int MAX_BATCH_BYTES = 4 << 20;

  /** Receives each completed batch. */
  public interface Sender {
    void send(int partition, byte[] batch);
  }

  private final Sender sender;
  private final RowBatchBuffer[] batches;

  public Batcher(BatchHeader header, int partitionCount, Sender sender) {
    this.sender = sender;
    batches = new RowBatchBuffer[partitionCount];
    Arrays.setAll(batches, partition -> new RowBatchBuffer(header.toBytes()));
  }

  /**
   * Adds the next row of a sorted stream. Rows with the same primary key stay in one batch so that
   * they are merged together, and identical rows are sent once, with a copy count.
   */
  public void addSorted(PackedRow row) {
    int partition = row.computePartition(batches.length);
    RowBatchBuffer batch = batches[partition];
    if (batch.tryCoalesce(row)) {
      return;
    }
    int batchBytes = batch.getBytes().size();
    if (batchBytes >= MAX_BATCH_BYTES
        || (batchBytes >= TARGET_BATCH_BYTES && !batch.endsWithKeyOf(row))) {
      sendBatch(partition);
    }
    batch.add(row);
  }

  /** Adds a row without sending, so that the caller can keep several rows in one batch. */
  public void add(PackedRow row) {
    batches[row.computePartition(batches.length)].add(row);
  }

  public void sendFullBatches() {
    for (int partition = 0; partition < batches.length; partition++) {
      if (batches[partition].getBytes().size() > TARGET_BATCH_BYTES) {
        sendBatch(partition);
      }
    }
  }

  public void sendAllBatches() {
    for (int partition = 0; partition < batches.length; partition++) {
      sendBatch(partition);
    }
  }

  private void sendBatch(int partition) {
    RowBatchBuffer batch = batches[partition];
    if (!batch.isEmpty()) {
      sender.send(partition, batch.getBytes().toByteArray());
      batch.clear();
    }
  }
}
