package dev.longview.cli.output;

import static dev.longview.interop.TestEnvironment.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import org.junit.jupiter.api.Test;

class ProgressBarTest {
  private final ByteArrayOutputStream terminalOutput = new ByteArrayOutputStream();

  @Test
  void animatesWithoutUpdatesAndClearsLineOnClose() {
    try (ProgressBar bar = new ProgressBar(new PrintStream(terminalOutput, true, UTF_8))) {
      bar.update("Reading", 1, 4);
      assertThat(listFrames().getFirst()).endsWith("  Reading [#####---------------]  25%");

      bar.update("Deduplicating", 0, 0);
      await()
          .until(() ->
              listFrames().stream().filter(frame -> frame.endsWith("ating...")).distinct().count()
                  > 1);
    }

    assertThat(listFrames()).last().isEqualTo("");
  }

  private List<String> listFrames() {
    return terminalOutput.toString(UTF_8).replaceAll("\033\\[[?\\d]*[Khl]", "").lines().toList();
  }
}
