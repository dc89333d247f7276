package dev.longview.cli.output;

import dev.longview.common.text.TerminalEscaper;
import dev.longview.common.text.TextWrapper;
import dev.longview.server.presenter.DeliveryPresenter;
import dev.longview.server.presenter.StatusPresenter;
import dev.longview.service.backup.BackupStatus;
import dev.longview.service.coverage.Evidence;
import dev.longview.service.output.Output;
import dev.longview.service.output.ValueFormatter;
import dev.longview.service.status.Status;
import dev.longview.service.status.TableStatus;
import java.io.PrintStream;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.Locale;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Prints a {@link Status} for a person: the tables, the last backup, the notices and their
 * remedies.
 */
public final class StatusPrinter {
  private StatusPrinter() {}

  /** Prints {@code status}. {@code output} must write a table to {@code out}. */
  public static void printStatus(Status status, Output output, PrintStream out) {
    if (status.firstCoveredDay() != null) {
      out.println("The history begins on " + status.firstCoveredDay() + ".\n");
    }
    output.write(
        StatusPresenter.createTableRows(status)
            .addColumn(
                "begins", table -> table.coveredDays() == null ? null : table.coveredDays().from())
            .addColumn("marker", TableStatus::watermark)
            .addColumn("age", table -> formatAge(table.watermark(), status.now().toInstant()))
            .addColumn("evidence", StatusPrinter::formatEvidence));
    if (status.businessUnits().size() > 1) {
      out.println(
          "\n"
              + TextWrapper.wrap(
                  "",
                  status.businessUnits().stream()
                      .map(String::valueOf)
                      .collect(Collectors.joining(", ", "Business units: ", "."))));
    }
    if (!status.destinations().isEmpty()) {
      out.println("\nDestinations");
      DeliveryPresenter.writeDestinations(status.destinations(), output);
    }
    if (!status.sinks().isEmpty()) {
      out.println("\nSinks");
      DeliveryPresenter.writeSinks(status.sinks(), output);
    }
    out.println("\n" + formatBackupLine(status.backup(), output.getValueFormatter()) + "\n");
    status
        .notices()
        .forEach(notice ->
            out.println(TextWrapper.wrap("", TerminalEscaper.escapeLines(notice.text()))));
    out.println(status.notices().isEmpty() ? "Next" : "\nNext");
    status.listNextSteps().forEach(step -> out.println(TextWrapper.wrap("- ", step)));
  }

  /** Returns the weakest evidence that any covered day of {@code table} rests on. */
  private static String formatEvidence(TableStatus table) {
    return table.evidence().stream()
        .map(Evidence.Period::evidence)
        .max(Comparator.naturalOrder())
        .map(evidence -> evidence.name().toLowerCase(Locale.ROOT))
        .orElse("");
  }

  private static String formatAge(@Nullable Instant watermark, Instant now) {
    if (watermark == null) {
      return "";
    }
    long hours = Math.max(0, Duration.between(watermark, now).toHours());
    return hours < 48 ? hours + " h" : hours / 24 + " days";
  }

  private static String formatBackupLine(BackupStatus backup, ValueFormatter formatter) {
    Instant createdAt = backup.createdAt();
    String lastBackup =
        createdAt == null
            ? ""
            : formatter.formatValue(createdAt.truncatedTo(ChronoUnit.SECONDS))
                + ", in "
                + backup.path();
    return TerminalEscaper.escapeLine(
        switch (backup.state()) {
          case OK -> "Last backup: " + lastBackup;
          case NONE -> "Last backup: none. See `longview backup --help`.";
          case OVERDUE -> "Last backup: " + lastBackup + " (overdue)";
          case GONE -> "Last backup: " + lastBackup + " (gone)";
          case UNVERIFIED ->
              "Last backup: " + lastBackup + " (made by another instance; not found here)";
        });
  }
}
