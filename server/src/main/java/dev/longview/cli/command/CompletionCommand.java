package dev.longview.cli.command;

import dev.longview.server.presenter.ExitStatus;
import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
    name = CompletionCommand.NAME,
    description = "Print the completion script for bash and zsh.",
    footer = {"", "Example: source <(longview completion)"})
final class CompletionCommand extends AbstractCommand {
  static final String NAME = "completion";

  @Spec private CommandSpec command;

  @Override
  boolean runsInService() {
    return false;
  }

  @Override
  public Integer call() {
    getTerminal().out().println(AutoComplete.bash("longview", command.root().commandLine()));
    return ExitStatus.OK;
  }
}
