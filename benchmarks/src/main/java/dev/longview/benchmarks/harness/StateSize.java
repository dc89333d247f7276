package dev.longview.benchmarks.harness;

/**
 * The size of the deduplication state on disk, at shutdown and after a full compaction. A size that
 * was not measured is 0.
 */
public record StateSize(long uncompactedBytes, long compactedBytes) {
  public static final StateSize NONE = new StateSize(0, 0);
}
