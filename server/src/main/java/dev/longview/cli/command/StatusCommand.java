package dev.longview.cli.command;

import dev.longview.cli.output.StatusPrinter;
import dev.longview.common.Notice;
import dev.longview.server.presenter.StatusPresenter;
import dev.longview.service.OperationResult;
import dev.longview.service.output.Format;
import dev.longview.service.output.Output;
import dev.longview.service.status.Status;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "status",
    description = "Show each table's rows, watermark, freshness and gaps, and what to do next.",
    footer = {
      "",
      "Exits with 3 if there is a gap, a stale table or no events, so it suits a cron check.",
      "",
      "Example: longview --data /var/lib/longview/data --config /etc/longview/longview.yaml status"
    })
final class StatusCommand extends AbstractCommand {
  @Mixin private BusinessUnitOption businessUnit;
  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    OperationResult<Status> result =
        getLongview().getStatusService().getStatus(businessUnit.getBusinessUnit());
    if (output.isHumanReadable()) {
      return present(
          withoutStatusNotices(result),
          status -> StatusPrinter.printStatus(status, output, getTerminal().out()));
    }
    return present(
        output.getFormat() == Format.JSON ? withoutStatusNotices(result) : result,
        status -> StatusPresenter.writeStatus(status, output));
  }

  /**
   * Removes the notices that the text and JSON formats contain, so that standard error doesn't
   * repeat them.
   */
  private static OperationResult<Status> withoutStatusNotices(OperationResult<Status> result) {
    List<Notice> notices = new ArrayList<>(result.notices());
    notices.removeAll(result.value().notices());
    return new OperationResult<>(result.value(), notices, result.status());
  }
}
