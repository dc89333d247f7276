package dev.longview.cli.command;

import dev.longview.service.output.Output;
import dev.longview.service.retention.PurgeResult;
import java.io.PrintStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "purge",
    description = "Delete what retention has expired, now.",
    footer = {"", "Example: longview retention && longview purge --confirm"})
final class PurgeCommand extends AbstractCommand {

  @Option(
      names = "--confirm",
      description = "Apply a shorter retention, and confirm the clock's date.")
  private boolean confirm;

  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    return present(
        withProgress(progress ->
            getLongview().getRetentionService().purge(confirm, getTerminal().user(), progress)),
        output.isHumanReadable() ? this::printPurge : output::writeObject);
  }

  private void printPurge(PurgeResult purge) {
    PrintStream out = getTerminal().out();
    out.printf("Purged %,d rows, as version %d.%n", purge.deleted(), purge.version());
    purge.tables().forEach((table, rowCount) -> out.printf("  %-14s %,12d%n", table, rowCount));
  }
}
