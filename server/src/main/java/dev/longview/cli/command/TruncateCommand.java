package dev.longview.cli.command;

import dev.longview.server.presenter.CorrectionPresenter;
import dev.longview.server.presenter.ExitStatus;
import dev.longview.service.correction.CorrectionService;
import dev.longview.service.output.Output;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "truncate",
    description = "Delete every row of a table, as a new version.",
    footer = {"", "Example: longview truncate claims --confirm"})
final class TruncateCommand extends AbstractCommand {
  @Parameters(paramLabel = "TABLE", description = "The table.")
  private String table;

  @Option(names = "--confirm", description = "Delete the rows.")
  private boolean confirmed;

  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    CorrectionService service = getLongview().getCorrectionService();
    if (!confirmed) {
      // The preview's notice has the row counts. A script that omits --confirm must not see a
      // success.
      present(service.previewTruncate(table), _ -> {});
      return ExitStatus.INVALID_INPUT;
    }
    return present(
        withProgress(progress -> service.truncate(table, progress)),
        load -> CorrectionPresenter.writeTruncate(load, output));
  }
}
