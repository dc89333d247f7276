package dev.longview.cli.command;

import dev.longview.service.output.Output;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "rejects",
    description = "List rejected rows, in a form that can be fixed and loaded again.",
    footer = {"", "Example: longview rejects --load 12 --out rejects.csv"})
final class RejectsCommand extends AbstractCommand {
  @Option(names = "--load", paramLabel = "N", description = "Only rows rejected by this load.")
  private @Nullable Long loadId;

  @Option(
      names = "--table",
      paramLabel = "TABLE",
      description = "Only rows rejected from this table.")
  private @Nullable String table;

  @Option(
      names = "--fixes",
      description = "Add _fixed_by: the later load that stored the corrected row.")
  private boolean includeFixes;

  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    return present(
        getLongview().getFileLoadService().writeRejects(loadId, table, includeFixes, output),
        _ -> {});
  }
}
