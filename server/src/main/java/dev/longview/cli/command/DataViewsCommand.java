package dev.longview.cli.command;

import dev.longview.server.presenter.DataViewPresenter;
import dev.longview.service.dataview.DataViewService;
import dev.longview.service.output.Format;
import dev.longview.service.output.Output;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "data-views",
    description = "Print the Automation Studio queries that copy Marketing Cloud's data views.",
    footer = {
      "",
      "Each query overwrites a data extension that has one nullable field for each of its columns.",
      "The comment lists the fields of type Date. Make the others Text, without a length.",
      "",
      "Example: longview data-views jobs journeys --child-unit 7002"
    })
final class DataViewsCommand extends AbstractCommand {
  @Parameters(paramLabel = "TABLE", description = "A table or its data view. Default: all.")
  private List<String> names = new ArrayList<>();

  @Option(
      names = "--days",
      paramLabel = "N",
      description =
          "The days of events to select, up to 180. Default: " + DataViewService.DEFAULT_DAYS + ".")
  private int days = DataViewService.DEFAULT_DAYS;

  @Option(
      names = "--child-unit",
      paramLabel = "MID",
      description = "Print the queries for this child business unit. Default: for the parent.")
  private @Nullable Long childUnit;

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      converter = OutputOptions.FormatConverter.class,
      description = "json or csv. Default: SQL with comments.")
  private @Nullable Format format;

  @Override
  boolean runsInService() {
    return false;
  }

  @Override
  public Integer call() {
    Output output = format == null ? null : OutputOptions.openOutput(this, format, null, false);
    return present(
        getLongview().getDataViewService().listQueries(names, days, childUnit),
        queries -> {
          if (output == null) {
            getTerminal().out().println(DataViewPresenter.formatAsSql(queries));
          } else {
            DataViewPresenter.writeQueries(queries, output);
          }
        });
  }
}
