package dev.longview.cli.command;

import dev.longview.storage.metadata.GapAcknowledgement;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "withdraw",
    description = "Withdraw each acceptance that includes any of these days.",
    footer = {"", "Example: longview coverage withdraw opens --from 2026-08-03 --to 2026-08-12"})
final class CoverageWithdrawCommand extends AbstractCommand {
  @Mixin private CoverageSelection selection;

  @Override
  public Integer call() {
    return present(
        getLongview().getCoverageService().withdrawAcceptances(selection.toRequest()),
        acknowledgements -> acknowledgements.forEach(this::printWithdrawn));
  }

  private void printWithdrawn(GapAcknowledgement acknowledgement) {
    getTerminal()
        .err()
        .printf(
            "Withdrew the acceptance of %s in %s.%n",
            acknowledgement.formatScope(), acknowledgement.table());
  }
}
