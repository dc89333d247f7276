package dev.longview.cli.command;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.config.RetentionPolicy;
import dev.longview.server.presenter.RetentionPresenter;
import dev.longview.service.output.Output;
import dev.longview.service.retention.ProposedPolicy;
import dev.longview.service.retention.RetentionPreviewRequest;
import dev.longview.service.retention.RetentionService;
import java.time.LocalDate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "retention",
    description =
        "Preview what the configured retention, or a proposed one, deletes. It deletes nothing.",
    footer = {
      "",
      "--period, --precision, --basis and --anchor replace those keys for this preview only.",
      "",
      "Example: longview retention --table opens --period '18 months' --at 2027-06-01"
    })
final class RetentionCommand extends AbstractCommand {
  @Option(names = "--at", paramLabel = "DAY", description = "Count as of this day. Default: today.")
  private @Nullable LocalDate day;

  @Option(
      names = "--table",
      paramLabel = "TABLE",
      description = "Preview only this table. Default: all.")
  private @Nullable String table;

  @Option(
      names = "--period",
      paramLabel = "PERIOD",
      description = "A proposed period, such as '18 months', or forever.")
  private @Nullable String period;

  @Option(
      names = "--precision",
      paramLabel = "UNIT",
      description = "A proposed precision: day, week, month, quarter or year.")
  private RetentionPolicy.@Nullable Precision precision;

  @Option(names = "--basis", paramLabel = "BASIS", description = "A proposed basis: event or load.")
  private RetentionPolicy.@Nullable Basis basis;

  @Option(
      names = "--anchor",
      paramLabel = "ANCHOR",
      converter = AnchorConverter.class,
      description = "A proposed anchor: clock or last-load.")
  private RetentionPolicy.@Nullable Anchor anchor;

  @Option(names = "--record", description = "Print the record of processing, as Markdown.")
  private boolean printProcessingRecord;

  @Mixin private OutputOptions outputOptions;

  @Override
  public Integer call() {
    Output output = outputOptions.openOutput(this);
    RetentionService service = getLongview().getRetentionService();
    ProposedPolicy proposedPolicy = new ProposedPolicy(period, precision, basis, anchor);
    if (!printProcessingRecord) {
      return present(
          service.preview(new RetentionPreviewRequest(day, table, proposedPolicy)),
          previews -> RetentionPresenter.writePreviews(previews, output));
    }
    if (table != null || !proposedPolicy.equals(ProposedPolicy.NONE)) {
      throw new InvalidInputException(
          "--record describes the policies in force for all tables. Omit --table, --period, --precision, --basis and --anchor.");
    }
    return present(service.generateProcessingRecord(), output::writeText);
  }

  static final class AnchorConverter implements CommandLine.ITypeConverter<RetentionPolicy.Anchor> {
    @Override
    public RetentionPolicy.Anchor convert(String text) {
      try {
        return ProposedPolicy.parseAnchor(text);
      } catch (IllegalArgumentException _) {
        throw new CommandLine.TypeConversionException("use clock or last-load");
      }
    }
  }
}
