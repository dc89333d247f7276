package dev.longview.service.ingest.file;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.schema.parse.DateOrder;
import dev.longview.source.file.ReadOptions;
import dev.longview.source.sftp.RemoteFile;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class StoredFingerprintsTest {
  @Test
  void keepsFormat1FingerprintOfRemoteFile() {
    ReadOptions options =
        new ReadOptions(
            "sent", ZoneOffset.UTC, DateOrder.DMY, UTF_8, List.of("a"), Map.of("b", "c"), true);
    LocalDate day = LocalDate.of(2026, 12, 31);
    FileRequest request =
        new FileRequest(
            List.of(), options, FileRequest.Range.NEW, new FileRequest.Days(day, day), false);
    RemoteFile file = new RemoteFile("/Export/a.zip", 7, Instant.EPOCH);

    assertThat(StoredFingerprints.ofRemoteFile("host:22", file, request))
        .isEqualTo("9189eaca-2bfa-39ff-b9f2-beefefd28cf8");
  }
}
