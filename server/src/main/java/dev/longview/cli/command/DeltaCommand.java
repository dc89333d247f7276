package dev.longview.cli.command;

import dev.longview.service.output.Output;
import dev.longview.service.version.DeltaRequest;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "delta",
    description = "Write a table's net inserts, updates and deletes since a version.",
    footer = {
      "",
      "Each row has _change, and the _version to give to `longview ack` once it is applied.",
      "",
      "Example: longview delta subscribers --cursor warehouse --out changes.csv"
    })
final class DeltaCommand extends AbstractCommand {

  @Parameters(paramLabel = "TABLE", description = "A table, or TABLE_all for all of its rows.")
  private String tableName;

  @ArgGroup(multiplicity = "1")
  private StartOptions startOptions = new StartOptions();

  @Option(
      names = "--until",
      paramLabel = "N",
      description = "End at this version or pin. Default: the current one.")
  private @Nullable String until;

  @Option(names = "--previous", description = "Add each earlier value, as _previous_COLUMN.")
  private boolean includePrevious;

  @Mixin private OutputOptions outputOptions;

  static final class StartOptions {
    @Option(
        names = "--since",
        paramLabel = "N",
        description = "Start from this version or pin; 0 for every row.")
    private @Nullable String since;

    @Option(
        names = "--offset",
        paramLabel = "N",
        description = "Start from the version at this offset.")
    private int offset;

    @Option(
        names = "--cursor",
        paramLabel = "NAME",
        description = "Start from what this consumer last acknowledged.")
    private @Nullable String cursor;

    DeltaRequest.Start toStart() {
      if (cursor != null) {
        return new DeltaRequest.Cursor(cursor);
      }
      return since == null ? new DeltaRequest.Offset(offset) : new DeltaRequest.Since(since);
    }
  }

  @Override
  public Integer call() {
    DeltaRequest request =
        new DeltaRequest(tableName, startOptions.toStart(), until, includePrevious);
    Output output = outputOptions.openOutput(this);
    return present(getLongview().getVersionService().readDelta(request, output), _ -> {});
  }
}
