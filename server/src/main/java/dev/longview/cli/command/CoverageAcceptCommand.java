package dev.longview.cli.command;

import dev.longview.storage.metadata.GapAcknowledgement;
import java.util.List;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "accept",
    description = "Record that some days lack no events, so that they count as covered.",
    footer = {
      "",
      "With no TABLE, it applies to each table that has a gap or is stale on those days.",
      "Leave out --to for a TABLE or a business unit that closed, and --from for a unit that opened.",
      "",
      "Example: longview coverage accept --from 2026-08-03 --to 2026-08-12 --reason Shutdown"
    })
final class CoverageAcceptCommand extends AbstractCommand {
  @Mixin private CoverageSelection selection;

  @Option(
      names = "--reason",
      paramLabel = "TEXT",
      required = true,
      description = "Why those days had no events.")
  private String reason = "";

  @Override
  public Integer call() {
    return present(
        getLongview()
            .getCoverageService()
            .acceptDays(selection.toRequest(), reason, getTerminal().user()),
        this::printAccepted);
  }

  private void printAccepted(List<GapAcknowledgement> acknowledgements) {
    String tables =
        acknowledgements.stream().map(GapAcknowledgement::table).collect(Collectors.joining(", "));
    getTerminal()
        .err()
        .printf(
            "Accepted the absence of events for %s in %s.%n",
            acknowledgements.getFirst().formatScope(), tables);
  }
}
