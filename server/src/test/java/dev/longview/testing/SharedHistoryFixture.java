package dev.longview.testing;

import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** Base class for test classes whose tests share one embedded history. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class SharedHistoryFixture {
  private final String yaml;

  /** The working directory of the commands. */
  protected Path directory;

  protected TestHistory history;

  protected SharedHistoryFixture(String yaml) {
    this.yaml = yaml;
  }

  @BeforeAll
  protected void openHistory(@TempDir Path tempDirectory) {
    directory = tempDirectory;
    history = new TestHistory(directory, yaml);
  }

  @AfterAll
  protected void closeHistory() {
    history.close();
  }
}
