package dev.longview.cli.command;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.config.Secrets;
import dev.longview.runtime.config.Role;
import dev.longview.server.presenter.ExitStatus;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "token",
    description = "Generate a token for the HTTP API, and print the setting that authorizes it.",
    footer = {"", "Example: longview token warehouse --role read"})
final class TokenCommand extends AbstractCommand {
  @Parameters(paramLabel = "NAME", description = "Who or what will use it, for the audit.")
  private String name;

  @Option(
      names = "--role",
      paramLabel = "ROLE",
      split = ",",
      description = "read, write or reveal, or several. Default: read")
  private List<Role> roles = List.of(Role.READ);

  @Override
  boolean runsInService() {
    return false;
  }

  @Override
  public Integer call() {
    if (!name.matches("[A-Za-z][\\w.-]*")) {
      throw new InvalidInputException(
          "A token's name is a letter, then letters, digits, . _ and -.");
    }
    String token = Secrets.generateToken();
    getTerminal().out().println(token);
    getTerminal().out().flush();
    getTerminal()
        .err()
        .printf(
            """
            That token is stored nowhere. Add this to the configuration, and restart `longview run`:

            service:
              tokens:
                %s: {role: %s, sha256: "%s"}
            """,
            name, roles.stream().map(Role::getLabel).toList(), Secrets.computeSha256(token));
    return ExitStatus.OK;
  }
}
