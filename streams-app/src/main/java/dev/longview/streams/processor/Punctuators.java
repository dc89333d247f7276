package dev.longview.streams.processor;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.streams.processor.Cancellable;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.Punctuator;
import org.apache.kafka.streams.processor.api.ProcessingContext;

/**
 * The wall-clock punctuators of one stage. Streams keeps the punctuators of a task that it resumes
 * or revives (KAFKA-21847), and they would run on the discarded stage's stale version.
 */
public final class Punctuators {
  private final ProcessingContext context;
  private final List<Cancellable> schedules = new ArrayList<>();

  Punctuators(ProcessingContext context) {
    this.context = context;
  }

  /**
   * Runs {@code punctuator} at every multiple of {@code interval}. Streams processes fewer records
   * per iteration after each punctuation, so all tasks punctuate at the same instants.
   */
  void schedule(Duration interval, Punctuator punctuator) {
    schedules.add(
        context.schedule(Instant.EPOCH, interval, PunctuationType.WALL_CLOCK_TIME, punctuator));
  }

  void cancelAll() {
    schedules.forEach(Cancellable::cancel);
    schedules.clear();
  }
}
