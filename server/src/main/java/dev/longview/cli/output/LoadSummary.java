package dev.longview.cli.output;

import dev.longview.readmodel.Rows;
import dev.longview.server.presenter.IngestPresenter;
import dev.longview.service.ingest.file.FileLoadResult;
import dev.longview.service.ingest.soap.PullResult;
import dev.longview.service.output.Output;
import dev.longview.storage.metadata.Counts;
import dev.longview.storage.metadata.WriteOperation;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** Prints a finished file load or pull: for people, its row counts by table. */
public final class LoadSummary {
  private final Output output;
  private final Terminal terminal;

  public LoadSummary(Output output, Terminal terminal) {
    this.output = output;
    this.terminal = terminal;
  }

  public void printFileLoad(FileLoadResult result) {
    if (output.isHumanReadable()) {
      printCountsByTable(result.load());
    } else {
      IngestPresenter.writeFileLoad(result, output);
    }
  }

  public void printPull(PullResult result) {
    if (output.isHumanReadable()) {
      printCountsByTable(result.load());
    } else {
      IngestPresenter.writePull(result, output);
    }
  }

  private void printCountsByTable(WriteOperation load) {
    Map<String, Counts> tables = new LinkedHashMap<>();
    load.tables()
        .forEach((table, counts) -> {
          if (counts.countRowsRead() > 0 && !load.isSecondaryTable(table)) {
            tables.put(table, counts);
          }
        });
    if (tables.size() != 1) {
      tables.put("(all)", load.sumCounts());
    }
    output.write(
        IngestPresenter.addCountColumns(
            Rows.from(tables.entrySet()).addColumn("table", Map.Entry::getKey),
            Map.Entry::getValue));
    if (load.sumCounts().deleted() > 0) {
      terminal.out().printf(Locale.ROOT, "Rows deleted: %,d.%n", load.sumCounts().deleted());
    }
    terminal.out().println("Load " + load.id() + " made version " + load.version() + ".");
  }
}
