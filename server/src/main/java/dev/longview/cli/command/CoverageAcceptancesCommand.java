package dev.longview.cli.command;

import dev.longview.server.presenter.CoveragePresenter;
import dev.longview.service.output.Output;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "acceptances",
    description = "List the accepted days, with each reason and who gave it.",
    footer = {"", "Example: longview coverage acceptances"})
final class CoverageAcceptancesCommand extends AbstractCommand {
  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    return present(
        getLongview().getCoverageService().listAcceptances(),
        acknowledgements -> CoveragePresenter.writeAcknowledgements(acknowledgements, output));
  }
}
