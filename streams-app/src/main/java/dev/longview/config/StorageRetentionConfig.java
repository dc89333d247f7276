package dev.longview.config;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The retention settings for versions, auxiliary topics and deleted rows.
 *
 * @param retainedVersionCount the number of versions retained, in addition to those that a cursor
 *     or a pin references
 * @param maxVersionAge the age beyond which only the current version is retained
 * @param deleteWithin the time within which a deleted row is physically removed from every disk
 * @param inputRetention how long the input topics retain an unprocessed event
 */
public record StorageRetentionConfig(
    int retainedVersionCount,
    Duration maxVersionAge,
    Duration deleteWithin,
    Duration inputRetention,
    Duration deadLetterRetention) {

  /**
   * If {@code complete} is false, a constraint between two keys is checked only if {@code root}
   * sets both.
   */
  static StorageRetentionConfig read(Section root, boolean complete) {
    Section versions = root.getSection("versions");
    Section topics = root.getSection("topics");
    Duration maxVersionAge = versions.readDuration("max_age").orElse(Duration.ofDays(14));
    Duration deleteWithin = topics.readDuration("delete_within").orElse(Duration.ofDays(30));
    boolean isDeleteWithinKnown = complete || topics.has("delete_within");
    boolean isMaxVersionAgeKnown = complete || versions.has("max_age");
    if (isDeleteWithinKnown && isMaxVersionAgeKnown && deleteWithin.compareTo(maxVersionAge) <= 0) {
      topics.addError(
          "delete_within",
          "must be longer than versions.max_age, since Kafka holds what kept versions show");
    }
    Duration defaultRetention =
        Collections.min(List.of(Duration.ofDays(14), deleteWithin.dividedBy(2)));
    Duration limit = isDeleteWithinKnown ? deleteWithin : ChronoUnit.FOREVER.getDuration();
    return new StorageRetentionConfig(
        versions.readInt("keep", 1, 10_000).orElse(10),
        maxVersionAge,
        deleteWithin,
        readDurationShorterThan(limit, topics, "input_retention").orElse(defaultRetention),
        readDurationShorterThan(limit, topics, "dead_letter_retention").orElse(defaultRetention));
  }

  public boolean isConsistent() {
    return Stream.of(maxVersionAge, inputRetention, deadLetterRetention)
        .allMatch(each -> each.compareTo(deleteWithin) < 0);
  }

  /**
   * Returns one eighth of {@code deleteWithin - maxVersionAge}. A deleted row stays on disk for at
   * most eight steps after the last version that contains it expires. Segments roll once per step,
   * and the other compaction delays are a few steps each.
   */
  public Duration getCompactionStep() {
    return deleteWithin.minus(maxVersionAge).dividedBy(8);
  }

  /**
   * Returns how long a tombstone is retained after compaction. A consumer that lags by more misses
   * deletes.
   */
  public Duration getTombstoneRetention() {
    return getCompactionStep().multipliedBy(3);
  }

  private static Optional<Duration> readDurationShorterThan(
      Duration deleteWithin, Section topics, String key) {
    Optional<Duration> retention = topics.readDuration(key);
    if (retention.isPresent() && retention.get().compareTo(deleteWithin) >= 0) {
      topics.addError(key, "must be shorter than topics.delete_within");
    }
    return retention;
  }
}
