package dev.longview.service.status;

import static java.util.Objects.requireNonNull;

import dev.longview.common.Notice;
import dev.longview.common.text.TextWrapper;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.service.coverage.Coverage;
import dev.longview.service.coverage.Gap;
import dev.longview.service.coverage.OpenLoss;
import dev.longview.service.coverage.TableCoverage;
import dev.longview.storage.metadata.DataLoss;
import dev.longview.storage.metadata.Days;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Creates the notices for gaps and stale tables. Tables that lack the same days share one notice.
 */
final class CoverageNotices {
  private CoverageNotices() {}

  static List<Notice> listNotices(Coverage coverage) {
    LocalDate today = coverage.getToday();
    List<Notice> notices = new ArrayList<>();
    Map<List<?>, List<Gap>> gapsByScope = new LinkedHashMap<>();
    for (Gap gap :
        coverage.listGaps().stream()
            .sorted(Comparator.comparing(gap -> gap.days().from()))
            .toList()) {
      List<OpenLoss> losses = coverage.findLosses(gap);
      if (losses.isEmpty()) {
        gapsByScope
            .computeIfAbsent(
                Arrays.asList(
                    gap.days(), gap.businessUnit(), BuiltInTables.isEventTableName(gap.table())),
                _ -> new ArrayList<>())
            .add(gap);
      } else {
        notices.add(describeLoss(gap, losses.getLast(), today));
      }
    }
    gapsByScope.values().forEach(gaps -> notices.add(describeGaps(gaps, today)));
    coverage.listTables().stream()
        .filter(TableCoverage::isStale)
        .collect(
            Collectors.groupingBy(
                table ->
                    List.of(
                        table.getCoveredDays().to(),
                        BuiltInTables.isEventTableName(table.getTableName())),
                LinkedHashMap::new,
                Collectors.toList()))
        .values()
        .forEach(tables -> notices.add(describeStaleTables(tables, today)));
    return notices;
  }

  /** Describes gaps that have the same days and business unit. */
  private static Notice describeGaps(List<Gap> gaps, LocalDate today) {
    Map<Boolean, List<Gap>> gapsByDoubt =
        gaps.stream()
            .collect(Collectors.partitioningBy(gap -> gap.cause() == Gap.Cause.OTHER_TABLE));
    List<Gap> doubtful = requireNonNull(gapsByDoubt.get(true));
    List<Gap> detected = requireNonNull(gapsByDoubt.get(false));
    List<Gap> named = detected.isEmpty() ? doubtful : detected;
    Gap gap = named.getFirst();
    StringJoiner text = new StringJoiner(" ");
    text.add(
        "%s in %s%s: %s."
            .formatted(
                gap.kind() == Gap.Kind.PARTIAL ? "Partial gap" : "Gap",
                joinTableNames(named),
                gap.businessUnit() == null ? "" : " for business unit " + gap.businessUnit(),
                gap.days()));
    describeCause(gap.cause()).ifPresent(text::add);
    long estimatedLoss =
        gaps.stream()
            .flatMap(each -> Stream.ofNullable(each.estimatedLoss()))
            .mapToLong(Long::longValue)
            .sum();
    if (estimatedLoss > 0) {
      text.add(
          TextWrapper.format(
              "%s %,d events are missing.",
              gap.cause() == Gap.Cause.JOB_TOTALS ? "At least" : "About", estimatedLoss));
    }
    if (!detected.isEmpty() && !doubtful.isEmpty()) {
      text.add("Also in doubt: " + joinTableNames(doubtful) + ".");
    }
    Gap.findDeadlines(gap.table(), gap.days(), today).ifPresent(text::add);
    return Notice.problem(text.toString(), describeRemedy(gap, today));
  }

  private static Optional<String> describeCause(Gap.Cause cause) {
    return switch (cause) {
      case BETWEEN_WINDOWS -> Optional.of("No pull or declared load held that period.");
      case JOB_TOTALS -> Optional.of("A job has too few events.");
      case UNIT_BEGINS -> Optional.of("The unit's events begin later than those of other units.");
      case UNIT_ENDS ->
          Optional.of("The unit's events have stopped, and those of other units continue.");
      case OTHER_TABLE -> Optional.of("Another table has a gap on those days.");
      case LOW_VOLUME, DATA_LOSS -> Optional.empty();
    };
  }

  private static String describeRemedy(Gap gap, LocalDate today) {
    String loadAdvice =
        !BuiltInTables.isEventTableName(gap.table()) || gap.findRecoverableDays(today).isPresent()
            ? "Extract those days and run `longview load PATH %s`."
                .formatted(formatRangeOptions(gap))
            : "Load a copy of %s if you have one.".formatted(gap.days());
    return loadAdvice
        + switch (gap.cause()) {
          case UNIT_BEGINS ->
              " If the unit opened after that: %s.".formatted(gap.formatAcceptCommand());
          case UNIT_ENDS ->
              " If the unit paused: %s. If it closed, leave out --to."
                  .formatted(gap.formatAcceptCommand());
          default -> " If no events are missing: %s.".formatted(gap.formatAcceptCommand());
        };
  }

  private static Notice describeLoss(Gap gap, OpenLoss openLoss, LocalDate today) {
    long loadId = openLoss.loss().lastLoadId();
    String cause =
        switch (openLoss.loss().cause()) {
          case UNDO -> "An undo removed rows that another load or a live event may have carried.";
          case REPAIR -> "A repair found that rows were lost.";
          case UNFINISHED_LOAD ->
              "Load %d has not finished, so only some of its rows may be stored.".formatted(loadId);
        };
    String text = "Gap in %s: %s. %s".formatted(gap.table(), gap.days(), cause);
    String advice;
    if (openLoss.loss().cause() == DataLoss.Cause.UNFINISHED_LOAD) {
      advice =
          "Unless it is still running, run load %d again with the same input and options, or run `longview undo %1$d`."
              .formatted(loadId);
    } else if (openLoss.table().eventTime() == null) {
      advice = "Load the files of %s again with `longview load PATH`.".formatted(gap.table());
    } else {
      advice =
          "Load those days of %s again with `longview load PATH %s`."
              .formatted(gap.table(), formatRangeOptions(gap));
    }
    return Notice.problem(
        openLoss.table().isEventTable() ? text + " " + gap.describeDeadlines(today) : text,
        "%s To go on without the rows: `longview coverage accept %s %s --reason TEXT`."
            .formatted(advice, gap.table(), formatRangeOptions(gap)));
  }

  /** Describes tables whose coverage ends on the same day. */
  private static Notice describeStaleTables(List<TableCoverage> tables, LocalDate today) {
    Days missingDays = new Days(tables.getFirst().getCoveredDays().to().plusDays(1), today);
    List<String> names = tables.stream().map(TableCoverage::getTableName).toList();
    String text =
        "Stale: %s, with nothing from %s on."
            .formatted(String.join(", ", names), missingDays.from());
    String remedy =
        "Load or pull the latest events, and check whatever should deliver them each night.";
    return BuiltInTables.isEventTableName(names.getFirst())
        ? Notice.problem(text + " " + Gap.describeDeadlines(missingDays, today), remedy)
        : Notice.problem(
            text,
            "%s If there will be no more: `longview coverage accept %s --from %s --reason TEXT`."
                .formatted(remedy, String.join(" ", names), missingDays.from()));
  }

  private static String formatRangeOptions(Gap gap) {
    return "--from " + gap.days().from() + " --to " + gap.days().to();
  }

  private static String joinTableNames(List<Gap> gaps) {
    return gaps.stream().map(Gap::table).collect(Collectors.joining(", "));
  }
}
