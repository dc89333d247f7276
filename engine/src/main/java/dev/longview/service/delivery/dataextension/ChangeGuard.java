package dev.longview.service.delivery.dataextension;

import dev.longview.common.text.TextWrapper;
import dev.longview.service.delivery.ConfirmationRequiredException;
import dev.longview.storage.metadata.DataExtensionState.Approval;
import org.jspecify.annotations.Nullable;

/**
 * Holds back a change that removes or adds an implausible share of an audience. Updates and the
 * rows of erased people do not count.
 *
 * @param maxChangePercent null if there is no limit
 */
record ChangeGuard(String key, @Nullable Integer maxChangePercent) {
  /**
   * A share of a small audience says little, so this many rows are plausible unless none remains.
   */
  private static final int PLAUSIBLE_ROW_COUNT = 20;

  /**
   * Checks a change to an audience of {@code rowCount} rows.
   *
   * @param approved the part that an interrupted delivery was allowed to make
   * @throws ConfirmationRequiredException if the rest is implausible
   */
  void checkChange(Approval change, Approval approved, long rowCount) {
    if (maxChangePercent == null) {
      return;
    }
    long limit = Math.max(PLAUSIBLE_ROW_COUNT, rowCount * maxChangePercent / 100);
    long deleteCount = change.deleteCount() - approved.deleteCount();
    boolean removesAll =
        deleteCount > 0 && change.deleteCount() == rowCount && maxChangePercent < 100;
    if (removesAll
        || deleteCount > limit
        || change.insertCount() - approved.insertCount() > limit) {
      throw new ConfirmationRequiredException(
          TextWrapper.format(
              "The delivery would remove %,d of the %,d rows of the data extension %s and add %,d, which exceeds max_change (%d%%).",
              change.deleteCount(), rowCount, key, change.insertCount(), maxChangePercent));
    }
  }
}
