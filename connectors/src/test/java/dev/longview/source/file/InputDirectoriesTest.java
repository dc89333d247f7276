package dev.longview.source.file;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InputDirectoriesTest {
  @TempDir Path directory;
  private Path root;

  @BeforeEach
  void createFiles() throws IOException {
    root = directory.resolve("root");
    Files.createDirectories(root.resolve("old"));
    Files.writeString(directory.resolve("outside.csv"), "");
    List<String> names = List.of("z.csv", "old/m.csv", "a.zip", ".hidden.csv", "b.csv.part");
    for (String name : names) {
      Path file = Files.writeString(root.resolve(name), "");
      Files.setLastModifiedTime(file, FileTime.fromMillis(1000L * names.indexOf(name)));
    }
  }

  @Test
  void listsFinishedFilesOldestFirst() {
    assertThat(listFileNames(null)).containsExactly("z.csv", "m.csv", "a.zip");
  }

  @Test
  void matchesPatternAgainstNamesOrPaths() {
    assertThat(listFileNames("*.csv")).containsExactly("z.csv", "m.csv");
    assertThat(listFileNames("**/*.csv")).containsExactly("z.csv", "m.csv");
    assertThat(listFileNames("old/*")).containsExactly("m.csv");
    assertThat(listFileNames("*.tsv")).isEmpty();
    assertThatThrownBy(() -> listFileNames("[")).hasMessageContaining("is not a pattern");
  }

  @Test
  void rejectsMissingPath() {
    assertThatThrownBy(() -> InputDirectories.list(root.resolve("none.csv"), null, null))
        .hasMessageContaining("There is no file or directory");
  }

  @Test
  void rejectsPathsAndSymlinksOutsideRoot() throws IOException {
    assertThat(InputDirectories.list(Path.of("old/../z.csv"), null, root)).hasSize(1);
    Files.createSymbolicLink(root.resolve("link.csv"), directory.resolve("outside.csv"));
    for (String path :
        List.of("../outside.csv", "../none", directory + "/outside.csv", "link.csv", "")) {
      assertThatThrownBy(() -> InputDirectories.list(Path.of(path), null, root))
          .hasMessageContaining("outside the source's root");
    }
  }

  private List<String> listFileNames(String pattern) {
    return InputDirectories.list(root, pattern, null).stream().map(InputFile::getBaseName).toList();
  }
}
