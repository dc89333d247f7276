package dev.longview.server.scheduler;

import static dev.longview.interop.TestEnvironment.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.embedded.broker.EmbeddedBroker;
import dev.longview.embedded.registry.RegistryEndpoint;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.OutputGuard;
import dev.longview.schema.registry.LocalSchemaRegistry;
import dev.longview.testing.Events;
import dev.longview.testing.RunningService;
import dev.longview.testing.TestHistory;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ScheduledBackupsTest {
  private static final String AGE_METRIC = "longview_backup_age_seconds";
  private static final String LEADER_METRIC = "longview_duty_held{duty=\"backup\"}";

  @TempDir Path directory;

  @Test
  void createsAndRotatesBackupsOnceHistoryHasRows() {
    String config =
        "backup: {directory: '%s', every: 1 second, keep: 2}"
            .formatted(directory.resolve("backups"));
    try (TestHistory history = new TestHistory(directory, config);
        RunningService service = RunningService.start(history, directory)) {
      await().until(() -> service.get("", "metrics").body().contains(AGE_METRIC + " +Inf"));
      assertThat(directory.resolve("backups")).doesNotExist();

      history.load(List.of(Events.createOpen(1, 1, 0).toRow()));

      await()
          .untilAsserted(() ->
              assertThat(listBackupNames())
                  .hasSize(2)
                  .noneMatch(name -> name.contains("-000001-")));
      await().ignoreExceptions().until(() -> Double.isFinite(service.readMetric(AGE_METRIC)));
    }
  }

  @Test
  void sharesScheduleAcrossClusterInstances(@TempDir Path brokerDirectory) {
    try (EmbeddedBroker broker = EmbeddedBroker.start(brokerDirectory);
        RegistryEndpoint registry = new RegistryEndpoint(new LocalSchemaRegistry(), 0)) {
      String config =
          """
          kafka: {bootstrap.servers: '%s'}
          registry: {url: '%s'}
          topics: {partitions: 1}
          backup: {directory: '%s'}
          """
              .formatted(
                  broker.getBootstrapServers(), registry.getUrl(), directory.resolve("backups"));
      try (TestHistory first = new TestHistory(directory.resolve("first"), config);
          TestHistory second = new TestHistory(directory.resolve("second"), config)) {
        first.load(List.of(Events.createOpen(1, 1, 0).toRow()));
        try (RunningService service = RunningService.start(first, directory)) {
          await().ignoreExceptions().until(() -> Double.isFinite(service.readMetric(AGE_METRIC)));
          assertThat(service.readMetric(LEADER_METRIC)).isOne();
          await()
              .until(() ->
                  second
                      .run("status", "--format=json")
                      .parseJson()
                      .at("/backup/state")
                      .asText()
                      .equals("ok"));
        }

        runScheduledBackup(second);
        assertThat(listBackupNames()).hasSize(1);
        runScheduledBackup(second.setClock(Instant.now().plus(Duration.ofHours(25))));
        assertThat(listBackupNames()).hasSize(2);
      }
    }
  }

  @Test
  void rejectsBackupDirectoryInsideDataDirectory() {
    String config =
        "backup: {directory: '%s'}".formatted(directory.resolve("longview-data/backups"));
    try (TestHistory history = new TestHistory(directory, config)) {
      assertThat(history.run("run", "--port=0").expectStatus(2).err())
          .contains("inside the data directory");
    }
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void doesNotPostponePeriodicTaskAfterClockWasAhead() {
    AtomicInteger runCount = new AtomicInteger();
    try (TestHistory history = new TestHistory(directory, "")) {
      PeriodicTask task =
          new PeriodicTask(
              history.getRuntime(), "task", Duration.ofHours(1), runCount::incrementAndGet);
      history.setClock(Instant.now().plus(Duration.ofDays(40)));
      task.runOnce();
      history.setClock(Instant.now());
      task.runOnce();
      task.runOnce();
    }
    assertThat(runCount).hasValue(2);
  }

  private static void runScheduledBackup(TestHistory history) {
    HistoryRuntime runtime = history.getRuntime();
    new ScheduledBackups(
            runtime,
            runtime.getRuntimeSettings().service().backup().orElseThrow(),
            new OutputGuard(runtime.getDataDirectory().getRoot(), List.of()))
        .runOnce();
  }

  private List<String> listBackupNames() {
    String[] names =
        directory.resolve("backups").toFile().list((_, name) -> name.startsWith("longview-"));
    return names == null ? List.of() : List.of(names);
  }
}
