package dev.longview.cli.command;

import dev.longview.server.presenter.DeliveryPresenter;
import dev.longview.service.output.Output;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "destinations",
    description = "List the destinations, with their lag and last failure.",
    footer = {"", "Example: longview destinations --format json"})
final class DestinationsCommand extends AbstractCommand {
  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    return present(
        getLongview().getDeliveryService().listDestinations(),
        destinations -> DeliveryPresenter.writeDestinations(destinations, output));
  }
}
