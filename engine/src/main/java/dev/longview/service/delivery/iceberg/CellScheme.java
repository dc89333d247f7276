package dev.longview.service.delivery.iceberg;

import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.TableDefinition;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionData;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Assigns each row of a table to a cell, the smallest unit from which data files are built. A cell
 * is the UTC day of the row's event time, and belongs to the partition of its month. In a table
 * without an event time, it is a range of Kafka offsets, which keeps the rows of a load together.
 *
 * @param eventTime null if the table has none
 */
record CellScheme(@Nullable Column eventTime) {
  /** The cell of the rows whose event time is null. It is also the number of its partition. */
  static final long NULL_CELL = Integer.MIN_VALUE;

  private static final long OFFSETS_PER_CELL = 4096;
  private static final long MILLIS_PER_DAY = TimeUnit.DAYS.toMillis(1);

  static CellScheme of(TableDefinition table) {
    return new CellScheme(table.eventTime() == null ? null : table.getColumn(table.eventTime()));
  }

  /** Returns the SQL expression for a row's cell. */
  String buildCellExpression() {
    if (eventTime == null) {
      return "_offset // " + OFFSETS_PER_CELL;
    }
    String column = Sql.quoteIdentifier(eventTime.name());
    String day =
        eventTime.type() == ColumnType.DATE
            ? column + " - DATE '1970-01-01'"
            : "floor(epoch_ms(" + column + ") / " + MILLIS_PER_DAY + ")::BIGINT";
    return "coalesce(" + day + ", " + NULL_CELL + ")";
  }

  /**
   * Returns the SQL condition for the rows of {@code region}. It compares stored columns with
   * constants, so that DuckDB skips the row groups outside the region.
   */
  String buildCondition(Region region) {
    String column = eventTime == null ? "_offset" : Sql.quoteIdentifier(eventTime.name());
    String cells =
        region.firstCell() == NULL_CELL
            ? column + " IS NULL"
            : "%1$s >= %2$s AND %1$s < %3$s"
                .formatted(
                    column,
                    formatCellStart(region.firstCell()),
                    formatCellStart(region.lastCell() + 1));
    return cells
        + " AND _version > "
        + region.afterVersion()
        + " AND _version <= "
        + region.lastVersion();
  }

  /** Returns the partition of {@code cell}, as Iceberg's {@code month} transform numbers it. */
  long toPartition(long cell) {
    if (eventTime == null) {
      return 0;
    }
    return cell == NULL_CELL
        ? NULL_CELL
        : ChronoUnit.MONTHS.between(LocalDate.EPOCH, LocalDate.ofEpochDay(cell).withDayOfMonth(1));
  }

  PartitionSpec createSpec(Schema schema) {
    return eventTime == null
        ? PartitionSpec.unpartitioned()
        : PartitionSpec.builderFor(schema)
            .month(eventTime.name(), choosePartitionName(schema, eventTime))
            .build();
  }

  /**
   * Starts the manifest entry of a data file. Its only statistics are the region's days. Iceberg
   * copies the entry of a removed file into later manifests, where the minimum and maximum of a
   * column would outlive the rows that they came from.
   */
  DataFiles.Builder describeFile(PartitionSpec spec, Region region, long rowCount) {
    DataFiles.Builder file = DataFiles.builder(spec);
    if (eventTime == null) {
      return file.withRecordCount(rowCount);
    }
    Types.NestedField field = spec.schema().findField(eventTime.name());
    Map<Integer, Long> valueCounts = Map.of(field.fieldId(), rowCount);
    PartitionData partition = new PartitionData(spec.partitionType());
    if (region.firstCell() == NULL_CELL) {
      return file.withPartition(partition)
          .withMetrics(new Metrics(rowCount, null, valueCounts, valueCounts, null));
    }
    partition.set(0, Math.toIntExact(toPartition(region.firstCell())));
    boolean isDate = eventTime.type() == ColumnType.DATE;
    Object lowerBound =
        isDate
            ? (Object) Math.toIntExact(region.firstCell())
            : (Object) TimeUnit.DAYS.toMicros(region.firstCell());
    Object upperBound =
        isDate
            ? (Object) Math.toIntExact(region.lastCell())
            : (Object) (TimeUnit.DAYS.toMicros(region.lastCell() + 1) - 1);
    return file.withPartition(partition)
        .withMetrics(
            new Metrics(
                rowCount,
                null,
                valueCounts,
                Map.of(field.fieldId(), 0L),
                null,
                Map.of(field.fieldId(), Conversions.toByteBuffer(field.type(), lowerBound)),
                Map.of(field.fieldId(), Conversions.toByteBuffer(field.type(), upperBound))));
  }

  private static String choosePartitionName(Schema schema, Column eventTime) {
    String name = eventTime.name() + "_month";
    return schema.caseInsensitiveFindField(name) == null ? name : "_" + name;
  }

  private String formatCellStart(long cell) {
    if (eventTime == null) {
      return Long.toString(cell * OFFSETS_PER_CELL);
    }
    return eventTime.type() == ColumnType.DATE
        ? "DATE '1970-01-01' + (" + cell + ")"
        : "to_timestamp(" + TimeUnit.DAYS.toSeconds(cell) + ")";
  }
}
