package dev.longview.cli.command;

import dev.longview.server.presenter.VersionPresenter;
import dev.longview.service.output.Output;
import dev.longview.service.version.VersionService;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "pin",
    description = "Name a version, and keep it until versions.max_age however many follow it.",
    footer = {"", "Example: longview pin before-import"})
final class PinCommand extends AbstractCommand {
  @Parameters(index = "0", paramLabel = "NAME", description = "A name that --version then accepts.")
  private String name;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "VERSION",
      description = "Default: the current one.")
  private @Nullable String version;

  @Option(names = "--remove", description = "Remove the pin.")
  private boolean remove;

  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    VersionService service = getLongview().getVersionService();
    return remove
        ? present(service.removePin(name), _ -> {})
        : present(
            service.pinVersion(name, version),
            pin -> VersionPresenter.writeVersionRef(pin, output));
  }
}
