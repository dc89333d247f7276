package dev.longview.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.config.Settings;
import dev.longview.config.SettingsFile;
import dev.longview.storage.record.Provenance;
import dev.longview.testing.Events;
import java.lang.reflect.Field;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.processor.internals.StreamTask;
import org.junit.jupiter.api.Test;

/** KAFKA-21847: Streams keeps the punctuators of a task that it suspends and resumes. */
class ResumedTaskTest {
  @Test
  void writesTombstonesWithCurrentVersionAfterTaskResumes() throws Exception {
    Settings settings = SettingsFile.parse("zone: UTC\nretention: {period: 10 days}");
    try (TableDriver driver = new TableDriver(settings, Events.START)) {
      TopologyTestDriver streams = driver.getTopologyDriver();
      StreamTask task = getTask(streams);
      driver.load(List.of(Events.createOpen(1, 1, 0).toRow()));

      task.suspend();
      task.resume();
      task.completeRestoration(_ -> {});
      for (int subscriber = 2; subscriber <= 5; subscriber++) {
        driver.load(List.of(Events.createOpen(1, subscriber, 0).toRow()));
      }
      driver.advanceClock(Duration.ofDays(20));
      streams.advanceWallClockTime(Duration.ofSeconds(1));

      assertThat(driver.readNewHistoryRecords("opens"))
          .filteredOn(record -> record.value() == null)
          .extracting(record -> Provenance.of(record.headers()).version())
          .containsExactly(6L, 6L, 6L, 6L, 6L);
    }
  }

  /** {@link TopologyTestDriver} has no method that suspends its task. */
  private static StreamTask getTask(TopologyTestDriver streams)
      throws ReflectiveOperationException {
    Field field = TopologyTestDriver.class.getDeclaredField("task");
    field.setAccessible(true);
    return (StreamTask) field.get(streams);
  }
}
