package dev.longview.cli.command;

import dev.longview.common.text.TerminalEscaper;
import dev.longview.service.output.Output;
import dev.longview.service.repair.RepairResult;
import dev.longview.service.repair.RepairService;
import java.io.PrintStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "repair",
    description = "Restore damaged or missing history records from the surviving copy.",
    footer = {
      "",
      "Stop `longview run` first. Exits with 3 if any record is unrecoverable; its day becomes a gap.",
      "",
      "Example: longview repair"
    })
final class RepairCommand extends AbstractCommand {
  @Mixin private OutputOptions outputOptions;

  @Override
  boolean runsInService() {
    return false;
  }

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    RepairService service = getLongview().getRepairService();
    return present(
        withProgress(progress -> service.repairHistory(getTerminal().user(), progress)),
        result -> {
          if (output.isHumanReadable()) {
            printSummary(result, getTerminal().out());
          } else {
            output.writeObject(result);
          }
          getTerminal().out().flush();
          printLostRows(result, getTerminal().err());
        });
  }

  private static void printSummary(RepairResult result, PrintStream out) {
    if (result.damage() == null) {
      out.println("Found no damage in Kafka, and repaired nothing.");
      return;
    }
    out.println(TerminalEscaper.escapeLines("Found: " + result.damage()));
    out.printf(
        "Repaired and verified the history: %,d rows restored from the read model, %,d lost.%n",
        result.restoredRows(), result.lostRows());
  }

  private static void printLostRows(RepairResult result, PrintStream err) {
    for (RepairResult.Table table : result.tables()) {
      table
          .lostIdentities()
          .forEach(identity ->
              err.println(
                  TerminalEscaper.escapeLine("Lost from " + table.table() + ": " + identity)));
      long unlistedCount = table.lostRows() - table.lostIdentities().size();
      if (unlistedCount > 0) {
        err.printf("Lost from %s: %,d further rows%n", table.table(), unlistedCount);
      }
    }
  }
}
