package dev.longview.config;

import dev.longview.common.errors.InvalidInputException;
import java.util.List;
import java.util.Optional;

/**
 * The settings of a source, whose environment variables and secret files are required only when the
 * source is used. An analyst can therefore share the configuration without having its secrets.
 */
public final class Deferred<T> {
  private final Optional<T> value;
  private final List<String> unresolvedReferences;

  Deferred(Optional<T> value, List<String> unresolvedReferences) {
    this.value = value;
    this.unresolvedReferences = List.copyOf(unresolvedReferences);
  }

  /**
   * Throws an {@link InvalidInputException} that lists each missing variable and file, if there are
   * any.
   */
  public void checkResolved() {
    if (!unresolvedReferences.isEmpty()) {
      throw new InvalidInputException(
          "Can't use this source or destination:\n  " + String.join("\n  ", unresolvedReferences));
    }
  }

  public boolean isResolved() {
    return unresolvedReferences.isEmpty();
  }

  /** Returns the settings, or throws as {@link #checkResolved} does. */
  public T get() {
    checkResolved();
    return value.orElseThrow();
  }

  @Override
  public String toString() {
    return unresolvedReferences.isEmpty() ? value.toString() : unresolvedReferences.toString();
  }
}
