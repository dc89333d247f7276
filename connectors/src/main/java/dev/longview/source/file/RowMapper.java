package dev.longview.source.file;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.OptionProblem.Option;
import dev.longview.schema.parse.CellParser;
import dev.longview.schema.parse.DecimalMark;
import dev.longview.schema.parse.ValueKind;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.InvalidRowException;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.source.file.format.Cells;
import dev.longview.source.file.format.Records;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Maps one file's records to one table's rows, and counts the accepted and rejected rows. */
final class RowMapper {
  private final String fileName;
  private final TableDefinition table;
  private final Row row;
  private final int eventTimeIndex;
  private Header header;

  /**
   * Parallel to {@code columnIndexes}: the cell at {@code cellIndexes[i]} sets the column at {@code
   * columnIndexes[i]}.
   */
  private int[] cellIndexes = {};

  private int[] columnIndexes = {};
  private int[] unusedCellIndexes = {};
  private int maxCellIndex;
  private boolean hasClientId;

  private int eventTimeCellIndex = -1;

  /** Non-null if only the file's columns indicate the table. */
  private @Nullable TableEvidence tableEvidence;

  private long acceptedCount;
  private long rejectedCount;
  private @Nullable String firstRejection;
  private @Nullable String firstRejectedValue;
  private long minEventTime = Long.MAX_VALUE;
  private long maxEventTime = Long.MIN_VALUE;

  RowMapper(String fileName, TableDefinition table, Header header) {
    this.fileName = fileName;
    this.table = table;
    this.header = header;
    row = new Row(table);
    eventTimeIndex = table.indexOf(table.eventTime());
    updateHeader(header);
  }

  /**
   * Recomputes the column mapping from {@code newHeader}, for example after a JSON Lines record has
   * added a column.
   */
  void updateHeader(Header newHeader) {
    header = newHeader;
    hasClientId =
        table.isEventTable() && !header.hasColumn("AccountID") && header.hasColumn("ClientID");
    List<Column> presentColumns =
        header.listMatchedColumns(table).stream().map(table::getColumn).toList();
    cellIndexes =
        presentColumns.stream().mapToInt(column -> header.indexOf(table, column)).toArray();
    columnIndexes =
        presentColumns.stream().mapToInt(column -> table.indexOf(column.name())).toArray();
    eventTimeCellIndex =
        eventTimeIndex < 0 ? -1 : header.indexOf(table, table.columns().get(eventTimeIndex));
    maxCellIndex = Arrays.stream(cellIndexes).max().orElse(0);
    unusedCellIndexes =
        IntStream.range(0, header.getNames().size())
            .filter(cellIndex -> !isUsed(cellIndex) && !header.isIgnored(cellIndex))
            .toArray();
    for (int cellIndex : unusedCellIndexes) {
      if (header.findIndexesWithSameName(cellIndex).stream().anyMatch(this::isUsed)) {
        throw new InvalidInputException(
            Option.MAP.createProblem(
                "%s has two columns for %s.".formatted(fileName, header.getNames().get(cellIndex)),
                header.getNames()),
            "Remove one, or ignore it with --map NAME=-.");
      }
    }
  }

  /** Makes {@link #checkTableEvidence} apply. */
  void requireTableEvidence() {
    tableEvidence = new TableEvidence(table, columnIndexes);
  }

  void checkTableEvidence() {
    if (tableEvidence != null) {
      tableEvidence.checkCounts(fileName);
    }
  }

  boolean hasEventTime(Cells cells) {
    return cells.has(eventTimeCellIndex)
        && (cells.getKind(eventTimeCellIndex) == ValueKind.NESTED
            || !CellParser.isNull(
                row,
                eventTimeIndex,
                cells.getBuffer(),
                cells.getStartOffset(eventTimeCellIndex),
                cells.getEndOffset(eventTimeCellIndex)));
  }

  /** Adds the decimal marks that the record's numbers imply to {@code marks}. */
  void detectDecimalMarks(Cells cells, Set<DecimalMark> marks) {
    for (int index = 0; index < cellIndexes.length; index++) {
      ColumnType type = row.getType(columnIndexes[index]);
      if ((type == ColumnType.LONG || type == ColumnType.DECIMAL || type == ColumnType.DOUBLE)
          && cells.has(cellIndexes[index])
          && cells.getKind(cellIndexes[index]) == ValueKind.TEXT) {
        DecimalMark mark =
            DecimalMark.detect(cells.get(cellIndexes[index]), FileNames.isBuiltIn(table));
        if (mark != null) {
          marks.add(mark);
        }
      }
    }
  }

  private boolean isUsed(int cellIndex) {
    return Arrays.stream(cellIndexes).anyMatch(usedIndex -> usedIndex == cellIndex);
  }

  /**
   * Returns the file's columns that the table lacks. EventType is excluded, because it was used to
   * select the table.
   */
  List<String> listIgnoredColumns() {
    int eventTypeIndex =
        table.isEventTable() || table.equals(BuiltInTables.NOT_SENT)
            ? header.indexOf(Header.EVENT_TYPE)
            : -1;
    return Arrays.stream(unusedCellIndexes)
        .filter(p -> p != eventTypeIndex)
        .mapToObj(header.getNames()::get)
        .toList();
  }

  /**
   * Fills and returns the row, which the next call reuses.
   *
   * @throws InvalidRowException if a value is invalid for its column
   */
  Row mapRow(Cells cells, CellParser parser) {
    row.clear().setHasClientId(hasClientId);
    boolean allText = cells.isAllTextUpTo(maxCellIndex) && !header.isRejectsFile();
    char[] text = cells.getBuffer();
    int index = 0;
    try {
      for (; index < cellIndexes.length; index++) {
        int cellIndex = cellIndexes[index];
        if (allText) {
          parser.parseInto(
              row,
              columnIndexes[index],
              text,
              cells.getStartOffset(cellIndex),
              cells.getEndOffset(cellIndex));
        } else if (cells.has(cellIndex)) {
          setColumn(index, cells, parser);
        }
      }
    } catch (DateOrderDetector.AmbiguousOrderException ambiguity) {
      throw createDateOrderException(index, cells, ambiguity);
    }
    return row;
  }

  private void setColumn(int index, Cells cells, CellParser parser) {
    int cellIndex = cellIndexes[index];
    if (!header.isRejectsFile() || cells.getKind(cellIndex) != ValueKind.TEXT) {
      parser.parseInto(
          row,
          columnIndexes[index],
          cells.getKind(cellIndex),
          cells.getBuffer(),
          cells.getStartOffset(cellIndex),
          cells.getEndOffset(cellIndex));
    } else if (cells.getEndOffset(cellIndex) > cells.getStartOffset(cellIndex)) {
      // In a rejects file, an empty cell means that the column is absent from the row.
      parser.parseInto(row, columnIndexes[index], getCellText(cells, cellIndex));
    }
  }

  private InvalidInputException createDateOrderException(
      int index, Cells cells, DateOrderDetector.AmbiguousOrderException ambiguity) {
    // This message is stored in the metadata store, and a date in a custom table may be
    // confidential.
    String column = table.columns().get(columnIndexes[index]).name();
    String date =
        FileNames.isBuiltIn(table) ? column + " " + cells.get(cellIndexes[index]) : column;
    return new InvalidInputException(
        Option.DATE_ORDER.createProblem(
            "%s, line %d: %s %s."
                .formatted(fileName, cells.getLineNumber(), date, ambiguity.getMessage())),
        "Pass --date-order dmy or --date-order mdy.");
  }

  private String getCellText(Cells cells, int cellIndex) {
    return header.isRejectsFile()
        ? RejectsFile.unescapeFormula(cells.get(cellIndex))
        : cells.get(cellIndex);
  }

  /**
   * Scans the unused cells: a column that isn't loaded, such as the export date, can also determine
   * the date order.
   */
  void detectDateOrder(Cells cells, CellParser parser) {
    for (int cellIndex : unusedCellIndexes) {
      if (cells.has(cellIndex)) {
        parser.detectDateOrder(
            cells.getBuffer(), cells.getStartOffset(cellIndex), cells.getEndOffset(cellIndex));
      }
    }
  }

  /**
   * Returns a rejected record's text by column name. Parseable dates are written in ISO 8601,
   * because the file's zone and date order are unavailable when the row is reloaded.
   */
  Map<String, String> extractRejectedFields(Cells cells, CellParser parser, ZoneId zone) {
    Map<String, String> fields = new LinkedHashMap<>();
    for (int index = 0; index < cellIndexes.length; index++) {
      String text = getCellText(cells, cellIndexes[index]);
      ColumnType type = row.getType(columnIndexes[index]);
      if (!text.isEmpty() && (type == ColumnType.TIMESTAMP || type == ColumnType.DATE)) {
        try {
          setColumn(index, cells, parser);
          text = formatIsoDate(row.get(columnIndexes[index]), zone);
        } catch (InvalidRowException invalidDate) {
          fields.put(RejectsFile.ZONE, zone.getId());
        } catch (DateOrderDetector.AmbiguousOrderException ambiguity) {
          throw createDateOrderException(index, cells, ambiguity);
        }
      } else if (type == ColumnType.TIMESTAMP
          && table.columns().get(columnIndexes[index]).required()) {
        fields.put(RejectsFile.ZONE, zone.getId());
      }
      fields.put(table.columns().get(columnIndexes[index]).name(), text);
    }
    return fields;
  }

  private static String formatIsoDate(@Nullable Object date, ZoneId zone) {
    if (date instanceof Instant instant) {
      return DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(instant.atZone(zone));
    }
    return date == null ? "" : date.toString();
  }

  /** Counts the row that {@link #mapRow} returned last. */
  void countAccepted() {
    acceptedCount++;
    if (tableEvidence != null) {
      tableEvidence.countRow(row);
    }
    if (eventTimeIndex >= 0 && !row.isNull(eventTimeIndex)) {
      minEventTime = Math.min(minEventTime, row.getLong(eventTimeIndex));
      maxEventTime = Math.max(maxEventTime, row.getLong(eventTimeIndex));
    }
  }

  void countRejected(long line, String reason, Supplier<@Nullable String> value) {
    if (rejectedCount++ == 0) {
      firstRejectedValue = value.get();
      firstRejection = "line " + line + ": " + reason;
    }
  }

  TableDefinition getTable() {
    return table;
  }

  FileReport.Part createReport(
      Records records, List<String> ignoredColumns, ZoneId zone, @Nullable String dateOrder) {
    return new FileReport.Part(
        fileName,
        records.getFormatName(),
        table.name(),
        header.listMatchedColumns(table),
        header.isRejectsFile() ? List.of() : ignoredColumns,
        zone,
        dateOrder,
        acceptedCount + rejectedCount,
        rejectedCount,
        firstRejection,
        firstRejectedValue,
        minEventTime > maxEventTime ? null : toInstant(minEventTime, zone),
        minEventTime > maxEventTime ? null : toInstant(maxEventTime, zone),
        records.getWarning());
  }

  private Instant toInstant(long value, ZoneId zone) {
    return row.getType(eventTimeIndex) == ColumnType.DATE
        ? LocalDate.ofEpochDay(value).atStartOfDay(zone).toInstant()
        : Instant.ofEpochMilli(value);
  }
}
