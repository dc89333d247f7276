package dev.longview.service.ingest.identity;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class FillerIdsTest {
  private static final Row OTHER_PERSON = createSend(1, 502, "bob", 0);

  @Test
  void keepsIdWhoseKeyWasMigrated() {
    assertThat(isFiller(createSend(1, 501, "old", 0), createSend(1, 501, "new", 0), OTHER_PERSON))
        .isFalse();
    assertThat(
            isFiller(
                OTHER_PERSON,
                createEvent(BuiltInTables.OPENS, 1, 501, "old", 0),
                createEvent(BuiltInTables.OPENS, 1, 501, "new", 60)))
        .isFalse();
  }

  @Test
  void keepsIdThatWasAssignedAgainDuringJob() {
    assertThat(isFiller(createSend(1, 501, "ada", 0), createSend(2, 501, "cy", 60))).isFalse();
  }

  @Test
  void keepsIdWithVariantsOfOneKey() {
    assertThat(
            isFiller(
                createSend(1, 501, "zo\u00EB", 0),
                createSend(1, 501, "ZOE\u0308", 1),
                createSend(1, 501, "zo\u00EB ", 2)))
        .isFalse();
  }

  @Test
  void detectsOnlyIdOfLoadWithTwoKeysInOneBatch() {
    assertThat(isFiller(createSend(1, 501, "ada", 0), createSend(1, 501, "cy", 0))).isTrue();
  }

  @Test
  void detectsIdWithTwoSendsInOneBatch() {
    assertThat(isFiller(createSend(1, 501, "ada", 0), createSend(1, 501, "cy", 1), OTHER_PERSON))
        .isTrue();
  }

  @Test
  void detectsThirdKeyAfterOtherRows() {
    assertThat(
            isFiller(
                createSend(1, 501, "ada", 0),
                createSend(2, 501, "cy", 0),
                OTHER_PERSON,
                createSend(3, 501, "dee", 0)))
        .isTrue();
  }

  private static boolean isFiller(Row... events) {
    FillerIds fillerIds = new FillerIds();
    for (Row event : events) {
      fillerIds.observe(event);
    }
    assertThat(fillerIds.isEmpty()).isNotEqualTo(fillerIds.contains(501));
    return fillerIds.contains(501);
  }

  private static Row createSend(long batchId, long subscriberId, String key, int second) {
    return createEvent(BuiltInTables.SENT, batchId, subscriberId, key, second);
  }

  private static Row createEvent(
      TableDefinition table, long batchId, long subscriberId, String key, int second) {
    return new Row(table)
        .with("JobID", 7)
        .with("ListID", 2)
        .with("BatchID", batchId)
        .with("SubscriberID", subscriberId)
        .with("SubscriberKey", key)
        .with("EventDate", Instant.ofEpochSecond(1_700_000_000 + second))
        .complete();
  }
}
