package dev.longview.service.query;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.config.SegmentDefinition;
import dev.longview.storage.metadata.Days;
import java.time.LocalDate;
import java.time.Period;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Parameters of the query for subscribers who have neither opened nor clicked for {@code months}
 * months.
 *
 * @param at the window ends at the start of this day; null for a window that ends now
 * @param clicksOnly whether opens are ignored
 * @param humanOnly whether likely machine opens and likely scanner clicks are ignored
 * @param minSends the minimum number of emails sent to a subscriber in the window for inclusion in
 *     the base population
 * @param mailableOnly whether subscribers who unsubscribed, bounced or complained are excluded
 * @param allowGaps whether to return a result even if the history doesn't cover the window
 * @param businessUnit the MID of the only business unit whose events are read; null for all events
 */
public record InactiveSegmentRequest(
    int months,
    @Nullable LocalDate at,
    boolean clicksOnly,
    boolean humanOnly,
    int minSends,
    boolean mailableOnly,
    boolean allowGaps,
    @Nullable Long businessUnit) {
  public static final int DEFAULT_MONTHS = 12;
  private static final int MAX_MONTHS = 1200;

  public InactiveSegmentRequest {
    if (months < 1 || months > MAX_MONTHS) {
      throw new InvalidInputException(
          "--months must be from 1 to " + MAX_MONTHS + ", not " + months + ".");
    }
    if (at != null && (at.getYear() < 1970 || at.getYear() > 9999)) {
      throw new InvalidInputException("--at must be a day such as 2026-08-03, not " + at + ".");
    }
    if (businessUnit != null && businessUnit < 0) {
      throw new InvalidInputException(
          "--business-unit must be a MID such as 7001, not " + businessUnit + ".");
    }
    if (minSends < 0) {
      throw new InvalidInputException("--min-sends must be 0 or more, not " + minSends + ".");
    }
  }

  /** Returns the default request: all subscribers, over the twelve months up to now. */
  public static InactiveSegmentRequest createDefault(boolean allowGaps) {
    return new InactiveSegmentRequest(
        DEFAULT_MONTHS, null, false, false, 0, false, allowGaps, null);
  }

  public InactiveSegmentRequest withMonths(int monthCount) {
    return new InactiveSegmentRequest(
        monthCount, at, clicksOnly, humanOnly, minSends, mailableOnly, allowGaps, businessUnit);
  }

  public InactiveSegmentRequest withAt(LocalDate endDay) {
    return new InactiveSegmentRequest(
        months, endDay, clicksOnly, humanOnly, minSends, mailableOnly, allowGaps, businessUnit);
  }

  public InactiveSegmentRequest withClicksOnly() {
    return new InactiveSegmentRequest(
        months, at, true, humanOnly, minSends, mailableOnly, allowGaps, businessUnit);
  }

  public InactiveSegmentRequest withHumanOnly() {
    return new InactiveSegmentRequest(
        months, at, clicksOnly, true, minSends, mailableOnly, allowGaps, businessUnit);
  }

  public InactiveSegmentRequest withMinSends(int sendCount) {
    return new InactiveSegmentRequest(
        months, at, clicksOnly, humanOnly, sendCount, mailableOnly, allowGaps, businessUnit);
  }

  public InactiveSegmentRequest withMailableOnly() {
    return new InactiveSegmentRequest(
        months, at, clicksOnly, humanOnly, minSends, true, allowGaps, businessUnit);
  }

  public InactiveSegmentRequest withBusinessUnit(long mid) {
    return new InactiveSegmentRequest(
        months, at, clicksOnly, humanOnly, minSends, mailableOnly, allowGaps, mid);
  }

  SegmentDefinition toDefinition() {
    return new SegmentDefinition(
        SegmentDefinition.Kind.INACTIVE,
        List.of(Period.ofMonths(months)),
        List.of(),
        at,
        clicksOnly,
        humanOnly,
        minSends,
        mailableOnly,
        allowGaps,
        businessUnit);
  }

  /** Returns the days of the inactivity window. */
  public Days computeWindow(LocalDate today) {
    return at == null
        ? new Days(today.minusMonths(months), today)
        : new Days(at.minusMonths(months), at.minusDays(1));
  }
}
