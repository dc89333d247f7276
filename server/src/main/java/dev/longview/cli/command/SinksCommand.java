package dev.longview.cli.command;

import dev.longview.server.presenter.DeliveryPresenter;
import dev.longview.service.output.Output;
import dev.longview.service.sink.SinkService;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "sinks",
    description = "List the Kafka Connect sinks, with their lag and last failure.",
    footer = {"", "Example: longview sinks --format json"})
final class SinksCommand extends AbstractCommand {
  @Option(
      names = "--remove",
      paramLabel = "NAME",
      description = "Delete the offsets of this stopped sink.")
  private @Nullable String sinkToRemove;

  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    SinkService service = getLongview().getSinkService();
    if (sinkToRemove != null) {
      present(service.removeSink(sinkToRemove), _ -> {});
    }
    return present(service.listSinks(), sinks -> DeliveryPresenter.writeSinks(sinks, output));
  }
}
