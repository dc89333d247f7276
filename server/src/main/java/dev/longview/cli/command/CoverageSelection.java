package dev.longview.cli.command;

import dev.longview.service.coverage.CoverageRequest;
import java.time.LocalDate;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The tables and days that a coverage command applies to. */
final class CoverageSelection {

  @Parameters(
      paramLabel = "TABLE",
      description = "Tables with an event time. Default: all that it applies to.")
  private List<String> tableNames = List.of();

  @Option(names = "--from", paramLabel = "DAY", description = "The first day, as 2026-08-03.")
  private @Nullable LocalDate from;

  @Option(names = "--to", paramLabel = "DAY", description = "The last day.")
  private @Nullable LocalDate to;

  @Mixin private BusinessUnitOption businessUnit;

  CoverageRequest toRequest() {
    return new CoverageRequest(tableNames, from, to, businessUnit.getBusinessUnit());
  }
}
