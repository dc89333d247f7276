package dev.longview.storage.metadata;

import java.time.Instant;

/**
 * One repair of the history, keyed by a UUID. A read model that doesn't contain the entry has
 * offsets from before the repair, which are no longer valid.
 */
public record RepairEntry(Instant repairedAt, long restoredRows, long lostRows) {

  /** Whether {@code kafka} holds a repair that {@code readModel} doesn't. */
  public static boolean isMissingFrom(MetadataStore readModel, MetadataStore kafka) {
    return !readModel
        .getJsonById(MetadataTypes.REPAIR.name())
        .keySet()
        .containsAll(kafka.getJsonById(MetadataTypes.REPAIR.name()).keySet());
  }
}
