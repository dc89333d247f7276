package dev.longview.source.file;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.OptionProblem.Option;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.ProvisionalKey;
import dev.longview.schema.table.TableDefinition;
import dev.longview.source.file.format.Records;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The mappers of one file, one for each table. Creating one validates the header for its table. */
final class RowMappers {
  private final InputFile file;
  private final Records records;
  private final ReadContext context;
  private final Map<String, RowMapper> mappersByTable = new LinkedHashMap<>();

  RowMappers(InputFile file, Records records, ReadContext context) {
    this.file = file;
    this.records = records;
    this.context = context;
  }

  Collection<RowMapper> listAll() {
    return mappersByTable.values();
  }

  /** Returns the mapper of {@code table}, after adapting it to {@code fileHeader}. */
  RowMapper getOrCreate(TableDefinition table, Header fileHeader) {
    Header header =
        fileHeader.isRejectsFile() ? fileHeader : ColumnAliases.apply(fileHeader, table);
    RowMapper mapper = mappersByTable.get(table.name());
    if (mapper == null) {
      checkRequiredColumns(table, header);
      mapper = new RowMapper(file.name(), table, header);
      mappersByTable.put(table.name(), mapper);
    } else {
      mapper.updateHeader(header);
    }
    checkStaticSchema(mapper, header);
    return mapper;
  }

  private void checkRequiredColumns(TableDefinition table, Header header) {
    List<String> missingColumns = header.listMissingColumns(table, true);
    if (missingColumns.isEmpty() || header.isRejectsFile()) {
      return;
    }
    boolean lacksIds =
        missingColumns.stream().anyMatch(column -> ProvisionalKey.canSupply(table, column));
    String reason =
        "lacks %s, which %s needs%s"
            .formatted(
                String.join(", ", missingColumns),
                table.name(),
                lacksIds ? " in a file without SubscriberKey" : "");
    String remedy =
        "Its columns are %s. If one of them is %s, pass --map NAME=%2$s."
            .formatted(
                header.formatNames(),
                lacksIds ? BuiltInTables.SUBSCRIBER_KEY : missingColumns.getFirst());
    if (header.hasColumn(BuiltInTables.EVENT_DATE)
        || (table.isEventTable() && header.hasColumn(Header.EVENT_TYPE))) {
      throw new InvalidInputException(
          Option.MAP.createProblem(file.name() + " " + reason + ".", header.getNames()), remedy);
    }
    throw new NoRowsException(NoRowsException.Category.UNRECOGNIZED, reason, remedy)
        .withOption(Option.MAP, header.getNames());
  }

  private void checkStaticSchema(RowMapper mapper, Header header) {
    if (header.isRejectsFile() || !context.staticTables().contains(mapper.getTable().name())) {
      return;
    }
    List<String> missingColumns =
        records.isSparse() ? List.of() : header.listMissingColumns(mapper.getTable(), false);
    if (!missingColumns.isEmpty() || !mapper.listIgnoredColumns().isEmpty()) {
      throw new InvalidInputException(
          Option.MAP.createProblem(
              "%s differs from the table %s, which has static_schema set: it lacks %s and adds %s."
                  .formatted(
                      file.name(),
                      mapper.getTable().name(),
                      formatColumns(missingColumns),
                      formatColumns(mapper.listIgnoredColumns())),
              header.getNames()),
          "Fix the export, or map its columns with --map.");
    }
  }

  /** Lists the file's columns that none of its tables loads. */
  List<String> listIgnoredColumns() {
    return listAll().stream()
        .map(RowMapper::listIgnoredColumns)
        .reduce((first, second) -> first.stream().filter(second::contains).toList())
        .orElse(List.of());
  }

  private static String formatColumns(List<String> columns) {
    return columns.isEmpty() ? "nothing" : String.join(", ", columns);
  }
}
