package dev.longview.service.subject;

import dev.longview.common.Notice;
import dev.longview.readmodel.Snapshot;
import dev.longview.schema.table.TableDefinition;
import dev.longview.streams.policy.SubjectDeclarations;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** The warnings that the operations on subjects share. */
public final class SubjectNotices {
  public static final String REVIEW_REMEDY = "Review them with `longview sql`.";

  private SubjectNotices() {}

  public static void warnOfUnmatchedKeys(
      int unmatchedCount, int keyCount, String consequence, Consumer<Notice> notices) {
    if (unmatchedCount > 0) {
      notices.accept(
          Notice.warning(
              "No table has a row for %,d of the %,d keys. %s"
                  .formatted(unmatchedCount, keyCount, consequence)
                  .strip(),
              "Check their spelling. `longview audit --subject KEY` lists earlier erasures."));
    }
  }

  public static void warnOfRelatedKeys(List<String> relatedKeys, Consumer<Notice> notices) {
    if (!relatedKeys.isEmpty()) {
      notices.accept(
          Notice.warning(
              "Other keys have the same SubscriberID, email address or mobile number, and their rows are not included.",
              "If one of them is the same person, give that key too."));
    }
  }

  public static void warnOfUnattributedRows(
      Map<String, Long> rowCounts, String remedy, Consumer<Notice> notices) {
    if (!rowCounts.isEmpty()) {
      notices.accept(
          Notice.warning(
              "Some rows have no key, and a SubscriberID or an address that another key has too. They may be another person's, so they are not included: %s."
                  .formatted(RowSelector.formatRowCounts(rowCounts)),
              remedy));
    }
  }

  public static void warnOfUnsearchableTables(Snapshot snapshot, Consumer<Notice> notices) {
    for (TableDefinition table : snapshot.listTables()) {
      SubjectDeclarations.findProblem(table)
          .ifPresent(problem ->
              notices.accept(
                  Notice.warning(
                      "Table %s was not searched: %s.".formatted(table.name(), problem),
                      SubjectDeclarations.REMEDY)));
    }
  }
}
