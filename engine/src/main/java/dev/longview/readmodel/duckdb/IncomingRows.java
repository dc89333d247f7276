package dev.longview.readmodel.duckdb;

import static java.util.Objects.requireNonNull;

import dev.longview.common.bytes.ByteInput;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.KeyCodec;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import org.duckdb.DuckDBColumnType;
import org.duckdb.DuckDBDataChunkWriter;
import org.duckdb.DuckDBFunctions;
import org.duckdb.DuckDBLogicalType;
import org.duckdb.DuckDBTableFunction;
import org.duckdb.DuckDBTableFunctionBindInfo;
import org.duckdb.DuckDBTableFunctionBuilder;
import org.duckdb.DuckDBTableFunctionCallInfo;
import org.duckdb.DuckDBTableFunctionInitInfo;
import org.duckdb.DuckDBWritableVector;
import org.jspecify.annotations.Nullable;

/** A DuckDB table function that exposes buffered records to SQL through the driver's vector API. */
public final class IncomingRows {
  private static final String FUNCTION_NAME = "incoming_rows";

  // DuckDB overflows beyond these magnitudes, and one such row would block the indexer permanently.
  private static final long MAX_ABS_EPOCH_MILLIS = 9_000_000_000_000_000L;
  private static final long MAX_ABS_EPOCH_DAY = 2_000_000_000L;

  /** Decodes the bytes of a record into a row. It may reuse the returned instance. */
  public interface Decoder {
    Row decode(ByteInput bytes);
  }

  private volatile @Nullable Scan activeScan;

  void register(Connection connection) throws SQLException {
    try (DuckDBTableFunctionBuilder builder = DuckDBFunctions.tableFunction()) {
      builder.withName(FUNCTION_NAME).withFunction(new ScanFunction()).register(connection);
    }
  }

  /**
   * Executes {@code statement}, replacing its {@code %s} with a query that returns {@code columns}
   * and {@code _version, _load, _loaded_at, _offset} for each of {@code records}.
   */
  public synchronized void execute(
      Transaction transaction,
      String statement,
      RecordBuffer records,
      TableDefinition table,
      List<Column> columns,
      Decoder decoder) {
    StringJoiner query = new StringJoiner(", ", "SELECT ", " FROM " + FUNCTION_NAME + "()");
    for (Column column : columns) {
      query.add(buildCastExpression(column) + " AS " + Sql.quoteIdentifier(column.name()));
    }
    query.add("_version, _load, make_timestamptz(_loaded_at * 1000) AS _loaded_at, _offset");
    try {
      activeScan = new Scan(records, table, columns, decoder);
      transaction.execute(statement.formatted(query));
    } finally {
      activeScan = null;
    }
  }

  /** Like {@link #execute}, for the primary key columns of the buffered {@code keys}. */
  public void executeOnKeys(
      Transaction transaction, String statement, RecordBuffer keys, TableDefinition table) {
    KeyCodec codec = new KeyCodec(table);
    Row row = new Row(table);
    execute(
        transaction, statement, keys, table, table.listKeyColumns(), key -> codec.read(key, row));
  }

  private static String buildCastExpression(Column column) {
    String name = Sql.quoteIdentifier(column.name());
    return switch (column.getStoredType()) {
      case STRING, LONG, DECIMAL, DOUBLE, BOOLEAN -> name;
      case DATE -> "DATE '1970-01-01' + " + name + "::INTEGER";
      case TIMESTAMP -> "make_timestamptz(" + name + " * 1000)";
    };
  }

  private final class ScanFunction
      implements DuckDBTableFunction<Scan, RecordBuffer.Cursor, Object> {
    @Override
    public Scan bind(DuckDBTableFunctionBindInfo info) throws SQLException {
      Scan scan = requireNonNull(activeScan);
      scan.declareResultColumns(info);
      return scan;
    }

    @Override
    public RecordBuffer.Cursor init(DuckDBTableFunctionInitInfo info) {
      return requireNonNull(activeScan).records.createCursor();
    }

    @Override
    public long apply(DuckDBTableFunctionCallInfo info, DuckDBDataChunkWriter chunk) {
      return requireNonNull(activeScan).fillChunk(info.getInitData(), chunk);
    }
  }

  private static final class Scan {
    private final RecordBuffer records;
    private final List<Column> columns;
    private final int[] columnIndexes;
    private final Decoder decoder;

    Scan(RecordBuffer records, TableDefinition table, List<Column> columns, Decoder decoder) {
      this.records = records;
      this.columns = columns;
      this.decoder = decoder;
      columnIndexes = columns.stream().mapToInt(column -> table.indexOf(column.name())).toArray();
    }

    void declareResultColumns(DuckDBTableFunctionBindInfo info) throws SQLException {
      for (Column column : columns) {
        try (DuckDBLogicalType type = getVectorType(column)) {
          info.addResultColumn(column.name(), type);
        }
      }
      for (String name : List.of("_version", "_load", "_loaded_at", "_offset")) {
        info.addResultColumn(name, DuckDBColumnType.BIGINT);
      }
      info.setCardinality(records.getRecordCount(), true);
    }

    private static DuckDBLogicalType getVectorType(Column column) throws SQLException {
      return switch (column.getStoredType()) {
        case STRING -> DuckDBLogicalType.of(DuckDBColumnType.VARCHAR);
        case DECIMAL -> DuckDBLogicalType.decimal(ColumnType.DECIMAL_PRECISION, column.scale());
        case DOUBLE -> DuckDBLogicalType.of(DuckDBColumnType.DOUBLE);
        case BOOLEAN -> DuckDBLogicalType.of(DuckDBColumnType.BOOLEAN);
        case LONG, DATE, TIMESTAMP -> DuckDBLogicalType.of(DuckDBColumnType.BIGINT);
      };
    }

    int fillChunk(RecordBuffer.Cursor cursor, DuckDBDataChunkWriter chunk) {
      int rowCount = (int) Math.min(cursor.getRemainingCount(), chunk.capacity());
      int columnCount = columnIndexes.length;
      DuckDBWritableVector[] vectors = new DuckDBWritableVector[columnCount + 4];
      Arrays.setAll(vectors, chunk::vector);
      // The driver makes a native call for each string, unless it gets a column's strings together.
      byte[][][] stringsByColumn = new byte[columnCount][][];
      Arrays.setAll(
          stringsByColumn, column -> new byte[isStringVector(vectors[column]) ? rowCount : 0][]);
      for (int rowIndex = 0; rowIndex < rowCount; rowIndex++) {
        Row row = decoder.decode(cursor.next());
        for (int column = 0; column < columnCount; column++) {
          // Every value of a vector is initially null.
          if (!row.isNull(columnIndexes[column])) {
            setValue(
                vectors[column], stringsByColumn[column], rowIndex, row, columnIndexes[column]);
          }
        }
        vectors[columnCount].setLong(rowIndex, cursor.getVersion());
        vectors[columnCount + 1].setLong(rowIndex, cursor.getLoadId());
        vectors[columnCount + 2].setLong(rowIndex, cursor.getTimestamp());
        vectors[columnCount + 3].setLong(rowIndex, cursor.getOffset());
      }
      for (int column = 0; column < columnCount; column++) {
        if (isStringVector(vectors[column])) {
          vectors[column].setStringUtf8Batch(0, stringsByColumn[column]);
        }
      }
      return rowCount;
    }

    private static boolean isStringVector(DuckDBWritableVector vector) {
      return vector.getType() == DuckDBColumnType.VARCHAR;
    }

    /**
     * Copies a STRING value to {@code strings}, and a value of any other type to {@code vector}.
     */
    private static void setValue(
        DuckDBWritableVector vector, byte[][] strings, int rowIndex, Row row, int columnIndex) {
      switch (row.getType(columnIndex)) {
        case LONG -> vector.setLong(rowIndex, row.getLong(columnIndex));
        case TIMESTAMP ->
            vector.setLong(
                rowIndex, clampMagnitude(MAX_ABS_EPOCH_MILLIS, row.getLong(columnIndex)));
        case DATE ->
            vector.setLong(rowIndex, clampMagnitude(MAX_ABS_EPOCH_DAY, row.getLong(columnIndex)));
        case BOOLEAN -> vector.setBoolean(rowIndex, row.getLong(columnIndex) != 0);
        case DOUBLE -> vector.setDouble(rowIndex, row.getDouble(columnIndex));
        case DECIMAL -> vector.setBigDecimal(rowIndex, row.getDecimal(columnIndex));
        case STRING -> {
          int offset = row.getOffset(columnIndex);
          strings[rowIndex] =
              Arrays.copyOfRange(
                  row.getArray(columnIndex), offset, offset + row.getLength(columnIndex));
        }
      }
    }

    private static long clampMagnitude(long maxMagnitude, long value) {
      return Math.clamp(value, -maxMagnitude, maxMagnitude);
    }
  }
}
