package dev.longview.source.file;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.OptionProblem.Option;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import java.util.ArrayList;
import java.util.List;

/**
 * Recognizes the Marketing Cloud views and extract files that share columns with a built-in table.
 */
final class OtherViews {
  /** A view, and columns that distinguish it from the table that it resembles. */
  private record Signature(String view, List<String> columns) {}

  private static final Signature NOT_SENT = new Signature("the NotSent extract", List.of("Reason"));
  private static final Signature IMPRESSIONS =
      new Signature("an impression extract", List.of("ImpressionRegionName"));

  private static final List<Signature> LIKE_EVENTS =
      List.of(
          IMPRESSIONS,
          new Signature("_SurveyResponse", List.of("SurveyID", "QuestionID", "AnswerID")),
          new Signature("the Conversions extract", List.of("ConversionData", "ReferringURL")),
          new Signature("_FTAF", List.of("TransactionTime")));

  private static final List<Signature> LIKE_SUBSCRIBERS =
      List.of(
          new Signature("_FTAF", List.of("TransactionTime")),
          new Signature("_BusinessUnitUnsubscribes", List.of("BusinessUnitID", "UnsubDateUTC")),
          new Signature(
              "an SMS view",
              List.of(
                  "MobileMessageTrackingID", "MobileSubscriptionID", "ShortCode", "MessageText")),
          new Signature("a log of status changes", List.of("OldStatus", "PreviousStatus")),
          new Signature(
              "_ListSubscribers", List.of("ListID", "ListName", "ListType", "AddMethod")));

  private OtherViews() {}

  /** Refuses the file, and does not skip it, because it may well hold subscribers. */
  static void checkIdentifiesSubscribers(String fileName, Header header) {
    if (!identifiesSubscribers(header)) {
      throw new InvalidInputException(
          Option.TABLE.createProblem(
              fileName
                  + " could be a copy of _Subscribers or of another view, such as _ListSubscribers.",
              header.getNames()),
          "Its columns are %s. If it holds subscribers, pass --table subscribers."
              .formatted(header.formatNames()));
    }
  }

  /** Returns whether the header has a column that only {@code _Subscribers} has. */
  static boolean identifiesSubscribers(Header header) {
    return ColumnAliases.apply(header, BuiltInTables.SUBSCRIBERS)
        .hasAnyColumn("DateJoined", "DateUndeliverable", "BounceCount", "Locale");
  }

  /**
   * Throws {@link NoRowsException} if a column shows that the rows are not those of {@code table}.
   */
  static void checkNoConflict(Header header, TableDefinition table) {
    List<Signature> signatures = new ArrayList<>();
    if (table.isEventTable()) {
      signatures.addAll(LIKE_EVENTS);
      if (table.equals(BuiltInTables.SENT)) {
        signatures.add(NOT_SENT);
      }
    } else if (table.equals(BuiltInTables.SUBSCRIBERS) && !identifiesSubscribers(header)) {
      signatures.addAll(LIKE_SUBSCRIBERS);
    }
    checkNoSignature(header, signatures);
  }

  /**
   * Throws {@link NoRowsException} if a file with the columns of events holds something else.
   *
   * @param namesEventTable whether {@code baseName} mentions an event table
   */
  static void checkHoldsEvents(String baseName, Header header, boolean namesEventTable) {
    if (FileNames.negatesEvents(baseName)) {
      throw NoRowsException.createUnrelated("is named for events that did not happen");
    }
    if (FileNames.isNonEventFile(baseName)) {
      throw NoRowsException.createUnrelated("looks like events but holds none of its own");
    }
    if (!namesEventTable
        && !header.hasColumn(Header.EVENT_TYPE)
        && FileNames.mentionsOtherEvents(baseName)) {
      throw NoRowsException.createUnrelated("is named for events that no table stores");
    }
    if (header.isTrackingExtract()) {
      // The EventType of these files is that of real events.
      checkNoSignature(header, List.of(IMPRESSIONS, NOT_SENT));
    }
  }

  private static void checkNoSignature(Header header, List<Signature> signatures) {
    for (Signature signature : signatures) {
      for (String column : signature.columns()) {
        if (header.hasColumn(column)) {
          throw NoRowsException.createUnrelated(
              "has the column %s of %s".formatted(column, signature.view()));
        }
      }
    }
  }
}
