package dev.longview.service.ingest.file;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.longview.source.file.FileReport;
import java.time.LocalDate;
import java.util.List;
import java.util.Locale;

/**
 * The result of inspecting a request's files.
 *
 * @param alreadyLoaded the names of the files that were skipped because they were loaded before
 * @param nameConflicts the files whose name contradicts the table that their options state
 * @param expired the tables of which retention would discard rows; filled only by a dry run
 */
public record FileInspectionReport(
    @JsonProperty("files") List<FileReport.Part> parts,
    List<FileReport.SkippedFile> ignored,
    List<String> alreadyLoaded,
    List<NameConflict> nameConflicts,
    List<ExpiredRows> expired) {
  /**
   * A file that is read into {@code table}, although its name mentions only {@code namedTables}.
   */
  public record NameConflict(String file, String table, List<String> namedTables) {}

  /**
   * The rows of one table that a load would discard.
   *
   * @param validCount the number of rows that are not rejected, expired ones included
   * @param cutoff the first day that the policy retains
   */
  public record ExpiredRows(
      String table,
      @JsonProperty("rows") long expiredCount,
      @JsonProperty("valid_rows") long validCount,
      LocalDate cutoff,
      String policy) {}

  FileInspectionReport withExpired(List<ExpiredRows> expiredRows) {
    return new FileInspectionReport(parts, ignored, alreadyLoaded, nameConflicts, expiredRows);
  }

  /** Describes the rejected rows of {@code part}, which has at least one. */
  public static String formatRejections(FileReport.Part part) {
    return part.rejectedCount() == 1
        ? String.valueOf(part.firstRejection())
        : String.format(
            Locale.ROOT, "%,d rows, the first at %s", part.rejectedCount(), part.firstRejection());
  }
}
