package dev.longview.service.subject;

import dev.longview.streams.policy.SubjectNames;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Identifiers that occur together in rows of one table.
 *
 * @param ownKeys the rows' own keys, normalized; empty if they have no key
 * @param subscriberKeys those of {@code ownKeys} that are in a SubscriberKey column
 * @param identifiers all of their identifiers, including the keys
 * @param period when the rows are dated; null if none of them has a date
 */
record Link(
    List<String> ownKeys,
    List<String> subscriberKeys,
    List<Identifier> identifiers,
    @Nullable Period period) {
  /** An inclusive range of epoch milliseconds. */
  record Period(long first, long last) {
    Period extendTo(Period other) {
      return new Period(Math.min(first, other.first), Math.max(last, other.last));
    }

    boolean overlaps(Period other) {
      return first <= other.last && other.first <= last;
    }
  }

  boolean hasOwnKeyIn(Set<String> keys) {
    return ownKeys.stream().anyMatch(keys::contains);
  }

  /** Lists the addresses and the SubscriberIDs that can lead to rows without a key. */
  List<Identifier> listReferences() {
    return identifiers.stream()
        .filter(
            identifier -> identifier.kind() != SubjectNames.Kind.KEY && !identifier.isPlaceholder())
        .toList();
  }
}
