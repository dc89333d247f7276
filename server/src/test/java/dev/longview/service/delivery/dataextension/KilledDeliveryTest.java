package dev.longview.service.delivery.dataextension;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.engine.Longview;
import dev.longview.interop.TestEnvironment;
import dev.longview.service.destination.DeliveryOptions;
import dev.longview.source.soap.fake.FakeDataExtensionApi;
import dev.longview.source.soap.fake.FakeDataExtensionApi.Call;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Kills a process with SIGKILL while it has one delivery at each step. Each of them is waiting for
 * the response to a call that the service has applied.
 */
@Tag("slow")
class KilledDeliveryTest {
  /** Each step has a destination and a data extension of that name. */
  private enum Step {
    FIELDS(Call.RETRIEVE_FIELDS),
    CREATION(Call.CREATE),
    READ(Call.READ_PAGE),
    FIRST_COUNT(Call.COUNT),
    DELETE(Call.DELETE),
    SUBMISSION(Call.UPSERT),
    POLL(Call.STATUS),
    ROW_ERRORS(Call.RESULTS),
    FINAL_COUNT(Call.COUNT);

    private final Call call;

    Step(Call call) {
      this.call = call;
    }
  }

  /** Starts a delivery to each destination that is named on standard input. */
  static final class DeliveryProcess {
    static void main() {
      Longview longview = Longview.builder().configFile(Path.of("longview.yaml")).build();
      for (String line; (line = IO.readln()) != null; ) {
        List<String> names = List.of(line);
        Thread.ofPlatform()
            .start(() ->
                IO.println(longview.getDeliveryService().deliver(names, DeliveryOptions.DEFAULT)));
      }
      System.exit(1);
    }
  }

  @TempDir Path directory;

  @Test
  void convergesAfterKillAtEachStep() throws Exception {
    try (FakeDataExtensionApi api = new FakeDataExtensionApi()) {
      String yaml =
          """
          sources: {soap: %s}
          tables: {audience: {columns: {SubscriberKey: string}, identity: [SubscriberKey], subject: SubscriberKey}}
          destinations:
          """
                  .formatted(api.formatSettings())
              + Stream.of(Step.values())
                  .map("  %1$s: {tables: [audience], data_extension: {key: %1$s}}\n"::formatted)
                  .collect(Collectors.joining());
      Files.writeString(directory.resolve("longview.yaml"), yaml);
      try (TestHistory history = new TestHistory(directory, yaml)) {
        loadKeys(history, 0, 100);
        history.run("deliver").expectStatus(0);
        loadKeys(history, 10, 110);
      }
      api.getDataExtensions().remove(Step.CREATION.name());
      api.getDataExtension(Step.READ.name()).deleteRow(Map.of("SubscriberKey", "k50"));

      killDuringEveryStep(api);
      assertThat(listKeys(api, Step.DELETE)).hasSize(90);
      assertThat(listKeys(api, Step.POLL)).hasSize(90);
      assertThat(listKeys(api, Step.ROW_ERRORS)).hasSize(99);
      assertThat(listKeys(api, Step.FINAL_COUNT)).hasSize(100).contains("k109");

      try (TestHistory history = new TestHistory(directory, yaml)) {
        // The delta from the cursor has none of the keys that the killed process sent.
        List<String> expectedKeys = loadKeys(history, 0, 95);
        assertThat(history.run("deliver").expectStatus(0).err())
            .containsOnlyOnce("may still apply")
            .contains("upsert to the data extension SUBMISSION");
        api.getQueue().executeAll();
        for (Step step : EnumSet.complementOf(EnumSet.of(Step.SUBMISSION))) {
          assertThat(listKeys(api, step))
              .as(step.name())
              .containsExactlyInAnyOrderElementsOf(expectedKeys);
        }

        assertThat(listKeys(api, Step.SUBMISSION)).contains("k109");
        history.run("deliver", Step.SUBMISSION.name()).expectStatus(0);
        assertThat(listKeys(api, Step.SUBMISSION))
            .containsExactlyInAnyOrderElementsOf(expectedKeys);
      }
    }
  }

  private void killDuringEveryStep(FakeDataExtensionApi api) throws IOException {
    Path logFile = directory.resolve("process.log");
    Process process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "--enable-native-access=ALL-UNNAMED",
                "--sun-misc-unsafe-memory-access=allow",
                "-Djava.io.tmpdir=" + Files.createTempDirectory(directory, "tmp"),
                "-cp",
                System.getProperty("java.class.path"),
                DeliveryProcess.class.getName())
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(logFile.toFile())
            .start();
    try {
      for (Step step : Step.values()) {
        AtomicBoolean isReached = new AtomicBoolean();
        Runnable blockCall =
            () ->
                api.runDuringNextCall(
                    step.call,
                    () -> {
                      isReached.set(true);
                      process.onExit().join();
                    });
        if (step == Step.FINAL_COUNT) {
          api.runDuringNextCall(Call.STATUS, blockCall);
        } else {
          blockCall.run();
        }
        api.getQueue().setPaused(step == Step.POLL);
        api.getQueue().failRows(row -> step == Step.ROW_ERRORS && row.containsValue("k105"), false);
        process.outputWriter(UTF_8).append(step.name()).append('\n').flush();
        TestEnvironment.await()
            .alias(step.name())
            .failFast(() -> assertThat(process.isAlive()).as(Files.readString(logFile)).isTrue())
            .untilTrue(isReached);
      }
    } finally {
      process.toHandle().destroyForcibly();
      process.onExit().join();
    }
    assertThat(process.exitValue()).isEqualTo(137);
  }

  private static List<String> listKeys(FakeDataExtensionApi api, Step step) {
    return api.getDataExtension(step.name()).listValues("SubscriberKey");
  }

  private static List<String> loadKeys(TestHistory history, int start, int end) {
    List<String> keys = IntStream.range(start, end).mapToObj(index -> "k" + index).toList();
    byte[] csv = ("SubscriberKey\n" + String.join("\n", keys) + "\n").getBytes(UTF_8);
    history.runWithInput(csv, "load", "-", "--table", "audience", "--snapshot").expectStatus(0);
    return keys;
  }
}
