package dev.longview.cli.command;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option that restricts a command to one business unit. */
final class BusinessUnitOption {
  @Option(
      names = "--business-unit",
      paramLabel = "MID",
      description = "Only this business unit: OYBAccountID, else AccountID.")
  private @Nullable Long businessUnit;

  @Nullable Long getBusinessUnit() {
    return businessUnit;
  }
}
