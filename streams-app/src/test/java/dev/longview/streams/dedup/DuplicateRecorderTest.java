package dev.longview.streams.dedup;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.storage.metadata.HistoryManifest;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DuplicateRecorderTest {
  private static final HistoryManifest MANIFEST =
      new HistoryManifest("test", 1, 1, "11".repeat(32), Instant.EPOCH);
  private static final byte[] KEY = {(byte) 0x81};
  private static final String KEY_HASH = "95a9c4fc002337b6";

  @Test
  void writesTheDocumentedBytes() {
    List<byte[]> values = new ArrayList<>();
    DuplicateRecorder recorder =
        new DuplicateRecorder(new DuplicateRecord.Origin(2, 5, 5, 4), MANIFEST, values::add);
    recorder.addMatched(KEY);
    recorder.addDiscarded(KEY, 7);
    recorder.finish(3);

    assertThat(values)
        .map(HexFormat.of()::formatHex)
        .containsExactly("01040a0a0806" + "02" + KEY_HASH + "02" + KEY_HASH + "0e");
  }

  @Test
  void splitsManyHashesAndCountsThemOnce() {
    List<DuplicateRecord> records = new ArrayList<>();
    DuplicateRecorder recorder =
        new DuplicateRecorder(
            new DuplicateRecord.Origin(2, 0, 5, 4),
            MANIFEST,
            value -> records.add(DuplicateRecord.parse(value)));
    IntStream.range(0, 40_000).forEach(_ -> recorder.addMatched(KEY));
    recorder.finish(40_000);

    assertThat(records).map(record -> record.matchedHashes().size()).containsExactly(32_768, 7_232);
    assertThat(records).map(DuplicateRecord::duplicateCount).containsExactly(0L, 40_000L);
  }
}
