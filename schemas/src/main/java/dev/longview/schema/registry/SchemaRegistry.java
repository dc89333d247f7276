package dev.longview.schema.registry;

import org.apache.avro.Schema;

/**
 * Assigns ids to Avro schemas. Implementations are thread-safe and cache their results.
 *
 * <p>When the registry is unreachable, every method throws {@link
 * dev.longview.common.errors.LongviewException}, so an outage is never reported as invalid data.
 */
public interface SchemaRegistry {
  /**
   * Registers {@code schema} with {@code BACKWARD_TRANSITIVE} compatibility, and returns its id.
   * Registering it again returns the same id.
   *
   * @throws IncompatibleSchemaException if {@code schema} can't read data written with the
   *     subject's earlier schemas
   */
  int register(String subject, Schema schema);

  /**
   * The schema with this id.
   *
   * @throws UnknownSchemaException if there is none, or it isn't Avro
   */
  Schema getSchema(int id);

  /**
   * Returns the schema that a producer's record identifies.
   *
   * @param subject the subject of the record's topic, which selects the context of a numeric id
   * @param probeSubject a subject that this client must be able to read. If it can, a denial of
   *     {@code id} is specific to that schema, and is not an outage.
   * @throws UnknownSchemaException if there is none, it is neither Avro nor JSON Schema, or access
   *     to it is denied
   */
  WriterSchema getWriterSchema(SchemaId id, String subject, String probeSubject);

  /**
   * The subject's newest schema.
   *
   * @throws UnknownSchemaException if there is no such subject
   */
  Schema getLatestSchema(String subject);
}
