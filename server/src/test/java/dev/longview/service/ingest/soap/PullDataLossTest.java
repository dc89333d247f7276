package dev.longview.service.ingest.soap;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.source.soap.fake.FakeEvent;
import dev.longview.source.soap.fake.FakeMarketingCloud;
import dev.longview.storage.metadata.DataLoss;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PullDataLossTest {
  @Test
  void refetchesLostDayReadByEarlierPull(@TempDir Path directory) throws IOException {
    Instant now = Instant.parse("2026-06-01T18:00:00Z");
    Instant lostTime = now.minus(Duration.ofDays(20));
    try (FakeMarketingCloud cloud = new FakeMarketingCloud();
        TestHistory history =
            new TestHistory(directory, AccountFixtures.formatSettings(cloud.getUrl()))
                .setClock(now)) {
      cloud.addEvents(FakeEvent.createSentEvent(1, 1, lostTime));
      cloud.addEvents(FakeEvent.createSentEvent(2, 1, now.minusSeconds(60)));
      history.run("pull", "--from=2026-05-01").expectStatus(0);
      cloud.addEvents(FakeEvent.createSentEvent(1, 2, lostTime));
      KafkaMetadataStore metadataStore = history.getRuntime().getKafkaRuntime().getMetadataStore();
      LocalDate lostDay = LocalDate.parse("2026-05-12");
      DataLoss loss =
          new DataLoss(
              "sent",
              lostDay,
              lostDay,
              DataLoss.Cause.UNDO,
              WriteOperation.getLastId(metadataStore),
              now,
              Map.of());
      metadataStore.put(MetadataTypes.DATA_LOSS, loss.getId(), loss);
      history.run("status").expectStatus(3);

      history.run("pull").expectStatus(0);

      assertThat(history.queryRows("sent")).hasSize(3);
      history.run("status").expectStatus(0);
    }
  }
}
