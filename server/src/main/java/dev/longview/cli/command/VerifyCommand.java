package dev.longview.cli.command;

import dev.longview.server.presenter.MaintenancePresenter;
import dev.longview.service.output.Output;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "verify",
    description =
        "Compare the history topics, the state and the read model. Exit 1 if they differ.",
    footer = {"", "Example: longview verify"})
final class VerifyCommand extends AbstractCommand {
  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    return present(
        withProgress(getLongview().getVerificationService()::verifyHistory),
        report -> MaintenancePresenter.writeVerificationReport(report, output));
  }
}
