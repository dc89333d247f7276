package dev.longview.service.ingest.nearmatch;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Rejection;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.RowSink;
import java.time.Duration;
import java.time.Instant;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** Tests the comparison of the files of one load with each other. */
class NearMatchGuardTest {
  private static final Instant SEND_TIME = Instant.parse("2026-03-01T15:00:00Z");

  private final NearMatchGuard guard =
      new NearMatchGuard(
          new RowSink() {
            @Override
            public void accept(Row row) {}

            @Override
            public void reject(Rejection rejection) {}
          },
          NearMatchGuard.Route.FILES);

  @Test
  void refusesFilesThatDifferOnlyInBatchEvenIfMostSendsAgree() {
    for (int batchId = 0; batchId <= 1; batchId++) {
      guard.beginFile("copy" + batchId + ".csv");
      addSends(1, 10, batchId, SEND_TIME, send -> send);
      addSends(2, 100, 5, SEND_TIME, send -> send);
    }

    assertThatThrownBy(() -> guard.check(null))
        .hasMessageContainingAll(
            "job 1", "copy0.csv and copy1.csv", "10 of the 10", "only in BatchID");
  }

  @Test
  void refusesOneShiftedFileAmongSeveral() {
    for (int fileIndex = 0; fileIndex < 4; fileIndex++) {
      guard.beginFile("copy" + fileIndex + ".csv");
      addSends(1, 10, 1, SEND_TIME.plus(Duration.ofHours(fileIndex == 3 ? 6 : 0)), send -> send);
    }

    assertThatThrownBy(() -> guard.check(null))
        .hasMessageContainingAll("copy3.csv", "6 hours later", "--zone");
  }

  @Test
  void refusesShiftedFileWithoutIds() {
    guard.beginFile("with.csv");
    addSends(1, 10, 1, SEND_TIME, send -> send);
    guard.beginFile("without.csv");
    addSends(
        1,
        10,
        -1,
        SEND_TIME.plus(Duration.ofHours(6)),
        send -> send.with("ListID", null).with("SubscriberID", null).complete());

    assertThatThrownBy(() -> guard.check(null))
        .hasMessageContainingAll("without.csv", "6 hours later");
  }

  @Test
  void acceptsCopiesResendsAndRowsWithoutRealIds() {
    guard.beginFile("first.csv");
    addSends(1, 10, 1, SEND_TIME, send -> send);
    guard.beginFile("copy.csv");
    addSends(1, 10, 1, SEND_TIME, send -> send);
    guard.beginFile("resend.csv");
    addSends(1, 10, 2, SEND_TIME.plusSeconds(3600), send -> send);
    guard.beginFile("provisional.csv");
    addSends(1, 10, -1, SEND_TIME, send -> send);
    guard.beginFile("missing.csv");
    addSends(1, 10, 0, SEND_TIME, send -> send.with("BatchID", null));
    for (int batchId = 0; batchId <= 1; batchId++) {
      guard.beginFile("filler" + batchId + ".csv");
      addSends(2, 10, batchId, SEND_TIME, send -> send.with("ListID", 0));
    }

    assertThatCode(() -> guard.check(null)).doesNotThrowAnyException();
  }

  private void addSends(
      long jobId, int sendCount, long batchId, Instant time, UnaryOperator<Row> modifyRow) {
    for (int subscriberId = 1; subscriberId <= sendCount; subscriberId++) {
      guard.accept(
          modifyRow.apply(
              new Row(BuiltInTables.SENT)
                  .with("JobID", jobId)
                  .with("ListID", 7)
                  .with("BatchID", batchId)
                  .with("SubscriberID", subscriberId)
                  .with("SubscriberKey", "member-" + subscriberId)
                  .with("EventDate", time)));
    }
  }
}
