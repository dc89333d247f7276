package dev.longview.streams.processor;

import dev.longview.common.errors.LongviewException;
import dev.longview.streams.state.OrderedKeyValueStore;
import java.util.Map;

/**
 * The record that a rebuild writes last to each partition of the state, also for a new history.
 * Nothing else writes it, so a store without it has lost rows, and would accept their duplicates.
 */
public final class RebuildMarker {
  private static final byte[] KEY = {'s'};
  private static final byte[] VALUE = {1};

  /** Thrown when the topology opens a state store that has no rebuild marker. */
  public static final class MissingException extends LongviewException {
    MissingException(int partition) {
      super(
          "Partition %d has lost its deduplication state. Run `longview rebuild`."
              .formatted(partition));
    }
  }

  private RebuildMarker() {}

  /**
   * Writes the metadata and the marker of a partition whose rows have all been written.
   *
   * @param version the first version that will contain the rows that the partition writes next
   * @param purgedBelow by table, the time bucket before which events may have been purged
   */
  public static void write(
      OrderedKeyValueStore store, long version, Map<String, Long> purgedBelow) {
    PartitionMetadata metadata = new PartitionMetadata();
    metadata.version = version;
    metadata.purgedBelow.putAll(purgedBelow);
    metadata.save(store);
    store.put(KEY, VALUE);
  }

  static void checkPresent(OrderedKeyValueStore store, int partition) {
    if (store.get(KEY) == null) {
      throw new MissingException(partition);
    }
  }
}
