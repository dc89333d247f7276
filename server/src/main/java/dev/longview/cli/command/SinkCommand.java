package dev.longview.cli.command;

import dev.longview.common.json.Json;
import dev.longview.service.sink.SinkRequest;
import dev.longview.service.sink.SinkService;
import java.net.URI;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "sink",
    description = "Print or register the Kafka Connect sink that copies a table to PostgreSQL.",
    footer = {
      "",
      "The configuration holds no secret: it refers to variables of the worker's environment.",
      "If the worker's API asks for a password, set "
          + SinkCommand.LOGIN_VARIABLE
          + " to USER:PASSWORD.",
      "The login of a worker that `longview connect` started is read from the data directory.",
      "",
      "Example: longview sink opens --database jdbc:postgresql://db/warehouse \\",
      "           --register http://connect:8083"
    })
final class SinkCommand extends AbstractCommand {
  static final String LOGIN_VARIABLE = "LONGVIEW_CONNECT_LOGIN";

  @Parameters(paramLabel = "TABLE", description = "The table to copy.")
  private String tableName;

  @Mixin private SinkOptions options;

  @Option(
      names = "--register",
      paramLabel = "URL",
      description = "Create or update the sink on this Connect worker, and wait until it runs.")
  private @Nullable URI workerUrl;

  @Option(
      names = "--registry-url",
      paramLabel = "URL",
      description = "The schema registry, if the worker reaches it at a different URL.")
  private @Nullable URI registryUrl;

  @Override
  boolean runsInService() {
    return false;
  }

  @Override
  public Integer call() {
    SinkService service = getLongview().getSinkService();
    SinkRequest request = new SinkRequest(tableName, options.toTarget(), registryUrl);
    if (workerUrl == null) {
      return present(
          service.describeSink(request),
          connector ->
              getTerminal().out().println(Json.MAPPER.valueToTree(connector).toPrettyString()));
    }
    String login = getTerminal().environment().get(LOGIN_VARIABLE);
    return present(service.registerSink(request, workerUrl, login), _ -> {});
  }
}
