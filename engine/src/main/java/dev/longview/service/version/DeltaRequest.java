package dev.longview.service.version;

import dev.longview.storage.metadata.VersionRef;
import org.jspecify.annotations.Nullable;

/**
 * The parameters of {@link VersionService#readDelta}.
 *
 * @param table a table's name, or {@code TABLE_all} for all rows of a table that normally shows
 *     only the latest of each group
 * @param until the number or pin name of the end version; null for the current version
 * @param includePrevious whether to add each column's previous value, as {@code _previous_COLUMN}
 */
public record DeltaRequest(
    String table, Start start, @Nullable String until, boolean includePrevious) {
  /** The version after which a delta starts. */
  public sealed interface Start {}

  /** The version with this number or pin name. Version 0 is the empty history. */
  public record Since(String numberOrPin) implements Start {}

  /** The retained version at this offset, where the current version has offset 0. */
  public record Offset(int offset) implements Start {}

  /** The version that this cursor last acknowledged, or the empty history for a new cursor. */
  public record Cursor(String name) implements Start {
    public Cursor {
      VersionRef.validateName(name);
    }
  }

  /** Requests the changes up to the current version, without previous values. */
  public static DeltaRequest of(String table, Start start) {
    return new DeltaRequest(table, start, null, false);
  }

  public DeltaRequest withUntil(String numberOrPin) {
    return new DeltaRequest(table, start, numberOrPin, includePrevious);
  }

  public DeltaRequest withPreviousValues() {
    return new DeltaRequest(table, start, until, true);
  }
}
