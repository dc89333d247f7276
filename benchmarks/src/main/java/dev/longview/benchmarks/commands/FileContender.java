package dev.longview.benchmarks.commands;

import dev.longview.benchmarks.harness.BenchmarkContext;
import dev.longview.benchmarks.harness.Sample;
import dev.longview.benchmarks.harness.StateSize;
import dev.longview.benchmarks.harness.TempDirectory;
import dev.longview.benchmarks.workload.CsvVariant;
import dev.longview.schema.table.TableDefinition;
import java.util.List;
import java.util.Locale;

/** The systems that are compared on loading files into queryable tables. */
public enum FileContender {
  LONGVIEW,
  POSTGRES,
  DUCKDB;

  public String getLabel() {
    return name().toLowerCase(Locale.ROOT);
  }

  /**
   * Times the load of {@code extract} into a new store or, if {@code replay} is true, into a store
   * that already contains it.
   */
  Sample measureLoad(BenchmarkContext context, CsvVariant.Extract extract, boolean replay)
      throws Exception {
    try (Store store = openStore(context, extract.tables())) {
      if (replay) {
        store.load(extract);
      }
      return store
          .load(extract)
          .withRowCount(extract.rowCount())
          .withState(
              store instanceof LongviewStore longview
                  ? new StateSize(
                      TempDirectory.computeSizeBytes(longview.resolveDataPath("state")), 0)
                  : StateSize.NONE)
          .withResult(store.computeFingerprint(extract.tables()));
    }
  }

  private Store openStore(BenchmarkContext context, List<TableDefinition> inputs) throws Exception {
    return switch (this) {
      case LONGVIEW -> new LongviewStore(context);
      case POSTGRES -> new PostgresStore(context, inputs);
      case DUCKDB -> new DuckDbStore(context);
    };
  }
}
