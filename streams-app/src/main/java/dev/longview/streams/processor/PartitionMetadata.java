package dev.longview.streams.processor;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import dev.longview.common.json.Json;
import dev.longview.config.RetentionPolicy;
import dev.longview.storage.metadata.Counts;
import dev.longview.storage.record.Provenance;
import dev.longview.streams.state.OrderedKeyValueStore;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A partition's metadata, stored with its rows in the state store. It is written as JSON under one
 * key before each commit that changed it, so it is always consistent with the rows. The field names
 * are the stored JSON names.
 */
@JsonAutoDetect(fieldVisibility = JsonAutoDetect.Visibility.ANY)
final class PartitionMetadata {
  private static final byte[] KEY = {'n'};

  /**
   * The progress of one table's purge.
   *
   * @param cursor null once the pass is complete
   */
  @SuppressWarnings("ArrayRecordComponent") // Passes are never compared with equals.
  record PurgePass(RetentionPolicy.Basis basis, long cutoff, byte @Nullable [] cursor) {}

  /** The first version that will contain the rows being written. */
  long version = 1;

  /** The id of the load that {@link #counts} belongs to. Only one load runs at a time. */
  long load = Provenance.NO_LOAD;

  final Map<String, Counts> counts = new TreeMap<>();
  final Map<String, Long> purged = new TreeMap<>();
  final Map<String, Long> purgedBelow = new TreeMap<>();
  final Map<String, PurgePass> passes = new TreeMap<>();

  /** The ids of the PURGE messages to respond to when the purge completes. */
  final List<UUID> awaitingPurge = new ArrayList<>();

  static PartitionMetadata read(OrderedKeyValueStore store) {
    byte[] json = store.get(KEY);
    return json == null
        ? new PartitionMetadata()
        : Json.read(new String(json, UTF_8), PartitionMetadata.class);
  }

  void save(OrderedKeyValueStore store) {
    byte[] json = Json.write(this).getBytes(UTF_8);
    if (!Arrays.equals(json, store.get(KEY))) {
      store.put(KEY, json);
    }
  }
}
