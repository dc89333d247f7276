package dev.longview.cli.command;

import dev.longview.server.presenter.VersionPresenter;
import dev.longview.service.output.Output;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "changes",
    description = "Count each table's inserts, updates and deletes between two versions.",
    footer = {"", "Example: longview changes --since 11 --until 12"})
final class ChangesCommand extends AbstractCommand {
  @Option(
      names = "--since",
      paramLabel = "VERSION",
      required = true,
      description = "Start from this version or pin, or from 0 for every row.")
  private String since = "";

  @Option(
      names = "--until",
      paramLabel = "VERSION",
      description = "End at this version or pin instead of the current version.")
  private @Nullable String until;

  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    return present(
        getLongview().getVersionService().countChanges(since, until),
        changes -> VersionPresenter.writeChanges(changes, output));
  }
}
