package dev.longview.cli.output;

import dev.longview.common.text.TerminalEscaper;
import dev.longview.server.presenter.IngestPresenter;
import dev.longview.service.ingest.file.FileInspectionReport;
import dev.longview.service.output.Output;
import dev.longview.service.output.ValueFormatter;
import dev.longview.source.file.FileReport.Part;
import java.io.PrintStream;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Prints a {@link FileInspectionReport}. Names come from untrusted files, so control characters in
 * them are escaped.
 */
public final class FileInspectionPrinter {

  private final Output output;
  private final Terminal terminal;

  public FileInspectionPrinter(Output output, Terminal terminal) {
    this.output = output;
    this.terminal = terminal;
  }

  /** Prints the result of a dry run. */
  public void printDryRun(FileInspectionReport report) {
    if (output.isHumanReadable()) {
      report.parts().forEach(this::printPart);
    } else {
      IngestPresenter.writeDryRun(report, output);
    }
  }

  private void printPart(Part part) {
    PrintStream out = terminal.out();
    ValueFormatter formatter = output.getValueFormatter();
    out.println(TerminalEscaper.escapeLine(part.file()));
    printField("form", part.format());
    printField("table", part.table());
    printField("columns", String.join(", ", part.columns()));
    printField("ignored", String.join(", ", part.ignoredColumns()));
    printField("zone", part.zone().getId());
    printField("date order", part.dateOrder());
    printField("rows", String.format(Locale.ROOT, "%,d", part.rowCount()));
    printField(
        "rejected", part.rejectedCount() == 0 ? null : FileInspectionReport.formatRejections(part));
    printField("found", part.firstRejectedValue());
    if (part.minEventTime() != null) {
      printField(
          "span",
          formatter.formatValue(part.minEventTime())
              + " to "
              + formatter.formatValue(part.maxEventTime()));
    }
  }

  private void printField(String label, @Nullable String value) {
    if (value != null && !value.isEmpty()) {
      terminal.out().printf("  %-11s %s%n", label, TerminalEscaper.escapeLine(value));
    }
  }
}
