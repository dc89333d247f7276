package dev.longview.schema.registry;

import dev.longview.common.errors.LongviewException;

/**
 * The registry is unreachable or failed the request. This does not imply that the data is invalid.
 */
public final class RegistryException extends LongviewException {
  RegistryException(String message) {
    super(message);
  }
}
