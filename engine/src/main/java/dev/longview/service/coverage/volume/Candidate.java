package dev.longview.service.coverage.volume;

/** A range that may be a deficit, and the {@link Evidence} that it is one. */
record Candidate(Hours range, double evidence) {
  boolean isImplausible() {
    return evidence >= Evidence.THRESHOLD;
  }
}
