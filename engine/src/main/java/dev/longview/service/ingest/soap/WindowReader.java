package dev.longview.service.ingest.soap;

import dev.longview.schema.table.Row;
import dev.longview.service.Progress;
import dev.longview.service.coverage.IntervalSet;
import dev.longview.service.ingest.LoadWriter;
import dev.longview.source.soap.EventType;
import dev.longview.source.soap.Page;
import dev.longview.source.soap.Query;
import dev.longview.source.soap.SoapClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * Reads time windows into a load, with periodic checkpoints. A window is declared complete only
 * after all its pages have been received, and each of their events is staged or rejected.
 */
final class WindowReader {
  private static final Duration CHECKPOINT_INTERVAL = Duration.ofMinutes(1);

  private final SoapClient api;
  private final LoadWriter loadWriter;
  private final EventEnricher eventEnricher;
  private final Checkpoints checkpoints;
  private final Progress progress;
  private final UnitTracker unitTracker;
  private final Runnable checkStagedEvents;

  private final List<Row> incompleteEvents = new ArrayList<>();
  private final List<Query.Window> receivedWindows = new ArrayList<>();
  private final CompletedWindows completedWindows = new CompletedWindows();
  private long lastCheckpointNanos = System.nanoTime();
  private long readWindowCount;

  /** {@code checkStagedEvents} runs before rows are stored, and throws if they must not be. */
  WindowReader(
      SoapClient api,
      LoadWriter loadWriter,
      EventEnricher eventEnricher,
      Checkpoints checkpoints,
      Progress progress,
      UnitTracker unitTracker,
      Runnable checkStagedEvents) {
    this.checkpoints = checkpoints;
    this.api = api;
    this.loadWriter = loadWriter;
    this.eventEnricher = eventEnricher;
    this.progress = progress;
    this.unitTracker = unitTracker;
    this.checkStagedEvents = checkStagedEvents;
  }

  void read(EventType type, List<Query.Window> windows) {
    String progressLabel = "Pulling " + type.getTable().name();
    readWindowCount = 0;
    progress.update(progressLabel, 0, windows.size());
    api.retrieve(
        windows,
        page -> {
          processPage(type, page);
          progress.update(progressLabel, readWindowCount, windows.size());
        },
        window -> {
          receivedWindows.add(window);
          progress.update(progressLabel, ++readWindowCount, windows.size());
          if (incompleteEvents.isEmpty() || isCheckpointDue()) {
            enrichPendingEvents();
          }
          if (isCheckpointDue()) {
            writeCheckpoint();
          }
        });
    enrichPendingEvents();
  }

  /** Makes the staged rows durable and visible, and records the completed windows. */
  void writeCheckpoint() {
    checkpoints.acquireLock();
    checkStagedEvents.run();
    declareCompletedWindows();
    checkpoints.writeCheckpoint(loadWriter);
    checkpoints.releaseLock();
    lastCheckpointNanos = System.nanoTime();
  }

  /** Stores the completed windows of a failed pull, so that the next pull resumes after them. */
  void checkpointAfterFailure(RuntimeException failure) {
    try {
      if (completedWindows.hasPending()) {
        writeCheckpoint();
      }
    } catch (RuntimeException checkpointFailure) {
      failure.addSuppressed(checkpointFailure);
    }
  }

  /** Prepares the load's final commit, and returns with the writer lock held for that commit. */
  void finish() {
    checkpoints.acquireLock();
    checkStagedEvents.run();
    declareCompletedWindows();
  }

  IntervalSet getCompletedIntervals(EventType type) {
    return completedWindows.getIntervals(type);
  }

  private void declareCompletedWindows() {
    completedWindows.declareWindows(
        unitTracker.listVouchedUnits(), loadWriter::declareCompleteWindow);
  }

  private void processPage(EventType type, Page page) {
    page.rejections().forEach(loadWriter::reject);
    page.rows().forEach(unitTracker::recordEvent);
    for (Row event : page.rows()) {
      if (!type.isResponse()) {
        eventEnricher.stageEvent(event);
      } else {
        incompleteEvents.add(event);
      }
    }
    if (incompleteEvents.size() >= EventEnricher.BATCH_SIZE) {
      enrichPendingEvents();
    }
  }

  private void enrichPendingEvents() {
    if (!incompleteEvents.isEmpty()) {
      eventEnricher.enrichEvents(incompleteEvents);
      incompleteEvents.clear();
    }
    receivedWindows.forEach(completedWindows::add);
    receivedWindows.clear();
  }

  private boolean isCheckpointDue() {
    return System.nanoTime() - lastCheckpointNanos > CHECKPOINT_INTERVAL.toNanos();
  }
}
