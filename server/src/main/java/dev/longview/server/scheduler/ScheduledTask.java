package dev.longview.server.scheduler;

/** A background task of the service. At most one thread runs it at a time. */
public interface ScheduledTask {
  /**
   * Returns a name that is equal on every instance that shares the task, and valid in a consumer
   * group id.
   */
  String getName();

  /** Returns the task's label in metrics, which must contain no file system path. */
  default String getMetricLabel() {
    return getName();
  }

  /** Returns true if every instance runs the task, and false if only the elected leader does. */
  default boolean isLocal() {
    return false;
  }

  /**
   * Runs the work that is due. If it throws, it is retried with backoff.
   *
   * @return true if more work may be due; after false, the next call comes in about a second
   */
  boolean runOnce();
}
