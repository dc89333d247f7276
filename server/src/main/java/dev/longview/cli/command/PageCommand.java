package dev.longview.cli.command;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.server.presenter.ExitStatus;
import dev.longview.server.remote.ServiceAddress;
import dev.longview.server.remote.ServiceClient;
import dev.longview.server.remote.ServiceFile;
import java.nio.file.Path;
import picocli.CommandLine.Command;

@Command(
    name = "page",
    description = "Print a link that signs you in to the running service's page for 12 hours.",
    footer = {"", "Example: longview page"})
final class PageCommand extends AbstractCommand {
  @Override
  boolean runsInService() {
    return false;
  }

  @Override
  public Integer call() {
    Path data = getRootCommand().getDataDirectory();
    ServiceAddress service =
        ServiceFile.find(data)
            .orElseThrow(() ->
                new InvalidInputException(
                    "No service is running on " + data + ". Start one with `longview run`."));
    getTerminal().out().println(new ServiceClient(service).createSignInLink());
    return ExitStatus.OK;
  }
}
