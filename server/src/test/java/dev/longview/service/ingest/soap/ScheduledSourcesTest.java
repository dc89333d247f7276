package dev.longview.service.ingest.soap;

import static java.time.temporal.ChronoUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.interop.TestEnvironment;
import dev.longview.source.sftp.LocalSftpServer;
import dev.longview.source.soap.fake.FakeEvent;
import dev.longview.source.soap.fake.FakeMarketingCloud;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.RunningService;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Tests the scheduled fetches of {@code run}, from {@link FakeMarketingCloud} and an SSHD server.
 */
class ScheduledSourcesTest {
  private final Instant start = Instant.now();

  @TempDir Path directory;

  @Test
  void pollsBothSourcesAtStartupAndAfterTheirIntervals() throws IOException {
    try (FakeMarketingCloud cloud = new FakeMarketingCloud();
        LocalSftpServer server = new LocalSftpServer(directory.resolve("server"));
        TestHistory history = new TestHistory(directory, formatSettings(cloud, server))) {
      FakeEvent first = FakeEvent.createSentEvent(1, 1, getInstantAtHour(-2));
      cloud.addEvents(first);
      exportComplaint(server, 1, getInstantAtHour(-1));

      try (RunningService service = RunningService.start(history, directory)) {
        awaitScheduledLoads(history, 1);
        assertThat(querySubscriberIds(history, "sent")).containsExactly(1L);
        assertThat(querySubscriberIds(history, "complaints")).containsExactly(1L);

        cloud.addEvents(
            FakeEvent.createSentEvent(1, 2, getInstantAtHour(1)),
            first.toOpenEvent(getInstantAtHour(2)));
        exportComplaint(server, 2, getInstantAtHour(3));
        history.setClock(getInstantAtHour(7));
        awaitScheduledLoads(history, 2);

        assertThat(querySubscriberIds(history, "sent")).containsExactlyInAnyOrder(1L, 2L);
        assertThat(querySubscriberIds(history, "opens")).containsExactly(1L);
        assertThat(querySubscriberIds(history, "complaints")).containsExactlyInAnyOrder(1L, 2L);
        assertThat(server.getDownloadCount()).isEqualTo(2);
        assertThat(listLoads(history)).hasSize(4).allMatch(load -> load.version() == null);
        assertThat(service.readMetric("longview_duty_failures{duty=\"pull\"}")).isZero();
        assertThat(service.readMetric("longview_duty_failures{duty=\"sftp\"}")).isZero();
      }
    }
  }

  /** The short retention keeps the first pull from requesting two years of events. */
  private static String formatSettings(FakeMarketingCloud cloud, LocalSftpServer server) {
    return AccountFixtures.formatSettings(cloud.getUrl())
        + """
          sftp: {host: "%s", port: %d, user: "%s", password: %s, host_key: "%s", settle: 1 second}
        retention: {period: 7 days}
        """
            .formatted(
                server.getHost(),
                server.getPort(),
                LocalSftpServer.USER,
                LocalSftpServer.PASSWORD,
                server.getFingerprint());
  }

  private static void exportComplaint(LocalSftpServer server, int subscriberId, Instant date)
      throws IOException {
    Files.writeString(
        server.getExportDirectory().resolve("Complaints_" + subscriberId + ".csv"),
        "JobID,ListID,BatchID,SubscriberID,EventDate\n1,7,1," + subscriberId + "," + date + "\n");
  }

  private static void awaitScheduledLoads(TestHistory history, int expectedCountPerSource) {
    for (String command : List.of(WriteOperation.SCHEDULED_PULL, WriteOperation.PICK_UP)) {
      TestEnvironment.await()
          .untilAsserted(() ->
              assertThat(listLoads(history))
                  .filteredOn(load -> load.command().equals(command))
                  .hasSize(expectedCountPerSource)
                  .allMatch(WriteOperation::hasSucceeded));
    }
  }

  /** Omits the first part of a pull that continued under a new id after an SFTP load. */
  private static List<WriteOperation> listLoads(TestHistory history) {
    return WriteOperation.listAll(history.getRuntime().getReadModel().getMetadataStore()).stream()
        .filter(load -> load.outcome() != WriteOperation.Outcome.PARTIAL)
        .toList();
  }

  private static List<Object> querySubscriberIds(TestHistory history, String table) {
    return history.queryRows(table).stream().map(row -> row.get("SubscriberID")).toList();
  }

  private Instant getInstantAtHour(int hourOffset) {
    return start.plus(hourOffset, HOURS);
  }
}
