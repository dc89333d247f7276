package dev.longview.cli.command;

import dev.longview.service.output.Output;
import dev.longview.service.query.InactiveSegmentRequest;
import java.time.LocalDate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "inactive",
    description =
        "List who has neither opened nor clicked for some months, if the history covers them.",
    footer = {
      "",
      "Exits with 3, naming the missing days, when the history doesn't cover the window.",
      "",
      "Example: longview inactive --mailable --min-sends 6 --out win-back.csv"
    })
final class InactiveCommand extends AbstractCommand {
  @Option(
      names = "--months",
      paramLabel = "N",
      description = "The window, in calendar months. Default: 12")
  private int months = InactiveSegmentRequest.DEFAULT_MONTHS;

  @Option(
      names = "--at",
      paramLabel = "DAY",
      description = "End the window at the start of this day, not now.")
  private @Nullable LocalDate at;

  @Option(names = "--clicks-only", description = "Disregard opens, which mail privacy inflates.")
  private boolean clicksOnly;

  @Option(
      names = "--human-only",
      description = "Disregard likely machine opens and likely scanner clicks.")
  private boolean humanOnly;

  @Option(
      names = "--min-sends",
      paramLabel = "N",
      description = "Only those sent N or more emails in the window.")
  private int minSends;

  @Option(
      names = "--mailable",
      description = "Leave out those who unsubscribed, bounced or complained.")
  private boolean mailable;

  @Option(names = "--allow-gaps", description = "Answer even if days are missing.")
  private boolean allowGaps;

  @Mixin private BusinessUnitOption businessUnit;

  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    InactiveSegmentRequest request =
        new InactiveSegmentRequest(
            months,
            at,
            clicksOnly,
            humanOnly,
            minSends,
            mailable,
            allowGaps,
            businessUnit.getBusinessUnit());
    Output output = outputOptions.openOutput(this);
    return present(
        getLongview().getQueryService().listInactiveSubscribers(request, output), _ -> {});
  }
}
