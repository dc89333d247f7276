package dev.longview.readmodel.indexer;

/** The read model can't be updated incrementally, and must be rebuilt. */
final class RebuildRequiredException extends RuntimeException {
  RebuildRequiredException(String reason) {
    super(reason);
  }
}
