package dev.longview.schema.table;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import org.jspecify.annotations.Nullable;

/**
 * Selects which of the rows with the same primary key is kept: the first in the order of a column,
 * or the last loaded.
 *
 * @param by the column to order the rows by; null to keep the last loaded row
 * @param union whether the other rows supply the null columns of the row that is kept. A row whose
 *     {@code by} is null then comes last. True also replaces false, unless the kept row has a
 *     higher {@code by}.
 */
public record MergeRule(
    @Nullable String by,
    boolean descending,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean union) {
  public static final MergeRule LAST_LOADED = new MergeRule(null, false);

  public MergeRule(@Nullable String by, boolean descending) {
    this(by, descending, false);
  }

  public static MergeRule ofLowest(String column) {
    return new MergeRule(column, false);
  }

  public static MergeRule ofHighest(String column) {
    return new MergeRule(column, true);
  }

  MergeRule withUnion() {
    return new MergeRule(by, descending, true);
  }

  @JsonIgnore
  public boolean isLastLoaded() {
    return by == null;
  }
}
