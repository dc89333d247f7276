package dev.longview.cli.command;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.server.presenter.DerivedTablePresenter;
import dev.longview.service.derived.DerivedTableService;
import dev.longview.service.output.Output;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "refresh",
    description = "Recompute derived tables and segments, as one version.",
    sortOptions = false,
    footer = {
      "",
      "A table that lacks the coverage it requires keeps its rows, and the exit status is 3.",
      "",
      "Example: longview refresh winback"
    })
final class RefreshCommand extends AbstractCommand {
  @Parameters(
      paramLabel = "TABLE",
      description = "The tables to refresh, with the derived tables that they read. Default: all.")
  private List<String> tables = List.of();

  @Option(names = "--list", description = "List the derived tables and their state instead.")
  private boolean list;

  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    if (list && !tables.isEmpty()) {
      throw new InvalidInputException("--list takes no TABLE. It lists every derived table.");
    }
    Output output = outputOptions.openOutput(this);
    DerivedTableService service = getLongview().getDerivedTableService();
    if (list) {
      return present(
          service.listTables(), statuses -> DerivedTablePresenter.writeTables(statuses, output));
    }
    return present(
        withProgress(progress -> service.refresh(tables, progress)),
        result -> {
          DerivedTablePresenter.writeRefresh(result, output);
          if (output.isHumanReadable() && result.load() != null) {
            getTerminal()
                .out()
                .println("Load " + result.load() + " made version " + result.version() + ".");
          }
        });
  }
}
