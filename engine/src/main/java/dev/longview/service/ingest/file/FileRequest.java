package dev.longview.service.ingest.file;

import dev.longview.source.file.InputFile;
import dev.longview.source.file.ReadOptions;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.temporal.Temporal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The files and options of one load.
 *
 * @param files in load order, which determines the values of a last-loaded table
 * @param days the days for which the user declares that the files contain every event, or null
 */
public record FileRequest(
    List<InputFile> files,
    ReadOptions options,
    Range range,
    @Nullable Days days,
    boolean allowNearMatches) {

  /** Which of the files are read. */
  public enum Range {
    /** Those whose content has not been loaded with the same settings. */
    NEW,
    ALL
  }

  /**
   * The period that the files hold completely. Each bound is a day or a time, in the history's time
   * zone unless it has its own. A day as {@code to} is inclusive, and a time is exclusive.
   */
  public record Days(Temporal from, Temporal to) {
    Instant getStart(ZoneId zone) {
      return toInstant(from, zone);
    }

    Instant getEnd(ZoneId zone) {
      return toInstant(to instanceof LocalDate day ? day.plusDays(1) : to, zone);
    }

    private static Instant toInstant(Temporal bound, ZoneId zone) {
      return switch (bound) {
        case LocalDate day -> day.atStartOfDay(zone).toInstant();
        case LocalDateTime time -> time.atZone(zone).toInstant();
        default -> Instant.from(bound);
      };
    }
  }

  /** Creates a request that skips files that are already loaded, with all checks enabled. */
  public static FileRequest of(List<InputFile> files, ReadOptions options) {
    return new FileRequest(files, options, Range.NEW, null, false);
  }
}
