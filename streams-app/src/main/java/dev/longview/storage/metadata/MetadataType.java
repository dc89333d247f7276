package dev.longview.storage.metadata;

/**
 * A type of metadata entry, declared in {@link MetadataTypes}. An entry's record has the key {@code
 * name/id}, and the entry as JSON for its value.
 */
public record MetadataType<T>(String name, Class<T> type) {
  /** Returns the key of the record of the entry {@code id}. */
  public String formatKey(String id) {
    return new MetadataRecord(name, id, null).formatKey();
  }
}
