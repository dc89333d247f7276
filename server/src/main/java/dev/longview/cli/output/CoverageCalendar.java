package dev.longview.cli.output;

import dev.longview.common.text.TextWrapper;
import dev.longview.service.coverage.DailyCoverage;
import java.io.PrintStream;
import java.time.LocalDate;
import java.time.YearMonth;
import java.util.Locale;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Renders a table's coverage as text: one line per month, one character per day. */
public final class CoverageCalendar {
  private static final String LEGEND =
      "# events   . quiet   = declared, no events   a accepted   X gap   x partial gap   ? not loaded yet";
  private static final String HEADER_LINE =
      "         1   5    10   15   20   25   30      events  evidence";

  private CoverageCalendar() {}

  /** Prints a calendar for each table, then the legend. It prints nothing for empty coverage. */
  public static void printCalendars(DailyCoverage coverage, PrintStream out) {
    if (!coverage.tables().isEmpty()) {
      coverage.tables().forEach(table -> out.println(renderCalendar(table)));
      out.println(LEGEND);
    }
  }

  private static String renderCalendar(DailyCoverage.TableDays table) {
    StringBuilder text =
        new StringBuilder(table.table()).append('\n').append(HEADER_LINE).append('\n');
    table.days().stream()
        .collect(
            Collectors.groupingBy(
                day -> YearMonth.from(day.day()), TreeMap::new, Collectors.toList()))
        .forEach((month, days) -> {
          StringBuilder symbols =
              new StringBuilder(" ".repeat(days.getFirst().day().getDayOfMonth() - 1));
          days.forEach(day -> symbols.append(getDaySymbol(day, table.lastCoveredDay())));
          String evidence =
              days.stream()
                  .flatMap(day -> Stream.ofNullable(day.evidence()))
                  .distinct()
                  .map(kind -> kind.name().toLowerCase(Locale.ROOT))
                  .collect(Collectors.joining(", "));
          long eventCount = days.stream().mapToLong(DailyCoverage.TableDay::eventCount).sum();
          text.append(
                  TextWrapper.format("%s  %-31s %,11d  %s", month, symbols, eventCount, evidence)
                      .stripTrailing())
              .append('\n');
        });
    return text.toString();
  }

  private static char getDaySymbol(DailyCoverage.TableDay day, LocalDate lastCoveredDay) {
    return switch (day.state()) {
      case EVENTS -> '#';
      case QUIET -> '.';
      case DECLARED -> '=';
      case ACCEPTED -> 'a';
      case GAP -> day.eventCount() == 0 ? 'X' : 'x';
      case OUTSIDE -> day.day().isAfter(lastCoveredDay) ? '?' : ' ';
    };
  }
}
