package dev.longview.source.file;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.OptionProblem.Option;
import dev.longview.source.file.format.Cells;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Refuses a file if a column that is not loaded contradicts the event table that was inferred for
 * it, such as a {@code Type} of {@code Click}, or an {@code Opened} that is false, in a file named
 * for opens.
 */
final class IgnoredColumnCheck {
  private static final Pattern TYPE_COLUMN =
      Pattern.compile(
          "type|(event|action|activity|engagement|interaction|record|tracking)(type|name|kind)?");
  private static final Pattern FALSE_VALUE =
      Pattern.compile("false|f|no|n|0", Pattern.CASE_INSENSITIVE);

  private final String fileName;
  private final String tableName;
  private final Header header;
  private final EventTypes eventTypes;
  private final int[] typeIndexes;
  private final int[] flagIndexes;
  private String lastValidType = "";

  IgnoredColumnCheck(String fileName, RowMapper mapper, Header header, EventTypes eventTypes) {
    this.fileName = fileName;
    this.header = header;
    this.eventTypes = eventTypes;
    tableName = mapper.getTable().name();
    List<String> ignoredColumns = mapper.listIgnoredColumns();
    typeIndexes = findIndexes(header, ignoredColumns, TYPE_COLUMN);
    flagIndexes =
        findIndexes(
            header,
            ignoredColumns,
            Pattern.compile(
                "(is|has|was|did)?("
                    + EventTypes.WORDS_BY_TABLE.get(tableName)
                    + ")(flag|count)?"));
  }

  void checkRecord(Cells cells) {
    for (int index : typeIndexes) {
      String type = cells.has(index) ? cells.get(index) : "";
      if (!type.equals(lastValidType)
          && !eventTypes
              .findTableOfWord(Header.normalizeName(type))
              .orElse(tableName)
              .equals(tableName)) {
        throw createException(
            cells,
            index,
            "If that column is the type of each event, pass --map '%s=EventType'."
                .formatted(header.getNames().get(index)));
      }
      lastValidType = type;
    }
    for (int index : flagIndexes) {
      if (cells.has(index) && FALSE_VALUE.matcher(cells.get(index)).matches()) {
        throw createException(
            cells, index, "Export the time of each event, or only the rows that are events.");
      }
    }
  }

  private InvalidInputException createException(Cells cells, int index, String remedy) {
    return new InvalidInputException(
        Option.TABLE.createProblem(
            "%s appears to hold %s, but its %s is \"%s\" at line %d."
                .formatted(
                    fileName,
                    tableName,
                    header.getNames().get(index),
                    RefusedFileException.abbreviate(cells.get(index)),
                    cells.getLineNumber()),
            header.getNames()),
        remedy + " If every row belongs to one table, pass --table.");
  }

  private static int[] findIndexes(Header header, List<String> columnNames, Pattern pattern) {
    return columnNames.stream()
        .filter(name -> pattern.matcher(Header.normalizeName(name)).matches())
        .mapToInt(header.getNames()::indexOf)
        .toArray();
  }
}
