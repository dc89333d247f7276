package dev.longview.schema.parse;

import dev.longview.schema.table.InvalidRowException;
import java.util.Set;

/** The names and markers in Debezium's change events, which are the same in JSON and Avro. */
public final class Debezium {
  public static final String BEFORE = "before";
  public static final String AFTER = "after";
  public static final String OPERATION = "op";

  /** The field with which the transformation {@code ExtractNewRecordState} marks a delete. */
  public static final String DELETED = "__deleted";

  /** Replaces a large value that an update left unchanged, so the column is absent. */
  public static final String UNAVAILABLE_VALUE = "__debezium_unavailable_value";

  private static final Set<String> ENVELOPE_FIELDS =
      Set.of(BEFORE, AFTER, OPERATION, "source", "transaction", "ts_ms", "ts_us", "ts_ns");

  private Debezium() {}

  /** Whether the envelope of a change event can have a field called {@code name}. */
  public static boolean isEnvelopeField(String name) {
    return ENVELOPE_FIELDS.contains(name);
  }

  /**
   * Returns true if {@code operation} deletes the row {@link #BEFORE}, and false if it stores the
   * row {@link #AFTER}.
   *
   * @throws InvalidRowException if it does neither
   */
  public static boolean isDeleteOperation(String operation) {
    return switch (operation) {
      case "c", "r", "u" -> false;
      case "d" -> true;
      case "t" ->
          throw new InvalidRowException(
              "the change event is a truncate; to apply it, run `longview truncate`");
      default -> throw new InvalidRowException("the change event's op is not one of c, r, u and d");
    };
  }

  /** Creates the error for a change event that lacks the row that its operation needs. */
  public static InvalidRowException createMissingRowException(boolean isDelete) {
    return new InvalidRowException("the change event has no row in " + (isDelete ? BEFORE : AFTER));
  }
}
