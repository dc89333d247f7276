package dev.longview.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * The long run of the fault harness, and mutation tests that show that the harness detects a broken
 * Longview.
 */
@EnabledIfSystemProperty(
    named = "faults",
    matches = "\\d+",
    disabledReason = "-Dfaults=200 runs it")
class LongFaultsIT {
  private static final int MAX_ROUNDS = 10;

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path directory;

  private final long seed = Long.getLong("seed", 1);

  @Test
  void losesNoData() throws Exception {
    String[] deployments =
        System.getProperty("deployments", "commands,service,cluster").split(",", -1);
    int defaultCount = Math.ceilDiv(Integer.getInteger("faults"), deployments.length);
    Map<String, Integer> faultCountsByDeployment = new LinkedHashMap<>();
    for (String deployment : deployments) {
      String[] nameAndCount = deployment.split(":", 2);
      faultCountsByDeployment.put(
          nameAndCount[0],
          nameAndCount.length == 1 ? defaultCount : Integer.parseInt(nameAndCount[1]));
    }

    assertThat(new LongRun(directory, seed, faultCountsByDeployment).runDeployments())
        .as("failed deployments, whose files are in %s", directory)
        .isEmpty();
  }

  @Test
  void detectsViolationWithoutExactlyOnce() throws Exception {
    compilePatchedClass(
        "streams/StreamsSettings.java",
        "StreamsConfig.EXACTLY_ONCE_V2",
        "StreamsConfig.AT_LEAST_ONCE");
    // Longview's own producer requires a transactional.id, so the mutant would not start.
    compilePatchedClass(
        "storage/kafka/UniqueIdProducer.java",
        "super\\(addIdSuffix\\(settings\\)",
        "super(settings");

    try (Deployment deployment =
        new KilledLoadDeployment(directory, "history", new Random(seed), fault -> {})) {
      assertViolationDetected(new Harness(deployment, 100_000));
    }
  }

  @Test
  void detectsViolationWithoutFlushBeforeCommit() throws Exception {
    compilePatchedClass(
        "streams/processor/DeduplicationProcessor.java",
        "(void beforeCommit\\(\\) \\{\\s*)pendingRows\\.flush\\(\\);",
        "$1");

    try (Deployment deployment =
        new ServiceDeployment(directory, false, new Random(seed), fault -> {})) {
      assertViolationDetected(new Harness(deployment, 1000));
    }
  }

  private static void assertViolationDetected(Harness harness) throws Exception {
    harness.start();
    assertThatThrownBy(
            () -> {
              for (int round = 0; round < MAX_ROUNDS; round++) {
                harness.runRound(RoundPlan.of());
              }
            })
        .isInstanceOf(AssertionError.class)
        .satisfies(caught -> System.out.println("Caught: " + caught.getMessage()))
        .hasMessageFindingMatch("lost: |duplicated: ");
  }

  /**
   * Compiles a modified copy of a class, which the deployment's processes then load instead of the
   * original.
   */
  private void compilePatchedClass(String sourcePath, String pattern, String replacement)
      throws IOException {
    Path original = Path.of("../streams-app/src/main/java/dev/longview").resolve(sourcePath);
    String text = Files.readString(original);
    assertThat(text).containsPattern(pattern);
    Path patchedClassDirectory = Files.createDirectories(directory.resolve("patched"));
    Path copy =
        Files.writeString(
            patchedClassDirectory.resolve(original.getFileName()),
            text.replaceFirst(pattern, replacement));
    String[] options = {
      "-proc:none",
      "-cp",
      System.getProperty("java.class.path"),
      "-d",
      patchedClassDirectory.toString(),
      copy.toString()
    };
    assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, options)).isZero();
  }
}
