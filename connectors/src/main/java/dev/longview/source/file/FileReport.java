package dev.longview.source.file;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The result of parsing one file, which may be an archive of many files. */
public record FileReport(List<Part> parts, List<SkippedFile> ignored) {

  /**
   * Statistics of one file's rows for one table.
   *
   * @param columns the table's columns that are present in the file
   * @param dateOrder the date order and how it was determined; null if no date required one
   * @param rowCount the number of rows read, including rejected rows
   * @param firstRejection the line number and reason of the first rejected row
   * @param firstRejectedValue that row's invalid value, or its text if no single value is invalid;
   *     null for a table with secure columns. It may be personal data, so it must not be stored.
   * @param minEventTime the earliest event time among the accepted rows
   * @param warning a doubt about the values, which continues a sentence that begins with {@code
   *     file}
   */
  public record Part(
      String file,
      @JsonProperty("form") String format,
      String table,
      List<String> columns,
      List<String> ignoredColumns,
      ZoneId zone,
      @Nullable String dateOrder,
      @JsonProperty("rows") long rowCount,
      @JsonProperty("rejected") long rejectedCount,
      @Nullable String firstRejection,
      @Nullable String firstRejectedValue,
      @JsonProperty("first") @Nullable Instant minEventTime,
      @JsonProperty("last") @Nullable Instant maxEventTime,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String warning) {}

  /**
   * A file that was skipped, or some of its rows.
   *
   * @param reason continues a sentence that begins with the file's name
   * @param rowCount the number of skipped rows; null if the entire file was skipped
   */
  public record SkippedFile(
      String file,
      String reason,
      @JsonProperty("rows") @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Long rowCount) {}

  public List<String> listTableNames() {
    return parts.stream().map(Part::table).distinct().toList();
  }
}
