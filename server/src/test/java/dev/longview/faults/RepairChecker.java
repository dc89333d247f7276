package dev.longview.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.testing.TestHistory.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

/** Follows a report of damaged Kafka files as a user would, and checks each step. */
final class RepairChecker {
  private static final String REPAIR_HINT = "`longview repair`";

  private final EmbeddedDeployment deployment;
  private final InvariantChecker invariantChecker;
  private int repairCount;

  RepairChecker(EmbeddedDeployment deployment, InvariantChecker invariantChecker) {
    this.deployment = deployment;
    this.invariantChecker = invariantChecker;
  }

  static boolean reportsDamage(Result result) {
    return result.status() == 1 && result.err().contains(REPAIR_HINT);
  }

  /** Starts a writer on damaged files, and returns its refusal, which must have changed no file. */
  Optional<Result> startWriter() throws IOException {
    Map<Path, Long> checksumsBefore = computeLogChecksums();
    Optional<Result> damageReport = deployment.startWriter().filter(RepairChecker::reportsDamage);
    if (damageReport.isPresent()) {
      assertThat(computeLogChecksums())
          .as("Kafka's files after the damage report: %s", damageReport.get().err())
          .isEqualTo(checksumsBefore);
    }
    return damageReport;
  }

  /**
   * Checks the commands that must work before a repair, runs {@code repair}, and returns whether it
   * reported a loss.
   */
  boolean repairHistory() throws IOException {
    deployment.stop();
    Result status = deployment.runStandalone("status", "--format", "json").expectStatus(3);
    assertThat(status.out() + status.err()).as("status of a damaged history").contains(REPAIR_HINT);
    invariantChecker.checkSurvivingRows(arguments -> {
      Result query = deployment.runStandalone(arguments);
      assertThat(query.err())
          .as("the warning of a query on a damaged history")
          .contains(REPAIR_HINT);
      return query;
    });
    Path backupDirectory = deployment.directory.resolve("backups/" + ++repairCount);
    deployment.runStandalone("backup", backupDirectory.toString()).expectStatus(0);
    assertThat(backupDirectory.resolve("manifest.sha256")).exists();

    Result repair = deployment.runStandalone("repair", "--format", "json");
    Files.writeString(
        deployment.directory.resolve("logs/repair-" + repairCount + ".txt"),
        repair.out() + repair.err());
    assertThat(repair.status()).as("exit status of repair, after:%n%s", repair.err()).isIn(0, 3);
    deployment.log(
        "repair %d exited %d: %d rows restored, %d lost",
        repairCount,
        repair.status(),
        repair.parseJson().required("restored_rows").asLong(),
        repair.parseJson().required("lost_rows").asLong());
    if (repair.status() == 3) {
      assertThat(repair.err()).as("the list of losses").isNotBlank();
    } else {
      assertThat(repair.parseJson().required("lost_rows").asLong())
          .as("lost_rows at exit status 0")
          .isZero();
    }
    if (repairCount % 4 == 1) {
      Result repeated = deployment.runStandalone("repair", "--format", "json").expectStatus(0);
      assertThat(repeated.parseJson().required("restored_rows").asLong())
          .as("restored_rows of a second repair")
          .isZero();
    }
    return repair.status() == 3;
  }

  private Map<Path, Long> computeLogChecksums() throws IOException {
    Map<Path, Long> checksums = new TreeMap<>();
    try (Stream<Path> paths = Files.walk(deployment.dataDirectory.resolve("kafka"))) {
      for (Path file : paths.filter(Files::isRegularFile).toList()) {
        CRC32C checksum = new CRC32C();
        checksum.update(Files.readAllBytes(file));
        checksums.put(file, checksum.getValue());
      }
    }
    return checksums;
  }
}
