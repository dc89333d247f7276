package dev.longview.cli.output;

import dev.longview.common.text.TerminalEscaper;
import dev.longview.service.erasure.ErasurePreview;
import dev.longview.service.erasure.ErasureReceipt;
import dev.longview.service.output.ValueFormatter;
import dev.longview.service.subject.RequestedKey;
import dev.longview.service.subject.RowSelector;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Prints erasure receipts and previews for a terminal. */
public final class ErasurePrinter {
  private static final int MAX_LISTED_SUBJECTS = 50;

  private ErasurePrinter() {}

  public static void printReceipt(
      ErasureReceipt receipt, ValueFormatter formatter, PrintStream out) {
    out.printf(
        "Erasure receipt %d, by %s at %s%n",
        receipt.receipt(), receipt.by(), formatter.formatValue(receipt.erasedAt()));
    if (receipt.reference() != null) {
      out.println("Reference: " + receipt.reference());
    }
    out.printf("Keys: %,d matched, %,d unmatched%n", receipt.matched(), receipt.unmatched());
    out.println("Rows deleted from each table searched:");
    printRowCounts(receipt.searchedTables(), receipt.tables(), receipt.deadLetters(), out);
    printExclusions(receipt.skippedTables(), receipt.unattributedRows(), out);
    if (receipt.matched() == 0) {
      out.println("No key matched a row.");
    } else {
      out.printf(
          "Gone from every version now, from the sinks as they catch up, and from Kafka's files by %s.%n",
          receipt.physicalDeletionDeadline());
    }
  }

  public static void printPreview(ErasurePreview preview, PrintStream out) {
    out.printf("Keys: %,d matched, %,d unmatched%n", preview.matched(), preview.unmatched());
    preview.subjects().stream()
        .limit(MAX_LISTED_SUBJECTS)
        .forEach(
            subject -> out.println("  " + TerminalEscaper.escapeLine(describeSubject(subject))));
    if (preview.subjects().size() > MAX_LISTED_SUBJECTS) {
      out.printf(
          "  and %,d more, which --format json lists%n",
          preview.subjects().size() - MAX_LISTED_SUBJECTS);
    }
    out.println("Rows that would be deleted from each table searched:");
    printRowCounts(preview.searchedTables(), preview.tables(), preview.deadLetters(), out);
    printExclusions(preview.skippedTables(), preview.unattributedRows(), out);
    out.println("This was a dry run. Nothing was erased.");
  }

  /** Prints one line for each key, so that a script can collect them. */
  public static void printKeys(
      @Nullable List<String> unmatchedKeys, @Nullable List<String> relatedKeys, PrintStream err) {
    printKeys("Unmatched: ", unmatchedKeys, err);
    printKeys("Related key, not included: ", relatedKeys, err);
  }

  private static void printKeys(String label, @Nullable List<String> keys, PrintStream err) {
    if (keys != null) {
      keys.forEach(key -> err.println(label + TerminalEscaper.escapeLine(key)));
    }
  }

  private static String describeSubject(RequestedKey subject) {
    String holders =
        subject.subscriberKeys().isEmpty()
            ? "rows without a key"
            : String.join(", ", subject.subscriberKeys());
    return switch (subject.kind()) {
      case KEY, SUBSCRIBER_ID -> subject.text();
      case EMAIL_ADDRESS -> subject.text() + ", the email address of " + holders;
      case MOBILE_NUMBER -> subject.text() + ", the mobile number of " + holders;
    };
  }

  private static void printRowCounts(
      List<String> tables, Map<String, Long> rowCounts, long deadLetterCount, PrintStream out) {
    tables.forEach(
        table -> out.printf("  %-20s %,12d%n", table, rowCounts.getOrDefault(table, 0L)));
    out.printf("  %-20s %,12d%n", "dead letters", deadLetterCount);
  }

  private static void printExclusions(
      List<String> skippedTables, Map<String, Long> unattributedRows, PrintStream out) {
    if (!skippedTables.isEmpty()) {
      out.println("Not searched, for lack of a person column: " + String.join(", ", skippedTables));
    }
    if (!unattributedRows.isEmpty()) {
      out.println(
          "Rows kept because they may be another person's: "
              + RowSelector.formatRowCounts(unattributedRows));
    }
  }
}
