package dev.longview.storage.sort;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.common.bytes.ByteInput;
import dev.longview.schema.table.AvroBody;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.MergeRule;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.batch.BatchHeader;
import dev.longview.storage.batch.Batcher;
import dev.longview.storage.batch.PackedRow;
import dev.longview.storage.batch.RowPacker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExternalSorterTest {
  private static final TableDefinition NOTES =
      TableDefinition.of(
          "notes",
          List.of(Column.required("id", ColumnType.STRING), Column.optional("n", ColumnType.LONG)),
          List.of("id"),
          MergeRule.LAST_LOADED);

  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(ints = {300, 100_000, 10_000_000})
  void sortsByKeyAndKeepsTheOrderOfEqualKeys(int runBytes) throws IOException {
    Random random = new Random(runBytes);
    List<Map<String, Object>> rows = new ArrayList<>();
    List<Map<String, Object>> sorted = new ArrayList<>();
    RowPacker packer = new RowPacker(NOTES);
    try (ExternalSorter sorter = new ExternalSorter(directory, runBytes)) {
      for (long n = 0; n < 8000; n++) {
        String id = "a-long-shared-prefix-".repeat(random.nextInt(4)) + random.nextInt(900);
        Row row = new Row(NOTES).with("id", id).with("n", n);
        rows.add(row.toMap());
        packer.packMerge(row, 0, sorter::add);
      }
      try (Stream<Path> files = Files.list(directory)) {
        assertThat(files).as("temporary files that a crash would leave").isEmpty();
      }
      sorter.forEachSorted(
          packed -> sorted.add(AvroBody.read(packed.getBody(), new Row(NOTES)).toMap()));
    }

    rows.sort(Comparator.comparing(row -> (String) row.get("id")));
    assertThat(sorted).isEqualTo(rows);
  }

  @ParameterizedTest
  @ValueSource(ints = {2000, 10_000_000})
  void sortsNumbersOfEveryMagnitudeAndKeepsDuplicates(int runBytes) {
    Random random = new Random(runBytes);
    long[] ids = random.longs(3000).map(id -> id >> random.nextInt(Long.SIZE)).toArray();
    List<Long> added = new ArrayList<>();
    List<Long> sorted = new ArrayList<>();
    Row row = new Row(BuiltInTables.JOBS);
    RowPacker packer = new RowPacker(BuiltInTables.JOBS);
    try (ExternalSorter sorter = new ExternalSorter(directory, runBytes)) {
      for (int count = 0; count < 20_000; count++) {
        added.add(ids[random.nextInt(ids.length)]);
        packer.packMerge(row.with("JobID", added.get(count)), 0, sorter::add);
      }
      Batcher batcher =
          new Batcher(
              new BatchHeader(1, Map.of()),
              1,
              (partition, batch) ->
                  readRows(batch)
                      .forEach(sent ->
                          sorted.addAll(
                              Collections.nCopies(
                                  sent.getCopyCount(),
                                  AvroBody.read(sent.getBody(), row).getLong(0)))));
      sorter.forEachSorted(batcher::addSorted);
      batcher.sendAllBatches();
    }

    assertThat(sorted).isEqualTo(added.stream().sorted().toList());
  }

  @Test
  void keepsRowsOfOnePrimaryKeyInOneBatch() {
    List<Set<String>> batches = new ArrayList<>();
    Batcher batcher =
        new Batcher(new BatchHeader(1, Map.of()), 1, (p, batch) -> batches.add(readKeys(batch)));
    RowPacker packer = new RowPacker(NOTES);
    for (int n = 0; n < 100_000; n++) {
      Row row = new Row(NOTES).with("id", "id-" + (1000 + n / 700)).with("n", n);
      packer.packMerge(row, 0, batcher::addSorted);
    }
    batcher.sendAllBatches();

    assertThat(batches).hasSizeGreaterThan(3);
    assertThat(batches.stream().flatMap(Set::stream)).hasSize(143).doesNotHaveDuplicates();
  }

  @Test
  void runLengthEncodesAdjacentDuplicates() {
    List<Integer> copyCounts = new ArrayList<>();
    Batcher batcher =
        new Batcher(
            new BatchHeader(1, Map.of()),
            1,
            (partition, batch) ->
                readRows(batch).forEach(row -> copyCounts.add(row.getCopyCount())));
    RowPacker packer = new RowPacker(NOTES);
    for (int n = 0; n < 43; n++) {
      Row row = new Row(NOTES).with("id", "a").with("n", n == 40 ? 1 : 0);
      packer.packMerge(row, 0, batcher::addSorted);
    }
    batcher.sendAllBatches();

    assertThat(copyCounts).containsExactly(16, 16, 8, 1, 2);
  }

  @Test
  void keepsBatchFormatAndPartitioningStable() {
    Row open =
        new Row(BuiltInTables.OPENS)
            .with("JobID", 7)
            .with("ListID", 1)
            .with("BatchID", 0)
            .with("SubscriberID", 1)
            .with("EventDate", Instant.parse("2026-01-01T00:00:00Z"));
    List<String> batches = new ArrayList<>();
    Batcher batcher =
        new Batcher(
            new BatchHeader(5, Map.of(2L, 3, 7L, 4)),
            4,
            (partition, batch) -> batches.add(partition + " " + HexFormat.of().formatHex(batch)));
    new RowPacker(BuiltInTables.OPENS, List.of(BuiltInTables.LAST_OPENS))
        .packMerge(open, Long.MAX_VALUE / 2, batcher::add);
    batcher.sendAllBatches();

    String body = "0e020002" + "80a0d5edee66" + "00".repeat(12);
    String opens = "009e370005000016" + "8287818081" + body;
    String lastOpens = "009e370002000016" + "8781" + body;
    assertThat(batches).containsExactly("3 010a0404060e08" + opens + lastOpens);
  }

  private static Set<String> readKeys(byte[] batch) {
    return readRows(batch).stream()
        .map(row -> HexFormat.of().formatHex(row.getHistoryKey()))
        .collect(Collectors.toSet());
  }

  private static List<PackedRow> readRows(byte[] batch) {
    ByteInput in = new ByteInput(batch);
    BatchHeader.read(in);
    List<PackedRow> rows = new ArrayList<>();
    while (in.hasRemaining()) {
      rows.add(new PackedRow().read(in));
    }
    return rows;
  }
}
