package dev.longview.service.ingest.identity;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Row;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class IdResolverTest {
  private static final long START_SECOND = 1_700_000_000;
  private static final long SUBSCRIBER_ID = 501;

  private final List<EventTable> tables =
      EventTable.listAll(List.of(BuiltInTables.SENT, BuiltInTables.OPENS));

  @Test
  void keepsRepeatSendsDistinctEvenWithOneBatchId() {
    assertThat(resolveIds(createSend(0, null, 1), createSend(3600, null, 1)))
        .containsExactly(
            new Ids(-START_SECOND, 1, SUBSCRIBER_ID),
            new Ids(-START_SECOND - 3600, 1, SUBSCRIBER_ID));
  }

  @Test
  void mergesSendsOfOneBatchWhoseTimesWereRoundedDifferently() {
    assertThat(resolveIds(createSend(1, null, 1), createSend(0, 12, 1)))
        .containsExactly(new Ids(12, 1, SUBSCRIBER_ID));
  }

  @Test
  void infersBatchIdOnlyIfOneSendPrecedesTheOpen() {
    List<Ids> ids =
        resolveIds(
            createOpen(-3600, null, null),
            createOpen(-1, null, null),
            createOpen(60, null, null),
            createOpen(7200, null, null),
            createSend(0, 12, 1),
            createSend(3600, 12, 2));

    assertThat(ids.subList(0, 4))
        .extracting(Ids::batchId)
        .containsExactly(-1L, 1L, 1L, -START_SECOND - 3600);
    assertThat(ids.subList(0, 4)).extracting(Ids::listId).containsExactly(-1L, 12L, 12L, 12L);
  }

  @Test
  void takesIdsFromAnotherOpenIfTheSendLacksThem() {
    List<Ids> ids =
        resolveIds(createOpen(60, 12, 1), createOpen(120, null, null), createSend(0, null, null));

    assertThat(ids)
        .containsExactly(
            new Ids(12, 1, SUBSCRIBER_ID),
            new Ids(12, 1, SUBSCRIBER_ID),
            new Ids(-START_SECOND, -START_SECOND, SUBSCRIBER_ID));
  }

  @Test
  void keepsSimultaneousOpensOfTwoBatchesDistinct() {
    assertThat(resolveIds(createOpen(0, null, null), createOpen(0, 12, 1), createOpen(0, 12, 2)))
        .extracting(Ids::batchId)
        .containsExactly(1L, 2L);
  }

  /** Returns the ids of the opens, and then those of the sends. */
  private static List<Ids> resolveIds(EventCopy... copies) {
    return IdResolver.resolveEvents(new ArrayList<>(List.of(copies)), SUBSCRIBER_ID).stream()
        .map(MergedEvent::getResolved)
        .toList();
  }

  private EventCopy createSend(long second, @Nullable Integer listId, @Nullable Integer batchId) {
    return createCopy(tables.getFirst(), second, listId, batchId);
  }

  private EventCopy createOpen(long second, @Nullable Integer listId, @Nullable Integer batchId) {
    return createCopy(tables.getLast(), second, listId, batchId);
  }

  private static EventCopy createCopy(
      EventTable table, long second, @Nullable Integer listId, @Nullable Integer batchId) {
    Row row =
        new Row(table.getDefinition())
            .with("JobID", 1)
            .with("ListID", listId)
            .with("BatchID", batchId)
            .with("SubscriberKey", "ada")
            .with("EventDate", Instant.ofEpochSecond(START_SECOND + second));
    return EventCopy.of(table, row.complete(), EventCopy.Origin.STAGED, Long.MAX_VALUE, 1);
  }
}
