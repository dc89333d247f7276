package dev.longview.cli.command;

import dev.longview.server.presenter.VersionPresenter;
import dev.longview.service.output.Output;
import dev.longview.service.version.VersionService;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "cursors",
    description = "List the cursors of delta consumers, or remove one.",
    footer = {"", "Example: longview cursors --remove warehouse"})
final class CursorsCommand extends AbstractCommand {
  @Option(names = "--remove", paramLabel = "NAME", description = "Remove this cursor.")
  private @Nullable String cursorToRemove;

  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    VersionService service = getLongview().getVersionService();
    if (cursorToRemove != null) {
      present(service.removeCursor(cursorToRemove), _ -> {});
    }
    return present(
        service.listCursors(), cursors -> VersionPresenter.writeCursors(cursors, output));
  }
}
