package dev.longview.cli.command;

import dev.longview.server.presenter.DeliveryPresenter;
import dev.longview.service.destination.DeliveryOptions;
import dev.longview.service.output.Output;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "deliver",
    description = "Send each destination what changed since its last delivery.",
    sortOptions = false,
    footer = {
      "",
      "Destinations are declared in longview.yaml. `longview run` delivers each new version.",
      "",
      "Example: longview refresh && longview deliver"
    })
final class DeliverCommand extends AbstractCommand {
  @Parameters(paramLabel = "DESTINATION", description = "The destinations. Default: all.")
  private List<String> names = new ArrayList<>();

  @Option(names = "--confirm", description = "Apply a change that was held back for its size.")
  private boolean confirm;

  @Option(names = "--full", description = "Send every row, not only the changes.")
  private boolean full;

  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    return present(
        getLongview().getDeliveryService().deliver(names, new DeliveryOptions(confirm, full)),
        outcomes -> DeliveryPresenter.writeOutcomes(outcomes, output));
  }
}
