package dev.longview.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.runtime.DataDirectory;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.TopicReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** The short run of the fault harness. */
@Tag("slow")
class FaultsIT {
  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path directory;

  private final List<Fault> injectedFaults = new ArrayList<>();

  @Test
  void losesNoDataWhenServiceIsKilledAndFilesAreDamaged() throws Exception {
    try (Deployment deployment =
        new ServiceDeployment(directory, false, new Random(1), injectedFaults::add)) {
      Harness harness = new Harness(deployment, 1000);
      harness.start();
      harness.runRound(RoundPlan.of(Fault.REVOKE_TASKS, Fault.REVIVE_TASK));
      harness.runRound(
          RoundPlan.of(Fault.DELETE_PARTITION_DIRECTORY, Fault.TRUNCATE_SEGMENT_MID_BATCH));
      harness.verify();
    }

    assertThat(injectedFaults)
        .contains(Fault.KILL_SERVICE, Fault.REVOKE_TASKS, Fault.TRUNCATE_SEGMENT_MID_BATCH)
        .containsAnyOf(Fault.REVIVE_TASK, Fault.RECREATE_TASK);
  }

  @Test
  void losesNoDataWhenClusterNetworkIsPartitioned() throws Exception {
    try (Deployment deployment =
        new ClusterDeployment(directory, new Random(1), injectedFaults::add)) {
      Harness harness = new Harness(deployment, 1000);
      harness.start();
      harness.runRound(RoundPlan.of(Fault.PARTITION_INSTANCE, Fault.PARTITION_BROKERS));
      harness.verify();
    }

    assertThat(injectedFaults).contains(Fault.PARTITION_INSTANCE, Fault.PARTITION_BROKERS);
  }

  @Test
  void avoidsFullStateRestorationAfterKilledLoad() throws Exception {
    try (KilledLoadDeployment deployment =
        new KilledLoadDeployment(directory, "changelog", new Random(2), injectedFaults::add)) {
      Harness harness = new Harness(deployment, 20_000);
      harness.start();
      long initialRecordCount = countChangelogRecords(deployment);

      harness.runRound(RoundPlan.of());

      long restoredCount =
          deployment
              .getRuntime()
              .getKafkaRuntime()
              .getTopologyClient()
              .getStreams()
              .getRestoredRecordCount();
      long writtenCount = countChangelogRecords(deployment) - initialRecordCount;
      assertThat(injectedFaults).contains(Fault.KILL_COMMAND);
      assertThat(restoredCount)
          .as("records restored, of %d older ones", initialRecordCount)
          .isLessThan(Math.min(initialRecordCount, writtenCount));

      deployment.stop();
      DataDirectory.deleteTree(deployment.dataDirectory.resolve("state"));
      deployment.recover();
      harness.verify();
      long fullRestoreCount =
          deployment
              .getRuntime()
              .getKafkaRuntime()
              .getTopologyClient()
              .getStreams()
              .getRestoredRecordCount();
      assertThat(fullRestoreCount)
          .as("records restored without the state directory")
          .isGreaterThan(initialRecordCount);
      System.out.printf(
          "Restored %d changelog records after kill -9, and %d without the state directory.%n",
          restoredCount, fullRestoreCount);
    }
  }

  private static long countChangelogRecords(CommandDeployment deployment) {
    KafkaClients kafkaClients = deployment.getRuntime().getKafkaRuntime().getKafkaClients();
    AtomicLong recordCount = new AtomicLong();
    try (TopicReader changelog =
        new TopicReader(
            kafkaClients,
            kafkaClients.listPartitions(List.of(kafkaClients.getTopics().getChangelogTopic())))) {
      changelog.readToEnd(record -> recordCount.incrementAndGet());
    }
    return recordCount.get();
  }
}
