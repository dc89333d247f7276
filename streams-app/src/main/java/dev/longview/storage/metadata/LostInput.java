package dev.longview.storage.metadata;

import java.time.Instant;

/**
 * An offset range of an input partition, {@code to} exclusive, that Kafka deleted before it was
 * processed.
 */
public record LostInput(String partition, long from, long to, Instant noticedAt) {

  public String formatMessage() {
    return "Kafka dropped up to %,d records of %s before Longview had processed them."
        .formatted(to - from, partition);
  }
}
