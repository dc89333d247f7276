package dev.longview.service.ingest.file;

import dev.longview.common.Notice;
import dev.longview.common.text.TerminalEscaper;
import dev.longview.service.ResultBuilder;
import dev.longview.source.file.FileReport;
import dev.longview.source.file.FileReport.Part;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** Reports the columns, rows and files that a load skipped or rejected. */
final class InspectionNotices {
  /**
   * Above this number, a notice has a count instead of file names, since a directory of nightly
   * exports holds years of files.
   */
  private static final int MAX_LISTED_FILES = 10;

  private InspectionNotices() {}

  static void addPartNotices(FileInspectionReport report, ResultBuilder result) {
    report.parts().stream()
        .filter(part -> !part.ignoredColumns().isEmpty())
        .collect(
            Collectors.groupingBy(Part::ignoredColumns, LinkedHashMap::new, Collectors.toList()))
        .forEach((columns, parts) ->
            result.addNotice(
                createNote(
                    "Ignored columns of %s: %s"
                        .formatted(
                            formatFileNames(parts.stream().map(Part::file).distinct().toList()),
                            String.join(", ", columns)))));
    report.parts().stream()
        .filter(part -> part.rejectedCount() > 0)
        .limit(MAX_LISTED_FILES)
        .map(part ->
            "Rejected in " + part.file() + ": " + FileInspectionReport.formatRejections(part))
        .forEach(text -> result.addNotice(createNote(text)));
  }

  /** Adds the warnings about the files' values, and about the rows that retention would discard. */
  static void addWarnings(FileInspectionReport report, ResultBuilder result) {
    report.parts().stream()
        .filter(part -> part.warning() != null)
        .map(part -> TerminalEscaper.escapeLine(part.file() + " " + part.warning()))
        .distinct()
        .limit(MAX_LISTED_FILES)
        .forEach(text -> result.addNotice(new Notice(Notice.Level.WARNING, text, null)));
    report.nameConflicts().stream()
        .limit(MAX_LISTED_FILES)
        .map(conflict ->
            "%s is named for %s, but is read as %s."
                .formatted(
                    conflict.file(),
                    String.join(" and ", conflict.namedTables()),
                    conflict.table()))
        .forEach(text ->
            result.addNotice(Notice.warning(TerminalEscaper.escapeLine(text), "Check its table.")));
    for (FileInspectionReport.ExpiredRows rows : report.expired()) {
      result.addNotice(
          Notice.warning(
              String.format(
                  Locale.ROOT,
                  "The retention policy (%s) would discard %,d of the %,d rows for %s, which are"
                      + " dated before %s.",
                  rows.policy(),
                  rows.expiredCount(),
                  rows.validCount(),
                  rows.table(),
                  rows.cutoff()),
              "To keep them, lengthen `retention` in longview.yaml before you load."));
    }
  }

  static void addSkippedFileNotices(FileInspectionReport report, ResultBuilder result) {
    report.ignored().forEach(file -> result.addNotice(createNote(formatSkippedFile(file))));
    if (!report.alreadyLoaded().isEmpty()) {
      result.addNotice(
          createNote(
              "Skipped as already loaded (--range all loads again): "
                  + formatFileNames(report.alreadyLoaded())));
    } else if (report.parts().isEmpty() && report.ignored().isEmpty()) {
      result.addNotice(Notice.note("Found no file to load."));
    }
  }

  /**
   * Escapes {@code text}, so that a line break in a file or column name can't forge a second
   * notice.
   */
  static Notice createNote(String text) {
    return Notice.note(TerminalEscaper.escapeLine(text));
  }

  private static String formatSkippedFile(FileReport.SkippedFile file) {
    Long rowCount = file.rowCount();
    if (rowCount == null) {
      return "Ignored " + file.file() + ": it " + file.reason();
    }
    return rowCount == 1
        ? "Ignored 1 row of " + file.file() + ": it " + file.reason()
        : String.format(
            Locale.ROOT, "Ignored %,d rows of %s: each %s", rowCount, file.file(), file.reason());
  }

  private static String formatFileNames(List<String> files) {
    return files.size() > MAX_LISTED_FILES ? files.size() + " files" : String.join(", ", files);
  }
}
