package dev.longview.cli.command;

import dev.longview.cli.output.LoadSummary;
import dev.longview.cli.output.ProgressLines;
import dev.longview.service.ingest.soap.PullService;
import dev.longview.service.output.Output;
import java.time.LocalDate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "pull",
    description = "Fetch events, jobs, subscribers and list members from Marketing Cloud's API.",
    sortOptions = false,
    footer = {
      "",
      "Needs sources.soap in the configuration. The first pull goes back up to 730 days;",
      "if it is stopped, the next one resumes it.",
      "",
      "Example: longview pull --from 2026-12-01"
    })
final class PullCommand extends AbstractCommand {
  @Option(
      names = "--from",
      paramLabel = "DAY",
      description = "Start on this day. Default: at each table's watermark, minus the overlap.")
  private @Nullable LocalDate from;

  @Option(
      names = "--allow-near-matches",
      description =
          "Store events that differ from stored ones only by a zone offset or in BatchID.")
  private boolean allowNearMatches;

  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    PullService service = getLongview().getPullService();
    return present(
        withProgress(
            new ProgressLines(getTerminal().err()),
            progress -> service.pull(from, allowNearMatches, progress)),
        result -> new LoadSummary(output, getTerminal()).printPull(result));
  }
}
