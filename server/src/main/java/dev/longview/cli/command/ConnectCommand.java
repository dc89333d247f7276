package dev.longview.cli.command;

import dev.longview.connect.PostgresSink;
import dev.longview.service.OperationResult;
import dev.longview.service.sink.SinkWorker;
import dev.longview.service.sink.WorkerRequest;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "connect",
    description = "Run a local Kafka Connect worker that copies tables to PostgreSQL.",
    footer = {
      "",
      "It runs until it is stopped. In embedded mode, `longview run` must be running too.",
      "The database's password comes from " + PostgresSink.PASSWORD_VARIABLE + ".",
      "Without --database, the worker starts empty, for `longview sink --register`.",
      "The login of the worker's API is in connect-PORT.netrc, in the data directory.",
      "",
      "Example: longview connect --database jdbc:postgresql://localhost/warehouse"
    })
final class ConnectCommand extends AbstractCommand {

  @Parameters(paramLabel = "TABLE", description = "The tables to copy. Default: all")
  private List<String> tableNames = List.of();

  @Mixin private SinkOptions options;

  @Option(
      names = "--port",
      paramLabel = "N",
      description = "The port of the worker's API, on loopback. Default: 8083")
  private int port = WorkerRequest.DEFAULT_PORT;

  @Override
  boolean runsInService() {
    return false;
  }

  @Override
  public Integer call() throws InterruptedException {
    WorkerRequest request =
        WorkerRequest.of(Path.of(System.getProperty("longview.home", "")), options.toTarget())
            .withPort(port)
            .withTableNames(tableNames);
    String password = getTerminal().environment().getOrDefault(PostgresSink.PASSWORD_VARIABLE, "");
    OperationResult<SinkWorker> result =
        getLongview().getSinkService().startWorker(request, password);
    try (SinkWorker worker = result.value()) {
      int exitStatus = present(result, _ -> {});
      getTerminal().err().println("Ctrl-C stops it.");
      worker.superviseSinks(getTerminal().err()::println);
      return exitStatus;
    }
  }
}
