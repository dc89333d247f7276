package dev.longview.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.cli.Main;
import dev.longview.testing.TestHistory.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FatalErrorIT {
  /**
   * Runs Longview with a clock that throws an error on the command's thread once the broker is
   * starting.
   */
  static final class FailingClockMain {
    private FailingClockMain() {}

    static void main(String[] arguments) {
      Thread commandThread = Thread.currentThread();
      Main.run(
          () -> {
            if (Thread.currentThread().equals(commandThread)
                && Files.exists(Path.of("longview-data"))) {
              throw new LinkageError("a class is missing");
            }
            return Instant.now();
          },
          arguments);
    }
  }

  @Test
  void exitsOnFatalErrorWhileBrokerIsRunning(@TempDir Path directory) throws IOException {
    Files.writeString(
        directory.resolve("opens.csv"), "JobID,ListID,BatchID,SubscriberID,EventDate\n");

    try (Jvm loadProcess =
        new Jvm(directory, "load", FailingClockMain.class, List.of("load", "opens.csv"))) {
      Result result = loadProcess.awaitResult();

      assertThat(result.expectStatus(1).err()).contains("a class is missing");
    }
  }
}
