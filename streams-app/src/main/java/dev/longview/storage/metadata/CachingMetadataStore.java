package dev.longview.storage.metadata;

import dev.longview.common.json.Json;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * A view of another store that parses an entry again only if its JSON has changed. Unlike other
 * stores, it returns unmodifiable maps. Not thread-safe.
 */
public final class CachingMetadataStore implements MetadataStore {
  private record ParsedEntries<T>(Map<String, String> jsonById, Map<String, T> entriesById) {}

  private final MetadataStore source;
  private final Map<MetadataType<?>, ParsedEntries<?>> entriesByType = new HashMap<>();

  public CachingMetadataStore(MetadataStore source) {
    this.source = source;
  }

  @Override
  public Map<String, String> getJsonById(String typeName) {
    return source.getJsonById(typeName);
  }

  @Override
  public <T> Map<String, T> getAllById(MetadataType<T> type) {
    // Both copyOf and equals take constant time while the source returns the same immutable map.
    Map<String, String> jsonById = Map.copyOf(getJsonById(type.name()));
    ParsedEntries<T> cached = getCachedEntries(type);
    Map<String, T> entriesById =
        cached.jsonById().equals(jsonById)
            ? cached.entriesById()
            : parseChangedEntries(type, jsonById, cached);
    entriesByType.put(type, new ParsedEntries<>(jsonById, entriesById));
    return entriesById;
  }

  @Override
  public <T> Optional<T> get(MetadataType<T> type, Object id) {
    return Optional.ofNullable(getAllById(type).get(id.toString()));
  }

  @SuppressWarnings("unchecked") // getAllById stores the entries of a type under that type.
  private <T> ParsedEntries<T> getCachedEntries(MetadataType<T> type) {
    return (ParsedEntries<T>)
        entriesByType.getOrDefault(type, new ParsedEntries<>(Map.of(), Map.of()));
  }

  private static <T> Map<String, T> parseChangedEntries(
      MetadataType<T> type, Map<String, String> jsonById, ParsedEntries<T> cached) {
    Map<String, T> entriesById = HashMap.newHashMap(jsonById.size());
    jsonById.forEach((id, json) -> {
      T unchanged = json.equals(cached.jsonById().get(id)) ? cached.entriesById().get(id) : null;
      entriesById.put(id, unchanged == null ? Json.read(json, type.type()) : unchanged);
    });
    return Collections.unmodifiableMap(entriesById);
  }
}
