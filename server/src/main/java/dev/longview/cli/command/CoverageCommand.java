package dev.longview.cli.command;

import dev.longview.cli.output.CoverageCalendar;
import dev.longview.server.presenter.CoveragePresenter;
import dev.longview.service.output.Output;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "coverage",
    description = "Show which days each event table holds, or accept that days had no events.",
    subcommands = {
      CoverageAcceptCommand.class,
      CoverageWithdrawCommand.class,
      CoverageAcceptancesCommand.class
    },
    footer = {
      "",
      "It draws a calendar. --rows, --out or another --format gives a row for each day.",
      "",
      "Example: longview coverage opens --from 2026-08-01"
    })
final class CoverageCommand extends AbstractCommand {
  @Mixin private CoverageSelection selection;

  @Option(names = "--rows", description = "List the days instead of drawing a calendar.")
  private boolean asRows;

  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    return present(
        getLongview().getCoverageService().getDailyCoverage(selection.toRequest()),
        coverage -> {
          if (asRows || !output.isHumanReadable()) {
            CoveragePresenter.writeDailyCoverage(coverage, output);
          } else {
            CoverageCalendar.printCalendars(coverage, getTerminal().out());
          }
        });
  }
}
