package dev.longview.service.delivery.iceberg;

import static java.util.Objects.requireNonNull;

import dev.longview.config.Secrets;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.MergeRule;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.coverage.CoverageRequest;
import dev.longview.service.coverage.CoverageService;
import dev.longview.service.coverage.DailyCoverage;
import dev.longview.service.coverage.DailyCoverage.TableDay;
import dev.longview.service.coverage.DayState;
import dev.longview.service.delivery.Delivery;
import dev.longview.service.delivery.TableDelivery;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.Table;
import org.apache.iceberg.Transaction;

/**
 * Publishes the coverage of the delivered tables, with one row for each table and day. It is
 * committed last, so every other table has reached its version.
 */
final class CoverageTable {
  private static final String NAME = "coverage";

  /** The state of a day for which the history has changes that no version contains yet. */
  private static final String PENDING_STATE = "pending";

  private static final List<Column> COLUMNS =
      List.of(
          Column.optional("table_name", ColumnType.STRING),
          Column.optional("day", ColumnType.DATE),
          Column.optional("events", ColumnType.LONG),
          Column.optional("state", ColumnType.STRING),
          Column.optional("evidence", ColumnType.STRING),
          Column.optional("version", ColumnType.LONG));

  /** Its parameter has one comma-separated string for each row. */
  private static final String ROW_QUERY =
      """
      SELECT field[1] AS table_name, field[2]::DATE AS day, nullif(field[3], '')::BIGINT AS events,
             field[4] AS state, nullif(field[5], '') AS evidence, field[6]::BIGINT AS version
      FROM (SELECT string_split(unnest(?), ',') AS field)
      """;

  private final Delivery delivery;
  private final TableDefinition definition;

  CoverageTable(Delivery delivery) {
    this.delivery = delivery;
    boolean isNameTaken =
        delivery.tables().stream().anyMatch(table -> table.table().name().equals(NAME));
    definition =
        TableDefinition.of(
            isNameTaken ? "_" + NAME : NAME, COLUMNS, List.of(), MergeRule.LAST_LOADED);
  }

  TableDefinition getDefinition() {
    return definition;
  }

  /** Commits one snapshot, unless {@code table} is up to date. */
  void updateTable(
      Warehouse warehouse, Table table, DeliveredVersion version, boolean canReuseFiles) {
    List<String> rows = formatRows();
    DeliveredVersion state =
        version.withTable(COLUMNS.toString(), Secrets.computeSha256(rows.toString()));
    Optional<DeliveredVersion> previous =
        DeliveredVersion.readCurrent(table)
            .filter(current -> canReuseFiles && state.canExtend(current));
    if (previous.filter(state::hasSameContent).isPresent()) {
      return;
    }
    Transaction transaction =
        previous.isPresent()
            ? table.newTransaction()
            : warehouse.beginReplacement(definition, table);
    delivery.read(snapshot -> {
      try (SnapshotWriter writer = new SnapshotWriter(transaction, CellScheme.of(definition))) {
        previous.ifPresent(_ -> TableMirror.listDataFiles(table).forEach(writer::removeFile));
        if (!rows.isEmpty()) {
          writer.addFile(
              snapshot,
              new Region(0, 0, 0, state.version()),
              new RowTotal(rows.size(), 0),
              ROW_QUERY,
              rows);
        }
        writer.commit(state);
      }
      return state;
    });
  }

  /**
   * Coverage describes the current rows, which may be newer than the delivered version. The days of
   * those newer rows are read afterwards, so none of them is published as covered.
   */
  private List<String> formatRows() {
    Set<String> tableNames =
        delivery.tables().stream()
            .map(TableDelivery::table)
            .map(table -> Objects.requireNonNullElse(table.sourceTable(), table.name()))
            .collect(Collectors.toSet());
    DailyCoverage coverage =
        new CoverageService(delivery.runtime())
            .getDailyCoverage(new CoverageRequest(List.of(), null, null))
            .value();
    List<String> rows = new ArrayList<>();
    for (DailyCoverage.TableDays table : coverage.tables()) {
      if (tableNames.contains(table.table())) {
        Set<LocalDate> pendingDays =
            delivery.read(snapshot -> listPendingDays(snapshot, table.table()));
        table.days().forEach(day -> rows.add(formatRow(day, pendingDays.contains(day.day()))));
      }
    }
    return rows;
  }

  private Set<LocalDate> listPendingDays(Snapshot snapshot, String tableName) {
    TableDefinition table = snapshot.getTable(tableName);
    Revisions newerRevisions =
        new Revisions(
            "_version > " + delivery.targetVersion(), "_until > " + delivery.targetVersion());
    return Set.copyOf(
        snapshot.queryList(
            "SELECT DISTINCT %1$s::DATE FROM %2$s WHERE %1$s IS NOT NULL"
                .formatted(
                    Sql.quoteIdentifier(requireNonNull(table.eventTime())),
                    newerRevisions.buildSubquery(table)),
            row -> row.getObject(1, LocalDate.class)));
  }

  private String formatRow(TableDay day, boolean isPending) {
    String state = isPending && day.state() != DayState.GAP ? PENDING_STATE : day.state().name();
    return String.join(
            ",",
            day.table(),
            day.day().toString(),
            isPending ? "" : Long.toString(day.eventCount()),
            state,
            isPending || day.evidence() == null ? "" : day.evidence().name(),
            Long.toString(delivery.targetVersion()))
        .toLowerCase(Locale.ROOT);
  }
}
