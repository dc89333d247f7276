package dev.longview.service.delivery;

import dev.longview.common.errors.LongviewException;

/** A destination has held back an implausible change. It may have applied the erasures. */
public final class ConfirmationRequiredException extends LongviewException {
  /** {@code message} describes the change. The caller adds how to confirm it. */
  public ConfirmationRequiredException(String message) {
    super(message);
  }
}
