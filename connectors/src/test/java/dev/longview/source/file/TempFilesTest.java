package dev.longview.source.file;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TempFilesTest {
  @TempDir Path directory;

  @Test
  void copiesStreamToFileWithoutNameThatCanBeReadRepeatedly() throws IOException {
    byte[] content = new byte[200_000];
    new Random(1).nextBytes(content);
    try (TempFiles tempFiles = new TempFiles(directory)) {
      InputFile copy = tempFiles.copyToFile("-", new ByteArrayInputStream(content));

      assertThat(directory).isEmptyDirectory();
      assertThat(copy.size()).isEqualTo(content.length);
      try (InputStream first = copy.content().open()) {
        assertThat(first.read()).isEqualTo(Byte.toUnsignedInt(content[0]));
        assertThat(tempFiles.getOrCreateLocalPath(copy)).hasBinaryContent(content);
        assertThat(first.readAllBytes()).isEqualTo(Arrays.copyOfRange(content, 1, content.length));
      }
    }
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void deletesOnlyCopiesOfTerminatedProcesses() throws IOException {
    List<String> retainedNames =
        List.of(
            "longview-" + ProcessHandle.current().pid() + "-1.tmp",
            "longview-2.tmp",
            "other-3.tmp");
    for (String name : retainedNames) {
      Files.createFile(directory.resolve(name));
    }
    // No process has so high an id.
    Files.createFile(directory.resolve("longview-2147483646-4.tmp"));
    Files.setLastModifiedTime(
        Files.createFile(directory.resolve("longview-5.tmp")), FileTime.from(Instant.EPOCH));

    TempFiles.deleteAbandonedCopies(directory);

    assertThat(directory.toFile().list()).containsExactlyInAnyOrderElementsOf(retainedNames);
  }
}
