package dev.longview.storage.metadata;

import dev.longview.common.json.Json;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Changes to metadata entries of any types, which {@link KafkaMetadataStore#write(MetadataBatch)}
 * commits atomically. The last change of an entry wins. Not thread-safe.
 */
public final class MetadataBatch {
  private final Map<String, MetadataRecord> recordsByKey = new LinkedHashMap<>();

  /** Creates or replaces the entry of {@code type} whose id is {@code id.toString()}. */
  public <T> MetadataBatch put(MetadataType<T> type, Object id, T entry) {
    return addRecord(type, id, Json.write(entry));
  }

  public <T> MetadataBatch putAll(MetadataType<T> type, Map<String, T> entriesById) {
    entriesById.forEach((id, entry) -> put(type, id, entry));
    return this;
  }

  /** Removes the entry, if it exists. */
  public MetadataBatch remove(MetadataType<?> type, Object id) {
    return addRecord(type, id, null);
  }

  public MetadataBatch removeAll(MetadataType<?> type, Collection<?> ids) {
    ids.forEach(id -> remove(type, id));
    return this;
  }

  /** Adds {@code entry} under a new id, to be committed with the change that it describes. */
  public MetadataBatch addAuditEntry(AuditEntry entry) {
    return put(MetadataTypes.AUDIT, UUID.randomUUID(), entry);
  }

  /** Adds records that were read from another metadata store, whose types may be unknown here. */
  public MetadataBatch copyRecords(Collection<MetadataRecord> records) {
    records.forEach(record -> recordsByKey.put(record.formatKey(), record));
    return this;
  }

  /** Returns one record for each changed entry. */
  public List<MetadataRecord> toRecords() {
    return List.copyOf(recordsByKey.values());
  }

  private MetadataBatch addRecord(MetadataType<?> type, Object id, @Nullable String json) {
    return copyRecords(List.of(new MetadataRecord(type.name(), id.toString(), json)));
  }
}
