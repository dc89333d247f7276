package dev.longview.schema.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.json.Json;
import dev.longview.schema.registry.WriterSchema.AvroSchema;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.avro.Schema;

/**
 * The schema registry of embedded mode. It serves reads from memory, and persists each change
 * before making it visible. Schemas are never deleted, because any record may still reference any
 * schema.
 */
public final class LocalSchemaRegistry implements SchemaRegistry {
  /** The subject whose compatibility level applies to subjects that have none of their own. */
  public static final String GLOBAL_CONFIG_SUBJECT = "";

  private static final String SCHEMA_PREFIX = "schema/";
  private static final String JSON_SCHEMA_PREFIX = "json-schema/";
  private static final String SUBJECT_PREFIX = "subject/";
  private static final String CONFIG_PREFIX = "config/";

  /** Matches the subjects of a table's input topic, under any topic prefix. */
  private static final Pattern INPUT_SUBJECT = Pattern.compile(".*input\\.\\w+-(key|value)");

  /** Persistent storage for the registry's entries. */
  public interface Storage {
    /** Returns the latest value of each key. */
    Map<String, String> load();

    /** Returns once the value is durable. */
    void put(String key, String value);
  }

  /** One schema version of a subject. Version numbers start at 1. */
  public record Version(String subject, int number, int id, WriterSchema schema) {}

  private final Storage storage;
  private final Map<Integer, WriterSchema> schemasById = new ConcurrentHashMap<>();
  private final Map<UUID, Integer> idsByGuid = new ConcurrentHashMap<>();
  private final NavigableMap<String, List<Integer>> schemaIdsBySubject = new TreeMap<>();
  private final Map<String, Compatibility> compatibilityBySubject = new HashMap<>();

  /** Creates a registry that is held in memory only. */
  public LocalSchemaRegistry() {
    this(
        new Storage() {
          @Override
          public Map<String, String> load() {
            return Map.of();
          }

          @Override
          public void put(String key, String value) {}
        });
  }

  public LocalSchemaRegistry(Storage storage) {
    this.storage = storage;
    storage.load().forEach(this::applyEntry);
  }

  /** A schema's GUID is derived from its type and text only, so it is not stored. */
  public static UUID computeGuid(WriterSchema schema) {
    String typePrefix = schema instanceof AvroSchema ? "" : schema.getType();
    return UUID.nameUUIDFromBytes((typePrefix + schema.getText()).getBytes(UTF_8));
  }

  @Override
  public synchronized int register(String subject, Schema schema) {
    if (findVersion(subject, new AvroSchema(schema)).isEmpty()) {
      setCompatibility(subject, Compatibility.BACKWARD_TRANSITIVE);
    }
    return addVersion(subject, new AvroSchema(schema)).id();
  }

  @Override
  public Schema getSchema(int id) {
    if (getWriterSchema(new SchemaId.Numeric(id)) instanceof AvroSchema(Schema schema)) {
      return schema;
    }
    throw new UnknownSchemaException("The registry's schema " + id + " is JSON, not Avro.");
  }

  @Override
  public WriterSchema getWriterSchema(SchemaId id, String subject, String probeSubject) {
    return getWriterSchema(id);
  }

  /**
   * Returns the schema with {@code id}. This registry has one context and no permissions.
   *
   * @throws UnknownSchemaException if there is none
   */
  public WriterSchema getWriterSchema(SchemaId id) {
    WriterSchema schema =
        schemasById.get(
            switch (id) {
              case SchemaId.Numeric(int number) -> number;
              case SchemaId.Guid(UUID guid) -> idsByGuid.getOrDefault(guid, 0);
            });
    if (schema == null) {
      throw new UnknownSchemaException("The registry has no schema " + id + ".");
    }
    return schema;
  }

  @Override
  public Schema getLatestSchema(String subject) {
    List<Version> versions = listVersions(subject);
    if (versions.isEmpty()) {
      throw new UnknownSchemaException("The registry has no subject " + subject + ".");
    }
    return getSchema(versions.getLast().id());
  }

  /**
   * Adds {@code schema} as a new version of {@code subject}, unless it is already one, under the
   * subject's compatibility level.
   *
   * @throws IncompatibleSchemaException if the schema violates that level
   */
  public synchronized Version addVersion(String subject, WriterSchema schema) {
    Optional<Version> existingVersion = findVersion(subject, schema);
    if (existingVersion.isPresent()) {
      return existingVersion.get();
    }
    List<String> incompatibilities = findIncompatibilities(subject, schema, listVersions(subject));
    if (!incompatibilities.isEmpty()) {
      throw new IncompatibleSchemaException(subject, String.join("; ", incompatibilities));
    }
    int id = idsByGuid.getOrDefault(computeGuid(schema), schemasById.size() + 1);
    if (!schemasById.containsKey(id)) {
      String prefix = schema instanceof AvroSchema ? SCHEMA_PREFIX : JSON_SCHEMA_PREFIX;
      persistAndApply(prefix + id, schema.getText());
    }
    List<Integer> ids = new ArrayList<>(schemaIdsBySubject.getOrDefault(subject, List.of()));
    ids.add(id);
    persistAndApply(SUBJECT_PREFIX + subject, Json.write(ids));
    return new Version(subject, ids.size(), id, schema);
  }

  public Optional<Version> findVersion(String subject, WriterSchema schema) {
    int id = idsByGuid.getOrDefault(computeGuid(schema), 0);
    return listVersions(subject).stream().filter(version -> version.id() == id).findFirst();
  }

  /**
   * Returns the incompatibilities between {@code schema} and {@code previousVersions} under the
   * subject's compatibility level; empty if it is compatible. Only Avro schemas can be compared, so
   * a JSON Schema can follow or precede another version only under {@link Compatibility#NONE}.
   */
  public List<String> findIncompatibilities(
      String subject, WriterSchema schema, List<Version> previousVersions) {
    Compatibility level = getCompatibility(subject);
    if (level == Compatibility.NONE || previousVersions.isEmpty()) {
      return List.of();
    }
    if (schema instanceof AvroSchema(Schema avroSchema)
        && previousVersions.stream().allMatch(version -> version.schema() instanceof AvroSchema)) {
      return level.findIncompatibilities(
          avroSchema, previousVersions.stream().map(version -> getSchema(version.id())).toList());
    }
    return List.of(
        "%s compatibility is not checked for JSON Schema; set the subject's level to NONE"
            .formatted(level));
  }

  public synchronized List<String> listSubjects() {
    return List.copyOf(schemaIdsBySubject.keySet());
  }

  /** Returns the versions of {@code subject}, oldest first; empty if there is no such subject. */
  public synchronized List<Version> listVersions(String subject) {
    List<Integer> ids = schemaIdsBySubject.getOrDefault(subject, List.of());
    return IntStream.range(0, ids.size())
        .mapToObj(index ->
            new Version(
                subject,
                index + 1,
                ids.get(index),
                getWriterSchema(new SchemaId.Numeric(ids.get(index)))))
        .toList();
  }

  /**
   * Returns the compatibility level of {@code subject}. An input topic's subject defaults to {@link
   * Compatibility#NONE}: each record is read with its own schema, and the producers of one table
   * may supply different columns.
   */
  public synchronized Compatibility getCompatibility(String subject) {
    return compatibilityBySubject.getOrDefault(
        subject,
        INPUT_SUBJECT.matcher(subject).matches()
            ? Compatibility.NONE
            : compatibilityBySubject.getOrDefault(GLOBAL_CONFIG_SUBJECT, Compatibility.BACKWARD));
  }

  public synchronized void setCompatibility(String subject, Compatibility level) {
    if (compatibilityBySubject.get(subject) != level) {
      persistAndApply(CONFIG_PREFIX + subject, level.name());
    }
  }

  private void persistAndApply(String key, String value) {
    storage.put(key, value);
    applyEntry(key, value);
  }

  private void applyEntry(String key, String value) {
    String name = key.substring(key.indexOf('/') + 1);
    if (key.startsWith(SCHEMA_PREFIX) || key.startsWith(JSON_SCHEMA_PREFIX)) {
      String type = key.startsWith(SCHEMA_PREFIX) ? WriterSchema.AVRO_TYPE : WriterSchema.JSON_TYPE;
      WriterSchema schema = WriterSchema.parse(type, value);
      schemasById.put(Integer.valueOf(name), schema);
      idsByGuid.put(computeGuid(schema), Integer.valueOf(name));
    } else if (key.startsWith(SUBJECT_PREFIX)) {
      schemaIdsBySubject.put(name, List.of(Json.read(value, Integer[].class)));
    } else if (key.startsWith(CONFIG_PREFIX)) {
      compatibilityBySubject.put(name, Compatibility.valueOf(value));
    }
  }
}
