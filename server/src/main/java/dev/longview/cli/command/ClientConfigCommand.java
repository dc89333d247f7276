package dev.longview.cli.command;

import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "client-config",
    description = "Print the properties with which a client reaches the embedded broker.",
    footer = {
      "",
      "They include the credentials for the broker and the schema registry, which give full access",
      "to the history. Write them to a file that only the client's user can read.",
      "",
      "Example: (umask 077; longview client-config --client kcat > kcat.conf)"
    })
final class ClientConfigCommand extends AbstractCommand {
  enum Client {
    KCAT,
    JAVA
  }

  @Option(
      names = "--client",
      paramLabel = "CLIENT",
      required = true,
      description = "kcat, which also suits other librdkafka clients, or java.")
  private Client client;

  @Override
  boolean runsInService() {
    return false;
  }

  @Override
  public Integer call() {
    return present(
        getLongview().getSinkService().getClientConfig(),
        config ->
            getTerminal()
                .out()
                .print(
                    switch (client) {
                      case KCAT -> config.formatForKcat();
                      case JAVA -> config.formatForJava();
                    }));
  }
}
