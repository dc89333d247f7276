package dev.longview.service.delivery.iceberg;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.LongUnaryOperator;
import java.util.function.Predicate;

/**
 * The data files of one table, with the rows that their regions have now. It plans which files to
 * replace, and compacts small files in the same step.
 */
final class FilePlanner {
  /**
   * Adjacent cells share a file up to this size. It limits the rows that one changed row rewrites.
   * A larger cell is not split.
   */
  static final long TARGET_FILE_ROWS = 250_000;

  /** The files to remove, and the regions to write with their expected rows. */
  record Plan(List<RegionFile> removedFiles, Map<Region, RowTotal> addedRegions) {}

  private final NavigableMap<Long, Segment> segments = new TreeMap<>();
  private final long targetFileRows;

  FilePlanner(long targetFileRows) {
    this.targetFileRows = targetFileRows;
  }

  /**
   * Adds the files of the table. Call it once, before {@link #addRows}.
   *
   * @param assumeUnchanged whether each region starts with its file's rows, or with none
   * @param isLost selects the files that must be written again, whatever their rows
   */
  void addFiles(List<RegionFile> files, boolean assumeUnchanged, Predicate<RegionFile> isLost) {
    files.stream()
        .sorted(Comparator.comparingLong(file -> file.region().afterVersion()))
        .forEach(file ->
            segments
                .computeIfAbsent(
                    file.region().firstCell(), cell -> new Segment(cell, file.region().lastCell()))
                .addFile(
                    file,
                    assumeUnchanged ? file.getRowTotal() : RowTotal.EMPTY,
                    isLost.test(file)));
  }

  void addRows(long cell, long version, RowTotal rows) {
    Map.Entry<Long, Segment> floor = segments.floorEntry(cell);
    Segment segment =
        floor != null && floor.getValue().getLastCell() >= cell
            ? floor.getValue()
            : segments.computeIfAbsent(cell, _ -> new Segment(cell, cell));
    segment.addRows(version, rows);
  }

  void removeRows(long cell, long version, RowTotal rows) {
    addRows(cell, version, RowTotal.EMPTY.minus(rows));
  }

  long countRows() {
    return segments.values().stream().mapToLong(Segment::countRows).sum();
  }

  /**
   * Plans the files of {@code version}. The planner can't be used afterwards.
   *
   * @param toPartition returns the partition of a cell
   * @param rowReader groups the rows of a region
   */
  Plan createPlan(
      long version,
      LongUnaryOperator toPartition,
      BiConsumer<Region, SourceTable.GroupConsumer> rowReader) {
    Plan plan = new Plan(new ArrayList<>(), new LinkedHashMap<>());
    for (Segment segment : List.copyOf(segments.values())) {
      boolean isEmpty = segment.countRows() == 0;
      if (isEmpty || needsSplit(segment)) {
        plan.removedFiles().addAll(segment.getFiles());
        segments.remove(segment.getFirstCell());
        if (!isEmpty) {
          rowReader.accept(
              new Region(segment.getFirstCell(), segment.getLastCell(), 0, version), this::addRows);
        }
      }
    }
    List<Segment> group = new ArrayList<>();
    long groupRowCount = 0;
    for (Segment segment : segments.values()) {
      if (!group.isEmpty()
          && (groupRowCount + segment.countRows() > targetFileRows
              || toPartition.applyAsLong(segment.getFirstCell())
                  != toPartition.applyAsLong(group.getFirst().getFirstCell()))) {
        planGroup(group, version, plan);
        group.clear();
        groupRowCount = 0;
      }
      group.add(segment);
      groupRowCount += segment.countRows();
    }
    if (!group.isEmpty()) {
      planGroup(group, version, plan);
    }
    return plan;
  }

  private boolean needsSplit(Segment segment) {
    return segment.getFirstCell() < segment.getLastCell()
        && segment.countRows() > targetFileRows
        && countKeptFiles(segment) == 0;
  }

  private int countKeptFiles(Segment segment) {
    return segment.countKeptFiles(targetFileRows / 16);
  }

  /** Merges the segments of {@code group} into one file, or updates its only segment. */
  private void planGroup(List<Segment> group, long version, Plan plan) {
    Segment first = group.getFirst();
    int keptCount = group.size() == 1 ? countKeptFiles(first) : 0;
    RowTotal rows = RowTotal.EMPTY;
    for (Segment segment : group) {
      plan.removedFiles().addAll(segment.getFiles().subList(keptCount, segment.getFiles().size()));
      rows = rows.plus(segment.sumRowsAfter(keptCount));
    }
    if (rows.rowCount() > 0) {
      long afterVersion =
          keptCount == 0 ? 0 : first.getFiles().get(keptCount - 1).region().lastVersion();
      plan.addedRegions()
          .put(
              new Region(
                  first.getFirstCell(), group.getLast().getLastCell(), afterVersion, version),
              rows);
    }
  }
}
