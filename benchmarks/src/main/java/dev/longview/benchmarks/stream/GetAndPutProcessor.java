package dev.longview.benchmarks.stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.longview.common.bytes.ByteInput;
import dev.longview.common.bytes.ByteOutput;
import dev.longview.schema.table.KeyCodec;
import dev.longview.schema.table.TableDefinition;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.zip.CRC32C;
import org.apache.avro.generic.GenericRecord;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;

/**
 * The processor of the Kafka Streams baseline: one get per event, and one put per stored event. The
 * store holds only what the merge rule needs: the date, a bit mask of the non-null columns, and a
 * checksum of the row.
 */
final class GetAndPutProcessor extends ContextualProcessor<byte[], byte[], byte[], byte[]> {
  private static final int DIGEST_BYTES = 16;

  private final String storeName;
  private final GenericRowDecoder decoder;
  private final int[] keyColumnIndexes;
  private final int digestColumnIndex;
  private final int columnCount;
  private final int dateColumnIndex;
  private final boolean descending;
  private final ByteOutput out = new ByteOutput();
  private final CRC32C crc = new CRC32C();
  private final MessageDigest sha256;
  private @Nullable KeyValueStore<byte[], byte[]> store;

  GetAndPutProcessor(TableDefinition table) {
    storeName = table.name();
    decoder = new GenericRowDecoder(table);
    keyColumnIndexes =
        table.primaryKey().stream()
            .filter(name -> table.getColumn(name).isVisible())
            .mapToInt(table::indexOf)
            .toArray();
    digestColumnIndex =
        keyColumnIndexes.length < table.primaryKey().size() ? table.indexOf("URL") : -1;
    columnCount = table.listVisibleColumns().size();
    dateColumnIndex = table.indexOf(table.mergeRule().by());
    descending = table.mergeRule().descending();
    try {
      sha256 = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public void init(ProcessorContext<byte[], byte[]> context) {
    super.init(context);
    store = context.getStateStore(storeName);
  }

  @Override
  public void process(Record<byte[], byte[]> record) {
    GenericRecord row = decoder.read(record.value());
    byte[] key = encodeKey(row);
    long epochSecond = (Long) row.get(dateColumnIndex) / 1000;
    long nonNullMask = 0;
    for (int column = 0; column < columnCount; column++) {
      nonNullMask |= row.get(column) == null ? 0 : 1L << column;
    }
    crc.reset();
    crc.update(record.value());
    byte[] storedValue = requireNonNull(store).get(key);
    if (storedValue == null
        || shouldReplace(new ByteInput(storedValue), epochSecond, nonNullMask, crc.getValue())) {
      out.clear()
          .writeLong(epochSecond)
          .writeLong(nonNullMask)
          .writeBigEndian(crc.getValue(), Integer.BYTES);
      store.put(key, out.toByteArray());
      context().forward(record.withKey(key));
    }
  }

  private boolean shouldReplace(
      ByteInput storedValue, long epochSecond, long nonNullMask, long checksum) {
    long storedEpochSecond = storedValue.readLong();
    if (epochSecond != storedEpochSecond) {
      return descending ? epochSecond > storedEpochSecond : epochSecond < storedEpochSecond;
    }
    boolean lacksStoredColumn = (storedValue.readLong() & ~nonNullMask) != 0;
    return !lacksStoredColumn && checksum != storedValue.readBigEndian(Integer.BYTES);
  }

  private byte[] encodeKey(GenericRecord row) {
    out.clear();
    for (int column : keyColumnIndexes) {
      if (row.get(column) instanceof Long number) {
        KeyCodec.writeNumber(number, out);
      } else {
        out.write(row.get(column).toString().getBytes(UTF_8));
      }
    }
    if (digestColumnIndex >= 0) {
      out.write(
          sha256.digest(String.valueOf(row.get(digestColumnIndex)).getBytes(UTF_8)),
          0,
          DIGEST_BYTES);
    }
    return out.toByteArray();
  }
}
