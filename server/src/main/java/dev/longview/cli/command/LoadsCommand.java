package dev.longview.cli.command;

import dev.longview.server.presenter.IngestPresenter;
import dev.longview.service.output.Output;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "loads",
    description = "List every load, oldest first, with its files, window and counts.",
    footer = {"", "Example: longview loads --format json"})
final class LoadsCommand extends AbstractCommand {
  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    return present(
        getLongview().getFileLoadService().listLoads(),
        loads -> IngestPresenter.writeLoads(loads, output));
  }
}
