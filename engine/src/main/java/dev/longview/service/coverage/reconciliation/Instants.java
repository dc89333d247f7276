package dev.longview.service.coverage.reconciliation;

import java.time.Instant;

/** The minimum and maximum of two instants. */
public final class Instants {
  private Instants() {}

  public static Instant min(Instant first, Instant second) {
    return first.isBefore(second) ? first : second;
  }

  public static Instant max(Instant first, Instant second) {
    return first.isAfter(second) ? first : second;
  }
}
