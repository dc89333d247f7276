package dev.longview.service.ingest.file;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.service.DayOrTime;
import dev.longview.source.file.InputFile;
import dev.longview.source.file.ReadOptions;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The arguments of {@link FileLoadService#load} and {@link FileLoadService#dryRun}.
 *
 * @param days the days for which the files contain every event, including days with none
 * @param allowNearMatches whether to load events that differ from stored ones only by a zone offset
 *     or BatchID
 * @param snapshot whether the files hold complete tables, so that stored rows that they lack are
 *     deleted
 * @param confirmed whether a snapshot may delete unusually many rows
 */
public record LoadRequest(
    FileSelection files,
    ReadOptions options,
    FileRequest.Range range,
    FileRequest.@Nullable Days days,
    boolean allowNearMatches,
    boolean snapshot,
    boolean confirmed) {

  /** Creates a request that infers the read options, skips loaded content and deletes nothing. */
  public static LoadRequest of(FileSelection files) {
    return new LoadRequest(
        files, ReadOptions.NONE, FileRequest.Range.NEW, null, false, false, false);
  }

  public LoadRequest withOptions(ReadOptions options) {
    return new LoadRequest(files, options, range, days, allowNearMatches, snapshot, confirmed);
  }

  public LoadRequest withRange(FileRequest.Range range) {
    return new LoadRequest(files, options, range, days, allowNearMatches, snapshot, confirmed);
  }

  /**
   * Sets {@code days} from two ISO 8601 days or times. Two nulls declare no period.
   *
   * @throws InvalidInputException if only one end is null, or an end is malformed
   */
  public LoadRequest withDays(@Nullable String from, @Nullable String to) {
    if ((from == null) != (to == null)) {
      throw new InvalidInputException("--from and --to go together. Give both.");
    }
    FileRequest.Days newDays =
        from == null || to == null
            ? null
            : new FileRequest.Days(DayOrTime.parse("--from", from), DayOrTime.parse("--to", to));
    return new LoadRequest(files, options, range, newDays, allowNearMatches, snapshot, confirmed);
  }

  public LoadRequest withAllowNearMatches(boolean allowNearMatches) {
    return new LoadRequest(files, options, range, days, allowNearMatches, snapshot, confirmed);
  }

  public LoadRequest withSnapshot(boolean snapshot) {
    return new LoadRequest(files, options, range, days, allowNearMatches, snapshot, confirmed);
  }

  public LoadRequest withConfirmed(boolean confirmed) {
    return new LoadRequest(files, options, range, days, allowNearMatches, snapshot, confirmed);
  }

  /**
   * Returns the request for {@code inputFiles}, with {@code defaultOptions} for the unset options.
   */
  FileRequest toFileRequest(List<InputFile> inputFiles, ReadOptions defaultOptions) {
    // A snapshot must read every file: the rows of a skipped file would be treated as deleted.
    FileRequest.Range effectiveRange = snapshot ? FileRequest.Range.ALL : range;
    return new FileRequest(
        inputFiles, options.withDefaults(defaultOptions), effectiveRange, days, allowNearMatches);
  }
}
