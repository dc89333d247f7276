package dev.longview.storage.metadata;

import static java.util.Objects.requireNonNull;

import dev.longview.common.json.Json;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** A read-only view of the current metadata, from Kafka or from the read model's copy. */
public interface MetadataStore {
  /** Creates an in-memory store that contains {@code records}. */
  static MetadataStore of(List<MetadataRecord> records) {
    return typeName ->
        records.stream()
            .filter(record -> record.kind().equals(typeName))
            .collect(Collectors.toMap(MetadataRecord::id, record -> requireNonNull(record.json())));
  }

  /** Returns a view that reads each type from {@code source} at most once. Not thread-safe. */
  static MetadataStore memoize(MetadataStore source) {
    Map<String, Map<String, String>> jsonByType = new HashMap<>();
    return typeName -> jsonByType.computeIfAbsent(typeName, source::getJsonById);
  }

  /** Returns the JSON of each entry of the type named {@code typeName}, by id. */
  Map<String, String> getJsonById(String typeName);

  /** Returns the entries of {@code type} by id, unordered. */
  default <T> Map<String, T> getAllById(MetadataType<T> type) {
    Map<String, T> entries = new HashMap<>();
    getJsonById(type.name()).forEach((id, json) -> entries.put(id, Json.read(json, type.type())));
    return entries;
  }

  default <T> Collection<T> getAll(MetadataType<T> type) {
    return getAllById(type).values();
  }

  default <T> Optional<T> get(MetadataType<T> type, Object id) {
    return Optional.ofNullable(getJsonById(type.name()).get(id.toString()))
        .map(json -> Json.read(json, type.type()));
  }
}
