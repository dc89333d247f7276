package dev.longview.source.soap;

import static java.util.Objects.requireNonNull;

import dev.longview.common.errors.LongviewException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The API did not supply the result of a query. Nothing is wrong with the receiver of the pages.
 */
public final class RetrieveException extends LongviewException {
  private final @Nullable String missingScope;

  RetrieveException(String message, @Nullable String missingScope) {
    super(message);
    this.missingScope = missingScope;
  }

  RetrieveException(LongviewException cause) {
    super(requireNonNull(cause.getMessage()), cause);
    missingScope = null;
  }

  /** Returns the scope that the object needs, if the API denied access to it. */
  public Optional<String> findMissingScope() {
    return Optional.ofNullable(missingScope);
  }
}
