package dev.longview.embedded.logfile;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.internal.ControlRecordType;
import org.apache.kafka.common.record.internal.EndTransactionMarker;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * In the log, producer 7 commits offset 0 with a marker at 1, and aborts offset 2 with one at 3.
 */
class TransactionIndexCheckTest {
  private static final long PRODUCER_ID = 7;

  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource({
    "0, 7, 2, 3, 4, true",
    "1, 7, 2, 3, 4, false",
    "0, 8, 2, 3, 4, false",
    "0, 7, 0, 3, 4, false",
    "0, 7, 3, 3, 4, false",
    "0, 7, 2, 9, 4, false",
    "0, 7, 2, 3, 9, false"
  })
  void acceptsOnlyEntryThatMatchesLog(
      short version,
      long producerId,
      long firstOffset,
      long markerOffset,
      long lastStableOffset,
      boolean expectedValid)
      throws IOException {
    byte[] entry =
        ByteBuffer.allocate(34)
            .putShort(version)
            .putLong(producerId)
            .putLong(firstOffset)
            .putLong(markerOffset)
            .putLong(lastStableOffset)
            .array();

    assertThat(visitLog().isIndexValid(writeIndex(entry), false)).isEqualTo(expectedValid);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void acceptsMissingOrPartialEntryOnlyIfBrokerRebuildsIndex(boolean willBeRebuilt)
      throws IOException {
    assertThat(visitLog().isIndexValid(directory.resolve("absent"), willBeRebuilt))
        .isEqualTo(willBeRebuilt);
    assertThat(new TransactionIndexCheck().isIndexValid(writeIndex(new byte[28]), willBeRebuilt))
        .isEqualTo(willBeRebuilt);
  }

  private Path writeIndex(byte[] content) throws IOException {
    return Files.write(directory.resolve("0.txnindex"), content);
  }

  private static TransactionIndexCheck visitLog() {
    TransactionIndexCheck check = new TransactionIndexCheck();
    long offset = 0;
    for (ControlRecordType type : List.of(ControlRecordType.COMMIT, ControlRecordType.ABORT)) {
      check.visitBatch(
          MemoryRecords.withTransactionalRecords(
                  offset++,
                  Compression.NONE,
                  PRODUCER_ID,
                  (short) 0,
                  0,
                  0,
                  new SimpleRecord(new byte[1]))
              .firstBatch());
      check.visitBatch(
          MemoryRecords.withEndTransactionMarker(
                  offset++, 0, 0, PRODUCER_ID, (short) 0, new EndTransactionMarker(type, 0))
              .firstBatch());
    }
    return check;
  }
}
