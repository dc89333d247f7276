package dev.longview.service.delivery.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.PartitionSpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Plans the files of a simulated table, whose partitions have 30 cells. */
class FilePlannerTest {
  private static final long TARGET_FILE_ROWS = 320;

  private record StoredRow(int id, long cell, long version) {}

  private final List<StoredRow> rows = new ArrayList<>();
  private final Map<RegionFile, Set<StoredRow>> files = new HashMap<>();
  private long version = 1;
  private int nextId;

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5})
  void storesEveryRowOnceAfterRandomChanges(int seed) {
    Random random = new Random(seed);
    for (int step = 0; step < 100; step++) {
      for (int batch = random.nextInt(4); batch > 0; batch--) {
        insertRows(random.nextInt(-40, 40), 1 << random.nextInt(9));
      }
      long deletedCell = random.nextInt(-40, 40);
      double deletedShare = random.nextInt(3) == 0 ? 1 : 0.02;
      rows.removeIf(
          row -> Math.abs(row.cell() - deletedCell) < 3 && random.nextDouble() < deletedShare);

      deliverRows();

      assertThat(
              files.values().stream()
                  .flatMap(Set::stream)
                  .sorted(Comparator.comparingInt(StoredRow::id))
                  .toList())
          .isEqualTo(rows);
      assertThat(files.keySet())
          .allMatch(file ->
              toPartition(file.region().firstCell()) == toPartition(file.region().lastCell()));
    }
  }

  @Test
  void writesRowsInProportionToEachNight() {
    for (int day = 0; day < 90; day++) {
      insertRows(day, 200);
    }
    deliverRows();

    for (int day = 90; day < 150; day++) {
      int purgedDay = day - 90;
      rows.removeIf(row -> row.cell() == purgedDay);
      insertRows(day, 200);
      insertRows(day - 40, 1);

      assertThat(deliverRows()).isEqualTo(201);
    }
  }

  @Test
  void rewritesOnlyTheFileOfDeletedRow() {
    for (int day = 0; day < 90; day++) {
      insertRows(day, 100);
    }
    deliverRows();
    assertThat(files).hasSize(30);

    rows.remove(4321);

    assertThat(deliverRows()).isEqualTo(299);
    assertThat(deliverRows()).isZero();
  }

  @Test
  void compactsSmallFiles() {
    long writtenRowCount = 0;
    for (int delivery = 0; delivery < 500; delivery++) {
      insertRows(0, 10);
      writtenRowCount += deliverRows();

      assertThat(files).hasSizeLessThanOrEqualTo(8);
    }
    assertThat(writtenRowCount).isLessThan(12L * rows.size());
  }

  @Test
  void keepsSparseMonthInOneFile() {
    for (int day = 0; day < 60; day++) {
      insertRows(day, 3);
      deliverRows();
    }

    assertThat(files).hasSize(2);
  }

  private void insertRows(long cell, int rowCount) {
    for (int index = 0; index < rowCount; index++) {
      rows.add(new StoredRow(nextId++, cell, version));
    }
  }

  /** Applies the plan of the current version, and returns the number of rows that it writes. */
  private long deliverRows() {
    FilePlanner planner = new FilePlanner(TARGET_FILE_ROWS);
    planner.addFiles(List.copyOf(files.keySet()), false, _ -> false);
    rows.forEach(row -> planner.addRows(row.cell(), row.version(), new RowTotal(1, 0)));
    FilePlanner.Plan plan =
        planner.createPlan(
            version++,
            FilePlannerTest::toPartition,
            (region, consumer) ->
                selectRows(region)
                    .forEach(
                        row -> consumer.accept(row.cell(), row.version(), new RowTotal(1, 0))));
    plan.removedFiles().forEach(files::remove);
    plan.addedRegions()
        .forEach((region, total) -> {
          Set<StoredRow> regionRows = selectRows(region);
          assertThat(total.rowCount()).isEqualTo(regionRows.size());
          files.put(
              RegionFile.parse(
                      DataFiles.builder(PartitionSpec.unpartitioned())
                          .withPath("data/" + RegionFile.createName(region, 0))
                          .withRecordCount(regionRows.size())
                          .withFileSizeInBytes(1)
                          .build())
                  .orElseThrow(),
              regionRows);
        });
    return plan.addedRegions().values().stream().mapToLong(RowTotal::rowCount).sum();
  }

  private Set<StoredRow> selectRows(Region region) {
    return rows.stream()
        .filter(row ->
            row.cell() >= region.firstCell()
                && row.cell() <= region.lastCell()
                && region.containsVersion(row.version()))
        .collect(Collectors.toSet());
  }

  private static long toPartition(long cell) {
    return Math.floorDiv(cell, 30);
  }
}
