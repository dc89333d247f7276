package dev.longview.cli.command;

import dev.longview.server.presenter.VersionPresenter;
import dev.longview.service.output.Output;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "versions",
    description = "List the kept versions, newest first.",
    footer = {"", "Example: longview versions --format json"})
final class VersionsCommand extends AbstractCommand {
  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    return present(
        getLongview().getVersionService().listVersions(),
        versions -> VersionPresenter.writeVersions(versions, output));
  }
}
