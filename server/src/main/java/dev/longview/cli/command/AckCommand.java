package dev.longview.cli.command;

import dev.longview.server.presenter.VersionPresenter;
import dev.longview.service.output.Output;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "ack",
    description = "Move a cursor to the version whose delta its consumer has applied.",
    footer = {"", "Example: longview ack warehouse 12"})
final class AckCommand extends AbstractCommand {
  @Parameters(
      index = "0",
      paramLabel = "NAME",
      description = "The cursor. It is created if it doesn't exist.")
  private String name;

  @Parameters(index = "1", paramLabel = "VERSION", description = "The delta's _version.")
  private String version;

  @Option(names = "--rewind", description = "Let the cursor move back, to deliver changes again.")
  private boolean rewind;

  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    return present(
        getLongview().getVersionService().acknowledgeVersion(name, version, rewind),
        cursor -> VersionPresenter.writeVersionRef(cursor, output));
  }
}
