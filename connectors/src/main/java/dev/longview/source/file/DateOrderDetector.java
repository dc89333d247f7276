package dev.longview.source.file;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.OptionProblem.Option;
import dev.longview.schema.parse.DateOrder;
import dev.longview.schema.parse.DateOrderHint;
import dev.longview.schema.parse.DateOrderRule;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Determines a file's date order while the file is read. Precedence: the explicit option, then any
 * unambiguous value in the file, then month first for dates in Marketing Cloud's own format.
 */
final class DateOrderDetector implements DateOrderRule {
  /**
   * The file can't be read without an explicit date order. The caller prefixes the message with the
   * offending date.
   */
  static final class AmbiguousOrderException extends RuntimeException {
    AmbiguousOrderException(String message) {
      super(message, null, false, false);
    }
  }

  /** Terminates a look-ahead scan at the first unambiguous date. */
  static final class OrderFoundException extends RuntimeException {
    final DateOrder order;

    OrderFoundException(DateOrder order) {
      super(null, null, false, false);
      this.order = order;
    }
  }

  private final String fileName;
  private final boolean explicit;
  private final boolean trustsMarketingCloudFormat;
  private final @Nullable Supplier<@Nullable DateOrder> lookAhead;
  private @Nullable DateOrder knownOrder;
  private boolean lookedAhead;
  private boolean assumedMonthFirst;
  private boolean hasOtherFormat;

  /**
   * Creates a detector that has seen no dates.
   *
   * @param trustsMarketingCloudFormat whether to read dates in Marketing Cloud's format as month
   *     first without a look-ahead scan
   * @param lookAhead scans the entire file for an unambiguous date; null for the detector of that
   *     scan
   */
  DateOrderDetector(
      String fileName,
      @Nullable DateOrder explicitOrder,
      boolean trustsMarketingCloudFormat,
      @Nullable Supplier<@Nullable DateOrder> lookAhead) {
    this.fileName = fileName;
    this.explicit = explicitOrder != null;
    this.trustsMarketingCloudFormat = trustsMarketingCloudFormat;
    this.lookAhead = lookAhead;
    knownOrder = explicitOrder;
  }

  /** Creates a detector that throws {@link OrderFoundException} at the first unambiguous date. */
  static DateOrderDetector createForLookAhead(String fileName) {
    return new DateOrderDetector(fileName, null, true, null);
  }

  boolean isUndetermined() {
    return knownOrder == null;
  }

  @Override
  public @Nullable DateOrder resolveOrder(DateOrderHint hint) {
    if (explicit) {
      return knownOrder;
    }
    return switch (hint) {
      case DAY_FIRST -> recordDetectedOrder(DateOrder.DMY);
      case MONTH_FIRST -> recordDetectedOrder(DateOrder.MDY);
      case MARKETING_CLOUD, NONE -> knownOrder != null ? knownOrder : resolveAmbiguousOrder(hint);
    };
  }

  @Override
  public void recordOtherFormat() {
    hasOtherFormat = true;
  }

  /**
   * Throws if month first was assumed from Marketing Cloud's format, which other dates are not in.
   */
  void checkAssumedOrder() {
    if (!assumedMonthFirst || !hasOtherFormat || knownOrder != null || lookAhead == null) {
      return;
    }
    DateOrder detectedOrder = lookAhead.get();
    if (detectedOrder == null) {
      throw new InvalidInputException(
          Option.DATE_ORDER.createProblem(
              fileName
                  + " has dates that could be day first or month first, and not all are in Marketing"
                  + " Cloud's format."),
          "Pass --date-order dmy or --date-order mdy.");
    }
    recordDetectedOrder(detectedOrder);
  }

  private DateOrder recordDetectedOrder(DateOrder order) {
    if (lookAhead == null) {
      throw new OrderFoundException(order);
    }
    if (knownOrder == null) {
      if (assumedMonthFirst && order == DateOrder.DMY) {
        throw new DateOrderMismatchException(fileName);
      }
      knownOrder = order;
    } else if (knownOrder != order) {
      throw new AmbiguousOrderException(
          "is " + formatOrder(order) + ", while others in the file are " + formatOrder(knownOrder));
    }
    return order;
  }

  private DateOrder resolveAmbiguousOrder(DateOrderHint hint) {
    if (lookAhead == null) {
      return DateOrder.MDY;
    }
    if (!lookedAhead && !(hint == DateOrderHint.MARKETING_CLOUD && trustsMarketingCloudFormat)) {
      lookedAhead = true;
      DateOrder detectedOrder = lookAhead.get();
      if (detectedOrder != null) {
        return recordDetectedOrder(detectedOrder);
      }
    }
    if (hint == DateOrderHint.NONE) {
      throw new AmbiguousOrderException(
          "could be day first or month first, and no other date in the file tells which");
    }
    assumedMonthFirst = true;
    return DateOrder.MDY;
  }

  /** Describes the date order and how it was determined; null if no date required one. */
  @Nullable String describeOrder() {
    if (knownOrder != null) {
      return formatOrder(knownOrder) + (explicit ? ", as stated" : ", as its values show");
    }
    return assumedMonthFirst ? "month first, as Marketing Cloud formats it" : null;
  }

  private static String formatOrder(DateOrder order) {
    return order == DateOrder.DMY ? "day first" : "month first";
  }
}
