package dev.longview.benchmarks.workload;

import dev.longview.config.SettingsFile;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.TableDefinition;
import java.util.List;
import java.util.stream.Stream;

/** The tables that the workloads populate, and the configuration that declares them. */
public final class Tables {
  public static final String CONFIGURATION =
      """
      tables:
        orders:
          columns: {reference: string, customer: string, changed: timestamp, cents: long, stage: string}
          identity: [reference]
          keep: {by: changed, order: desc}
      """;

  public static final TableDefinition ORDERS =
      SettingsFile.parse(CONFIGURATION).getTable("orders").definition();

  public static final List<TableDefinition> ENGAGEMENT =
      List.of(BuiltInTables.SENT, BuiltInTables.OPENS, BuiltInTables.CLICKS);

  private Tables() {}

  /** Returns {@code table} as a source supplies it, without its trailing computed columns. */
  public static TableDefinition toInputTable(TableDefinition table) {
    return TableDefinition.of(
        table.name(), table.listVisibleColumns(), List.of(), table.mergeRule());
  }

  /** Returns {@code input} and its secondary tables. */
  public static List<TableDefinition> listOutputTables(TableDefinition input) {
    Stream<TableDefinition> secondaryTables =
        BuiltInTables.ALL.stream().filter(table -> input.name().equals(table.sourceTable()));
    return Stream.concat(Stream.of(input), secondaryTables).toList();
  }

  public static List<TableDefinition> listOutputTables(List<TableDefinition> inputs) {
    return inputs.stream().flatMap(input -> listOutputTables(input).stream()).toList();
  }

  /**
   * The columns on which all contenders must agree. When someone opens two emails in one second,
   * arrival order decides which is the last open, so only its date is compared.
   */
  public static List<Column> listComparedColumns(TableDefinition table) {
    return !table.equals(BuiltInTables.LAST_OPENS)
        ? table.listVisibleColumns()
        : List.of(
            table.getColumn(BuiltInTables.SUBSCRIBER_ID),
            table.getColumn(BuiltInTables.EVENT_DATE));
  }
}
