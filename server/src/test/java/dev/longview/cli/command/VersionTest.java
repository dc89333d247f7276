package dev.longview.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.testing.CommandRunner;
import dev.longview.testing.Events;
import dev.longview.testing.TestHistory;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class VersionTest {
  @TempDir Path directory;

  @Test
  void printsVersionCommitAndFormat() {
    assertThat(new CommandRunner(directory).run("--version").expectStatus(0).out())
        .matches(
            "longview [\\w.-]+ \\(commit (\\p{XDigit}{7,}(-dirty)?|unknown), format %d\\)\n"
                .formatted(HistoryManifest.FORMAT));
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void selectsDataVersionWithSubcommandVersionOption() {
    try (TestHistory history = new TestHistory(directory, "")) {
      history.load(List.of(Events.createOpen(1, 1, 0).toRow()));
      history.load(List.of(Events.createOpen(1, 2, 0).toRow()));

      assertThat(
              history
                  .run("sql", "--version", "1", "SELECT count(*) AS n FROM opens", "--format=csv")
                  .out())
          .isEqualTo("n\n1\n");
      assertThat(history.run("export", "opens", "exported", "--version", "1").err())
          .contains("Wrote 1 row ");
    }
  }
}
