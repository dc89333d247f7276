package dev.longview.cli.command;

import dev.longview.service.output.Output;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "subscriber",
    description = "Show one person's whole history, oldest first.",
    footer = {"", "Example: longview subscriber M-100042"})
final class SubscriberCommand extends AbstractCommand {
  @Parameters(
      paramLabel = "KEY",
      description = "A SubscriberKey, an email address or a mobile number.")
  private String subscriberKey = "";

  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    return present(
        getLongview().getQueryService().listSubscriberEvents(subscriberKey, output), _ -> {});
  }
}
