package dev.longview.schema.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import org.junit.jupiter.api.Test;

class ProvisionalKeyTest {
  private static final Instant TIME = Instant.ofEpochSecond(1_700_000_000);

  private static Row createEvent(TableDefinition table) {
    return new Row(table).with("JobID", 1).with("EventDate", TIME).with("SubscriberKey", "ABC");
  }

  @Test
  void fillsMissingIdsWithStableNegativeValues() {
    Row send = createEvent(BuiltInTables.SENT).complete();

    // The SHA-256 hash of "abc" starts with these bytes.
    assertThat(send.toMap())
        .containsEntry("SubscriberID", 0xba7816bf8f01cfeaL)
        .containsEntry("ListID", -1_700_000_000L)
        .containsEntry("BatchID", -1_700_000_000L);
    assertThat(ProvisionalKey.isProvisional(send)).isTrue();
    assertThat(createEvent(BuiltInTables.OPENS).complete().toMap()).containsEntry("BatchID", -1L);
  }

  @Test
  void treatsBatchZeroAsFillerOnlyWithAnotherZero() {
    Row send = createEvent(BuiltInTables.SENT).with("SubscriberID", 5).with("BatchID", 0);

    assertThat(ProvisionalKey.isProvisional(send.with("ListID", 12).complete())).isFalse();
    assertThat(send.with("ListID", 0).complete().toMap())
        .containsEntry("ListID", -1_700_000_000L)
        .containsEntry("BatchID", -1_700_000_000L)
        .containsEntry("SubscriberID", 5L);
  }

  @Test
  void rejectsEventThatIdentifiesNoSubscriber() {
    Row send =
        createEvent(BuiltInTables.SENT)
            .with("SubscriberKey", null)
            .with("ListID", 1)
            .with("BatchID", 1);

    assertThatThrownBy(send::complete).hasMessage("SubscriberID is missing");
    assertThatThrownBy(() -> send.with("SubscriberID", 0).complete())
        .hasMessage("SubscriberID 0 is a filler, and SubscriberKey is missing");
  }

  @Test
  void suppliesOnlyTheIdsOfEvents() {
    assertThat(ProvisionalKey.canSupply(BuiltInTables.CLICKS, "ListID")).isTrue();
    assertThat(ProvisionalKey.canSupply(BuiltInTables.CLICKS, "JobID")).isFalse();
    assertThat(ProvisionalKey.canSupply(BuiltInTables.SUBSCRIBERS, "SubscriberID")).isFalse();
  }
}
