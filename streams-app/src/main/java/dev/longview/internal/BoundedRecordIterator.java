package dev.longview.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.NoSuchElementException;
import java.util.Optional;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.DefaultRecord;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;
import org.apache.kafka.common.record.internal.Record;
import org.apache.kafka.common.utils.internals.BufferSupplier;
import org.apache.kafka.common.utils.internals.ByteUtils;
import org.apache.kafka.common.utils.internals.CloseableIterator;

/**
 * Decodes a batch one record at a time. A record that exceeds a limit is skipped without being
 * decoded. A placeholder takes its offset: no key, no value, and one header with the reason.
 */
public final class BoundedRecordIterator implements CloseableIterator<Record> {

  /** A header of 2 bytes takes over 100 bytes of heap. */
  private static final int MAX_HEADER_COUNT = 10_000;

  private static final String REASON_HEADER = "longview-skipped";

  private final DefaultRecordBatch batch;
  private final InputStream input;
  private final PollBudget budget;
  private int remainingCount;

  BoundedRecordIterator(DefaultRecordBatch batch, BufferSupplier buffers, PollBudget budget) {
    this.batch = batch;
    this.budget = budget;
    remainingCount = batch.countOrNull();
    // A batch that compaction has emptied has no compressed stream.
    input = remainingCount == 0 ? InputStream.nullInputStream() : batch.recordInputStream(buffers);
  }

  /** Why a record without a value was skipped; empty if it is not a placeholder. */
  public static Optional<String> findSkipReason(Headers headers) {
    return Optional.ofNullable(headers.lastHeader(REASON_HEADER))
        .map(Header::value)
        .map(reason -> new String(reason, UTF_8));
  }

  @Override
  public boolean hasNext() {
    return remainingCount > 0;
  }

  @Override
  public Record next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    remainingCount--;
    try {
      Record record =
          DefaultRecord.readFrom(
              readRecord(),
              batch.baseOffset(),
              batch.baseTimestamp(),
              batch.baseSequence(),
              batch.timestampType() == TimestampType.LOG_APPEND_TIME ? batch.maxTimestamp() : null);
      budget.setPendingRecord(record);
      return record;
    } catch (IOException e) {
      throw new KafkaException("Can't decompress the batch at offset " + batch.baseOffset(), e);
    }
  }

  /** Returns the next record or its placeholder, serialized with its size prefix. */
  private ByteBuffer readRecord() throws IOException {
    int bodyBytes = ByteUtils.readVarint(input);
    if (bodyBytes < 0) {
      throw new InvalidRecordException("Negative record size " + bodyBytes);
    }
    if (bodyBytes > BoundedConsumer.MAX_RECORD_BYTES) {
      ByteBuffer prefix = ByteBuffer.wrap(input.readNBytes(32));
      input.skipNBytes(bodyBytes - prefix.remaining());
      return createPlaceholder(
          prefix,
          "the record has %d bytes uncompressed, and the limit is %d MiB"
              .formatted(bodyBytes, BoundedConsumer.MAX_RECORD_BYTES >> 20));
    }
    ByteBuffer record = ByteBuffer.allocate(ByteUtils.sizeOfVarint(bodyBytes) + bodyBytes);
    ByteUtils.writeVarint(bodyBytes, record);
    if (input.readNBytes(record.array(), record.position(), bodyBytes) < bodyBytes) {
      throw new EOFException("The batch ends inside a record of " + bodyBytes + " bytes");
    }
    if (bodyBytes > MAX_HEADER_COUNT) {
      int headerCount = readHeaderCount(record.slice());
      if (headerCount > MAX_HEADER_COUNT) {
        return createPlaceholder(
            record,
            "the record has %d headers, and the limit is %d"
                .formatted(headerCount, MAX_HEADER_COUNT));
      }
    }
    return record.rewind();
  }

  private static int readHeaderCount(ByteBuffer body) {
    body.get(); // attributes
    ByteUtils.readVarlong(body); // timestamp delta
    ByteUtils.readVarint(body); // offset delta
    skipField(body); // key
    skipField(body); // value
    return ByteUtils.readVarint(body);
  }

  private static void skipField(ByteBuffer body) {
    int length = Math.max(0, ByteUtils.readVarint(body));
    body.position(body.position() + length);
  }

  private static ByteBuffer createPlaceholder(ByteBuffer body, String reason) throws IOException {
    body.get(); // attributes
    long timestampDelta = ByteUtils.readVarlong(body);
    int offsetDelta = ByteUtils.readVarint(body);
    Header[] headers = {new RecordHeader(REASON_HEADER, reason.getBytes(UTF_8))};
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DefaultRecord.writeTo(
        new DataOutputStream(bytes), offsetDelta, timestampDelta, null, null, headers);
    return ByteBuffer.wrap(bytes.toByteArray());
  }

  @Override
  public void close() {
    try {
      input.close();
    } catch (IOException e) {
      throw new KafkaException("Can't close the batch at offset " + batch.baseOffset(), e);
    }
  }
}
