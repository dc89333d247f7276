package dev.longview.service.query.sql;

import dev.longview.common.errors.LongviewException;
import dev.longview.readmodel.RowSize;
import dev.longview.readmodel.Rows;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.ObjectInputFilter;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A result in a file, which a {@link QueryWorker} writes and its parent reads row by row. */
final class RowSpool implements Rows, AutoCloseable {
  static final int MAX_ROW_BYTES = 4 << 20;

  private static final long MAX_TOTAL_BYTES = 20_000_000_000L;

  /**
   * An object stream retains a reference to every object, in both writer and reader, until it is
   * reset.
   */
  private static final int RESET_INTERVAL_BYTES = 256 << 10;

  private static final ObjectInputFilter ALLOWED_CLASSES =
      ObjectInputFilter.Config.createFilter(
          "java.lang.*;java.math.*;java.time.*;java.util.*;dev.longview.service.query.sql.*;!*");

  private final ObjectInputStream input;
  private final List<Field> fields = new ArrayList<>();

  RowSpool(Path file) throws IOException {
    input = openInput(file);
    for (int remaining = input.readInt(); remaining > 0; remaining--) {
      fields.add(new Field((String) readValue(), (String) readValue()));
    }
  }

  static ObjectInputStream openInput(Path file) throws IOException {
    ObjectInputStream input =
        new ObjectInputStream(new BufferedInputStream(Files.newInputStream(file)));
    input.setObjectInputFilter(ALLOWED_CLASSES);
    return input;
  }

  static ObjectOutputStream openOutput(Path file) throws IOException {
    return new ObjectOutputStream(new BufferedOutputStream(Files.newOutputStream(file)));
  }

  /** Returns the row count. */
  static long writeRows(Rows rows, Path file) throws IOException {
    try (ObjectOutputStream output = openOutput(file)) {
      Object[] header =
          rows.getFields().stream()
              .flatMap(field -> Stream.of(field.name(), field.type()))
              .toArray();
      output.writeInt(rows.getFields().size());
      long totalBytes = writeRow(header, output);
      long resetAtBytes = 0;
      long rowCount = 0;
      @Nullable Object[] row = new Object[rows.getFields().size()];
      for (; rows.next(row); rowCount++) {
        if (totalBytes >= resetAtBytes) {
          output.reset();
          resetAtBytes = totalBytes + RESET_INTERVAL_BYTES;
        }
        output.writeBoolean(true);
        totalBytes += writeRow(row, output);
        if (totalBytes > MAX_TOTAL_BYTES) {
          throw QueryLimits.createMemoryError();
        }
      }
      output.writeBoolean(false);
      return rowCount;
    }
  }

  private static long writeRow(@Nullable Object[] row, ObjectOutputStream output)
      throws IOException {
    long bytes = RowSize.estimateBytes(row);
    if (bytes > MAX_ROW_BYTES) {
      throw new LongviewException(
          "A row of the result needs more memory than the limit of %d MiB. Select smaller values, or write Parquet."
              .formatted(MAX_ROW_BYTES >> 20));
    }
    for (Object value : row) {
      output.writeObject(value);
    }
    return bytes;
  }

  @Override
  public List<Field> getFields() {
    return fields;
  }

  @Override
  public boolean next(@Nullable Object[] values) {
    try {
      if (!input.readBoolean()) {
        return false;
      }
      for (int column = 0; column < values.length; column++) {
        values[column] = readValue();
      }
      return true;
    } catch (IOException e) {
      throw new LongviewException("Can't read the query's result: " + e, e);
    }
  }

  private Object readValue() throws IOException {
    try {
      return input.readObject();
    } catch (ClassNotFoundException e) {
      throw new IOException(e);
    }
  }

  @Override
  public void close() throws IOException {
    input.close();
  }
}
