package dev.longview.streams.deserialization;

import dev.longview.common.bytes.ByteInput;
import dev.longview.schema.parse.Debezium;
import dev.longview.schema.parse.FieldNames;
import dev.longview.schema.parse.ParsedRecord;
import dev.longview.schema.parse.RecordKind;
import dev.longview.schema.table.InvalidRowException;
import dev.longview.streams.deserialization.AvroValueReaders.ValueReader;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Decodes Avro records in a producer's writer schema, which is a row or Debezium's envelope. Names
 * are matched by {@link FieldNames}, and unmatched fields are skipped. Each field's reader is
 * chosen once per schema, not per record.
 */
final class AvroRowDecoder {
  private final ParsedRecord result;
  private final FieldNames fieldNames;
  private final AvroValueReaders valueReaders;
  private final ValueReader[] fieldReaders;

  /** Null unless the schema is an envelope. */
  private final @Nullable ValueReader beforeReader;

  // State of the current envelope.
  private final ByteInput beforeInput = new ByteInput();
  private String operation = "";
  private boolean hasRow;

  /** Creates a decoder that writes each record to {@code result}. */
  AvroRowDecoder(ParsedRecord result, Schema writerSchema, ZoneId zone) {
    if (writerSchema.getType() != Schema.Type.RECORD) {
      throw new InvalidRowException("its Avro schema is not a record");
    }
    this.result = result;
    fieldNames = new FieldNames(result.getRow().getTable());
    valueReaders = new AvroValueReaders(result, zone);
    if (isEnvelope(writerSchema)) {
      fieldReaders =
          writerSchema.getFields().stream()
              .map(this::createEnvelopeFieldReader)
              .toArray(ValueReader[]::new);
      Schema.Field before = writerSchema.getField(Debezium.BEFORE);
      beforeReader = before == null ? _ -> {} : createNestedRowReader(before.schema());
    } else {
      fieldReaders = createRowFieldReaders(writerSchema);
      beforeReader = null;
    }
  }

  /**
   * Decodes the remaining bytes of {@code in}.
   *
   * @throws InvalidRowException if they don't fit the schema, or an envelope holds no row
   */
  void read(ByteInput in) {
    result.clear();
    hasRow = false;
    try {
      for (ValueReader field : fieldReaders) {
        field.read(in);
      }
      if (in.hasRemaining()) {
        throw new InvalidRowException("its Avro body is longer than its schema says");
      }
      if (beforeReader != null) {
        applyOperation(beforeReader);
      }
    } catch (IndexOutOfBoundsException | DateTimeException | ArithmeticException e) {
      throw new InvalidRowException("its Avro body doesn't fit its schema");
    }
  }

  /** The operation follows both rows, so {@code before} is decoded only after it is known. */
  private void applyOperation(ValueReader beforeRowReader) {
    boolean isDelete = Debezium.isDeleteOperation(operation);
    if (isDelete) {
      result.clear();
      hasRow = false;
      beforeRowReader.read(beforeInput);
      result.setKind(RecordKind.DELETE);
    }
    if (!hasRow) {
      throw Debezium.createMissingRowException(isDelete);
    }
  }

  private static boolean isEnvelope(Schema schema) {
    Schema.Field after = schema.getField(Debezium.AFTER);
    return after != null
        && schema.getField(Debezium.OPERATION) != null
        && schema.getFields().stream().map(Schema.Field::name).allMatch(Debezium::isEnvelopeField)
        && (after.schema().isUnion() ? after.schema().getTypes() : List.of(after.schema()))
            .stream().anyMatch(branch -> branch.getType() == Schema.Type.RECORD);
  }

  private ValueReader createEnvelopeFieldReader(Schema.Field field) {
    return switch (field.name()) {
      case Debezium.AFTER -> createNestedRowReader(field.schema());
      case Debezium.OPERATION -> createMarkerReader(field.schema(), text -> operation = text);
      case Debezium.BEFORE ->
          in -> {
            int start = in.getPosition();
            AvroSkipper.skip(field.schema(), in);
            beforeInput.wrap(in.getArray(), start, in.getPosition());
          };
      default -> createSkipper(field.schema());
    };
  }

  private ValueReader createNestedRowReader(Schema schema) {
    if (schema.isUnion()) {
      return AvroValueReaders.createUnionReader(schema, this::createNestedRowReader);
    }
    if (schema.getType() != Schema.Type.RECORD) {
      return createSkipper(schema);
    }
    ValueReader[] readers = createRowFieldReaders(schema);
    return in -> {
      hasRow = true;
      for (ValueReader field : readers) {
        field.read(in);
      }
    };
  }

  private ValueReader[] createRowFieldReaders(Schema schema) {
    List<Schema.Field> fields = schema.getFields();
    ValueReader[] readers =
        fields.stream().map(field -> createSkipper(field.schema())).toArray(ValueReader[]::new);
    List<String> names = new ArrayList<>(fields.stream().map(Schema.Field::name).toList());
    int markerIndex = names.indexOf(Debezium.DELETED);
    if (markerIndex >= 0) {
      names.set(markerIndex, "");
      readers[markerIndex] =
          createMarkerReader(
              fields.get(markerIndex).schema(),
              text -> result.setKind(RecordKind.of(Boolean.parseBoolean(text))));
    }
    List<List<Integer>> indexesByColumn = fieldNames.matchFields(names);
    for (int column = 0; column < indexesByColumn.size(); column++) {
      List<Integer> indexes = indexesByColumn.get(column);
      for (int index : indexes) {
        Schema fieldSchema = fields.get(index).schema();
        readers[index] =
            index == indexes.getFirst()
                ? valueReaders.createReader(fieldSchema, column)
                : createDuplicateFieldReader(fieldSchema, column);
        if (fieldNames.isClientId(fieldNames.findColumn(names.get(index)))) {
          ValueReader reader = readers[index];
          readers[index] =
              in -> {
                reader.read(in);
                result.getRow().setHasClientId(true);
              };
        }
      }
    }
    return readers;
  }

  private ValueReader createDuplicateFieldReader(Schema schema, int column) {
    return in -> {
      AvroSkipper.skip(schema, in);
      result.addDuplicateFieldError(column);
    };
  }

  /** Creates a reader that passes a string, enum or boolean to {@code action}, and "" otherwise. */
  private static ValueReader createMarkerReader(Schema schema, Consumer<String> action) {
    return switch (schema.getType()) {
      case UNION ->
          AvroValueReaders.createUnionReader(schema, branch -> createMarkerReader(branch, action));
      case STRING -> in -> action.accept(AvroValueReaders.readString(in));
      case ENUM -> in -> action.accept(schema.getEnumSymbols().get(Math.toIntExact(in.readLong())));
      case BOOLEAN -> in -> action.accept(Boolean.toString(in.readByte() == 1));
      default ->
          in -> {
            AvroSkipper.skip(schema, in);
            action.accept("");
          };
    };
  }

  private static ValueReader createSkipper(Schema schema) {
    return in -> AvroSkipper.skip(schema, in);
  }
}
