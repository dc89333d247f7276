package dev.longview.service.ingest.soap;

import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.RowSink;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.ingest.identity.PulledLists;
import dev.longview.source.soap.EventType;
import dev.longview.source.soap.SoapClient;
import dev.longview.storage.metadata.WriteOperation;
import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Gatherers;

/**
 * Stages pulled events. The API gives most of them no ListID or SubscriberID. Identity resolution
 * takes those from the stored sends, and this class from the sends that only the API has.
 */
final class EventEnricher {
  /** A lookup in the read model costs about the same for one event as for thousands. */
  static final int BATCH_SIZE = 25_000;

  /** Bounds the memory and the requests of {@link #retryProvisionalEvents}, for each table. */
  private static final int MAX_RETRIED_EVENTS = 100_000;

  private final HistoryRuntime runtime;
  private final SoapClient api;
  private final RowSink sink;

  EventEnricher(HistoryRuntime runtime, SoapClient api, RowSink sink) {
    this.runtime = runtime;
    this.api = api;
    this.sink = sink;
  }

  /** Stages or rejects each of {@code events}, which lack their ListID or SubscriberID. */
  void enrichEvents(List<Row> events) {
    SendLookup sendLookup = new SendLookup(runtime.getReadModel(), api, events);
    PulledLists.adoptStoredLists(runtime.getReadModel(), events);
    for (Row event : events) {
      if (SendLookup.hasSubscriberKey(event)) {
        sendLookup.tryFillRecipientIds(event);
        stageEvent(event);
      } else {
        PulledRows.rejectRow(
            sink, event, "SubscriberKey is missing, so the event can't be matched to its send");
      }
    }
  }

  /**
   * Looks up again the provisional events that {@code pulls} have stored, newest first, and stages
   * those whose send the API now has. An event older than a day is retried only once a day, because
   * a send that is missing for a day is usually missing permanently.
   */
  void retryProvisionalEvents(List<WriteOperation> pulls) {
    if (pulls.isEmpty()) {
      return;
    }
    ZonedDateTime now = runtime.getClock().instant().atZone(runtime.getSettings().zone());
    Instant midnight = now.truncatedTo(ChronoUnit.DAYS).toInstant();
    boolean retriedToday =
        pulls.stream().anyMatch(pull -> pull.hasSucceeded() && pull.startedAt().isAfter(midnight));
    Instant loadedAfter = retriedToday ? now.toInstant().minus(Duration.ofDays(1)) : Instant.EPOCH;
    for (EventType type : EventType.values()) {
      if (type.isResponse()) {
        readProvisionalEvents(type.getTable(), pulls, loadedAfter).stream()
            .gather(Gatherers.windowFixed(BATCH_SIZE))
            .forEach(this::stageResolvableEvents);
      }
    }
  }

  void stageEvent(Row event) {
    event.setHasClientId(true);
    PulledRows.stageOrReject(sink, event);
  }

  private List<Row> readProvisionalEvents(
      TableDefinition table, List<WriteOperation> pulls, Instant loadedAfter) {
    List<Row> events = new ArrayList<>();
    try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
      snapshot.forEachRevision(
          table,
          Revisions.CURRENT,
          "least(ListID, SubscriberID) < 0 AND BatchID >= 0 AND _loaded_at > ? AND _load IN (SELECT unnest(?)) ORDER BY _loaded_at DESC LIMIT "
              + MAX_RETRIED_EVENTS,
          stored -> events.add(stored.row().duplicate()),
          loadedAfter,
          pulls.stream().map(WriteOperation::id).toList());
    }
    return events;
  }

  private void stageResolvableEvents(List<Row> events) {
    SendLookup sendLookup = new SendLookup(runtime.getReadModel(), api, events);
    for (Row event : events) {
      if (sendLookup.tryFillRecipientIds(event)) {
        stageEvent(event);
      }
    }
  }
}
