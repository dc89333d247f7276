package dev.longview.service.admin;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PathRedactorTest {
  @Test
  void replacesLongestConfiguredPathOrItsParent() {
    PathRedactor redactor =
        new PathRedactor(
            Map.of(
                Path.of("/srv/my history"),
                "<data>",
                Path.of("/srv/my history/keyring.json"),
                "<keyring>"));

    assertThat(
            redactor.redactPaths(
                "Copy /srv/my history/keyring.json, /srv/my history/srv and /srv."))
        .isEqualTo("Copy <keyring>, <data>/srv and <directory>.");
  }

  @Test
  void replacesMissingPathBehindSymbolicLink(@TempDir Path directory) throws IOException {
    Path disk = Files.createDirectory(directory.resolve("disk")).toRealPath();
    Path link = Files.createSymbolicLink(directory.resolve("link"), disk);
    PathRedactor redactor = new PathRedactor(Map.of(link.resolve("backups"), "<backups>"));

    assertThat(redactor.redactPaths(disk + "/backups/1 and " + link + "/backups/2"))
        .isEqualTo("<backups>/1 and <backups>/2");
  }
}
