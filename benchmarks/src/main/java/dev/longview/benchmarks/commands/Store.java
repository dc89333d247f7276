package dev.longview.benchmarks.commands;

import dev.longview.benchmarks.harness.Fingerprint;
import dev.longview.benchmarks.harness.Sample;
import dev.longview.benchmarks.workload.CsvVariant;
import dev.longview.benchmarks.workload.Tables;
import dev.longview.schema.table.TableDefinition;
import java.util.List;
import java.util.stream.Collectors;

/** A system that loads files into queryable tables. Closing it deletes the tables. */
interface Store extends AutoCloseable {
  Sample load(CsvVariant.Extract extract) throws Exception;

  /** Returns the result of {@code sql} as lines of comma-separated values. */
  List<String> query(String sql) throws Exception;

  /**
   * Returns an SQL expression that converts {@code digits}, an expression of eight hexadecimal
   * digits, to a number.
   */
  default String formatHexConversion(String digits) {
    return "('0x' || " + digits + ")::bigint";
  }

  default Fingerprint computeFingerprint(List<TableDefinition> inputs) throws Exception {
    String query =
        Tables.listOutputTables(inputs).stream()
            .map(table ->
                "SELECT count(*), coalesce(sum(%s), 0) FROM %s"
                    .formatted(
                        formatHexConversion(
                            "substr(md5(" + PortableSql.formatRowText(table) + "), 1, 8)"),
                        table.name()))
            .collect(Collectors.joining(" UNION ALL "));
    return query(query).stream()
        .map(line -> line.split(",", -1))
        .map(cells -> new Fingerprint(Long.parseLong(cells[0]), Long.parseLong(cells[1])))
        .reduce(Fingerprint.EMPTY, Fingerprint::plus);
  }
}
