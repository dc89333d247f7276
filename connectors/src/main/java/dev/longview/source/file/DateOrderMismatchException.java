package dev.longview.source.file;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.OptionProblem.Option;

/**
 * Dates were parsed month first because they are in Marketing Cloud's format, and a later date
 * showed that the file is day first. The caller must discard the rows read so far and read again
 * with the same {@link RowFileReader}, which then scans ahead before it assumes an order. This
 * avoids a second pass over ordinary files.
 */
public final class DateOrderMismatchException extends InvalidInputException {
  DateOrderMismatchException(String fileName) {
    super(
        Option.DATE_ORDER.createProblem(fileName + " turns out to put the day first."),
        "Pass --date-order dmy.");
  }
}
