package dev.longview.cli.command;

import dev.longview.server.presenter.CorrectionPresenter;
import dev.longview.service.correction.CorrectionService;
import dev.longview.service.output.Output;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "undo",
    description = "Revert a load, as a new version. Without --confirm, only show what it would do.",
    footer = {"", "Example: longview undo 14 --confirm"})
final class UndoCommand extends AbstractCommand {
  @Parameters(paramLabel = "LOAD", description = "The load's number, from `longview loads`.")
  private long loadId;

  @Option(names = "--confirm", description = "Apply the undo.")
  private boolean confirmed;

  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    CorrectionService service = getLongview().getCorrectionService();
    return present(
        confirmed
            ? withProgress(progress -> service.undo(loadId, progress))
            : service.previewUndo(loadId),
        effects -> CorrectionPresenter.writeUndoEffects(effects, output));
  }
}
