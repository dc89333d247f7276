package dev.longview.benchmarks.stream;

import static java.util.Objects.requireNonNull;

import dev.longview.benchmarks.workload.Events;
import dev.longview.common.bytes.ByteOutput;
import dev.longview.schema.table.AvroBody;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import it.unimi.dsi.fastutil.io.FastBufferedInputStream;
import it.unimi.dsi.fastutil.io.FastBufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;

/** Events that are generated and encoded once, into a file, and then sent to each contender. */
record EncodedEvents(Path file, long rowCount) {
  private static final int BUFFER_BYTES = 1 << 20;

  /**
   * The parts of one event, from which a record in each {@link InputProducer.InputFormat} is built.
   *
   * @param tableIndex the index of the event's table in the list of input tables
   */
  @SuppressWarnings("ArrayRecordComponent") // Events are never compared.
  record Event(int tableIndex, byte[] routingKey, byte[] avro) {}

  /** Encodes the rows of the given input tables. */
  static final class Encoder {
    private final List<String> tableNames;
    private final int[] routingColumns;
    private final ByteOutput avro = new ByteOutput();

    Encoder(List<TableDefinition> inputs) {
      tableNames = inputs.stream().map(TableDefinition::name).toList();
      routingColumns = inputs.stream().mapToInt(StreamsBaseline::getRoutingColumnIndex).toArray();
    }

    Event encode(Row row) {
      int tableIndex = tableNames.indexOf(row.getTable().name());
      AvroBody.write(row, avro.clear());
      byte[] key =
          StreamsBaseline.toRoutingKey(requireNonNull(row.get(routingColumns[tableIndex])));
      return new Event(tableIndex, key, avro.toByteArray());
    }
  }

  static EncodedEvents write(Events events, List<TableDefinition> inputs, Path file)
      throws IOException {
    Encoder encoder = new Encoder(inputs);
    try (FileOutputStream fileStream = new FileOutputStream(file.toFile())) {
      DataOutputStream out =
          new DataOutputStream(new FastBufferedOutputStream(fileStream, BUFFER_BYTES));
      long rowCount = events.forEach(row -> writeEvent(encoder.encode(row), out));
      out.flush();
      // Otherwise the operating system would flush the file during a timed run.
      fileStream.getFD().sync();
      return new EncodedEvents(file, rowCount);
    }
  }

  private static void writeEvent(Event event, DataOutputStream out) {
    try {
      out.writeByte(event.tableIndex());
      out.writeShort(event.routingKey().length);
      out.write(event.routingKey());
      out.writeShort(event.avro().length);
      out.write(event.avro());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void forEach(Consumer<Event> action) throws IOException {
    try (DataInputStream in =
        new DataInputStream(
            new FastBufferedInputStream(Files.newInputStream(file), BUFFER_BYTES))) {
      for (long index = 0; index < rowCount; index++) {
        action.accept(new Event(in.readByte(), readBytes(in), readBytes(in)));
      }
    }
  }

  private static byte[] readBytes(DataInputStream in) throws IOException {
    byte[] bytes = new byte[in.readUnsignedShort()];
    in.readFully(bytes);
    return bytes;
  }
}
