package dev.longview.cli.command;

import dev.longview.service.output.Output;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "rebuild",
    description = "Rebuild the deduplication state and the read model from the history topics.",
    footer = {"", "Example: longview rebuild && longview verify"})
final class RebuildCommand extends AbstractCommand {
  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    return present(
        withProgress(getLongview().getRepairService()::rebuildDerivedCopies),
        result -> {
          if (output.isHumanReadable()) {
            getTerminal()
                .out()
                .printf(
                    "Rebuilt the state and the read model: %,d rows.%n",
                    result.computeTotalRowCount());
          } else {
            output.writeObject(result);
          }
        });
  }
}
