package dev.longview.schema.registry;

import dev.longview.common.errors.InvalidInputException;

/** A schema violates its subject's compatibility level. */
public final class IncompatibleSchemaException extends InvalidInputException {
  public IncompatibleSchemaException(String subject, String reason) {
    super(
        "The new schema of %s is incompatible with an earlier one: %s. Add only optional columns,"
                .formatted(subject, reason)
            + " and leave the types of existing ones.");
  }
}
