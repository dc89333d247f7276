package dev.longview.service.delivery.iceberg;

import java.util.ArrayList;
import java.util.List;

/**
 * A range of cells in one partition, and its data files, which hold consecutive ranges of versions.
 * New rows are appended as a file of their own, so a late event does not rewrite its day.
 */
final class Segment {
  private final long firstCell;
  private final long lastCell;

  /** Oldest first. */
  private final List<RegionFile> files = new ArrayList<>();

  /** The rows that the region of each file has now. */
  private final List<RowTotal> currentTotals = new ArrayList<>();

  private RowTotal unwrittenRows = RowTotal.EMPTY;
  private int firstLostIndex = Integer.MAX_VALUE;

  Segment(long firstCell, long lastCell) {
    this.firstCell = firstCell;
    this.lastCell = lastCell;
  }

  long getFirstCell() {
    return firstCell;
  }

  long getLastCell() {
    return lastCell;
  }

  List<RegionFile> getFiles() {
    return files;
  }

  /** Adds a file that is newer than the others. */
  void addFile(RegionFile file, RowTotal currentTotal, boolean isLost) {
    if (isLost) {
      firstLostIndex = Math.min(firstLostIndex, files.size());
    }
    files.add(file);
    currentTotals.add(currentTotal);
  }

  /** Adds rows that {@code version} wrote. A negative count subtracts rows. */
  void addRows(long version, RowTotal rows) {
    for (int index = 0; index < files.size(); index++) {
      if (files.get(index).region().containsVersion(version)) {
        currentTotals.set(index, currentTotals.get(index).plus(rows));
        return;
      }
    }
    unwrittenRows = unwrittenRows.plus(rows);
  }

  /** Returns the rows that are not in the oldest {@code keptFileCount} files. */
  RowTotal sumRowsAfter(int keptFileCount) {
    return currentTotals.stream().skip(keptFileCount).reduce(unwrittenRows, RowTotal::plus);
  }

  long countRows() {
    return sumRowsAfter(0).rowCount();
  }

  /**
   * Returns how many of the oldest files can stay. The first outdated file is rewritten together
   * with all newer rows. So is an older file with at most twice as many rows as those, or at most
   * {@code smallFileRows}, which keeps the number of files logarithmic.
   */
  int countKeptFiles(long smallFileRows) {
    int keptCount = 0;
    while (keptCount < Math.min(files.size(), firstLostIndex)
        && files.get(keptCount).getRowTotal().equals(currentTotals.get(keptCount))) {
      keptCount++;
    }
    while (keptCount > 0) {
      long rewrittenRows = sumRowsAfter(keptCount).rowCount();
      if (rewrittenRows == 0
          || currentTotals.get(keptCount - 1).rowCount()
              > Math.max(2 * rewrittenRows, smallFileRows)) {
        break;
      }
      keptCount--;
    }
    return keptCount;
  }
}
