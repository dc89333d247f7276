package dev.longview.schema.registry;

import java.util.ArrayList;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;

/** The compatibility levels of a subject, with Confluent's names. */
public enum Compatibility {
  NONE(false, false, false),
  BACKWARD(true, false, false),
  BACKWARD_TRANSITIVE(true, false, true),
  FORWARD(false, true, false),
  FORWARD_TRANSITIVE(false, true, true),
  FULL(true, true, false),
  FULL_TRANSITIVE(true, true, true);

  private final boolean backward;
  private final boolean forward;
  private final boolean transitive;

  Compatibility(boolean backward, boolean forward, boolean transitive) {
    this.backward = backward;
    this.forward = forward;
    this.transitive = transitive;
  }

  /**
   * Returns the incompatibilities between {@code candidate} and {@code previousSchemas}, which are
   * ordered oldest first; empty if it is compatible.
   */
  public List<String> findIncompatibilities(Schema candidate, List<Schema> previousSchemas) {
    List<String> incompatibilities = new ArrayList<>();
    int startIndex = transitive ? 0 : Math.max(0, previousSchemas.size() - 1);
    for (Schema schema : previousSchemas.subList(startIndex, previousSchemas.size())) {
      if (backward) {
        incompatibilities.addAll(findReaderIncompatibilities(candidate, schema));
      }
      if (forward) {
        incompatibilities.addAll(findReaderIncompatibilities(schema, candidate));
      }
    }
    return incompatibilities.stream().distinct().toList();
  }

  private static List<String> findReaderIncompatibilities(Schema reader, Schema writer) {
    return SchemaCompatibility.checkReaderWriterCompatibility(reader, writer)
        .getResult()
        .getIncompatibilities()
        .stream()
        .map(p -> "%s at %s (%s)".formatted(p.getType(), p.getLocation(), p.getMessage()))
        .toList();
  }
}
