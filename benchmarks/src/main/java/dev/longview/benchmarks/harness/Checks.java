package dev.longview.benchmarks.harness;

import dev.longview.common.errors.LongviewException;

/** Correctness checks. A measured time is valid only if the result is correct. */
public final class Checks {
  private Checks() {}

  public static <T> void requireEqual(String description, T expected, T actual) {
    if (!expected.equals(actual)) {
      throw new LongviewException(
          "Wrong result for %s: expected %s, but got %s.".formatted(description, expected, actual));
    }
  }
}
