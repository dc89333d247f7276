package dev.longview.faults;

/** The faults that the harness injects. */
enum Fault {
  KILL_COMMAND,
  KILL_SERVICE,
  KILL_BROKER,
  /** One of the three brokers is killed and its log directory deleted. It later restarts empty. */
  LOSE_BROKER,
  /** An instance is suspended until the other has taken over, and is then resumed. */
  ZOMBIE,
  REGISTRY_DOWN,
  /** An instance cannot reach one broker, or any. */
  PARTITION_INSTANCE,
  /**
   * The other brokers cannot reach one broker, which may also be unable to reach the controller.
   */
  PARTITION_BROKERS,
  /** All members are removed from the Streams group, so they lose their tasks and rejoin. */
  REVOKE_TASKS,
  /** Streams suspends a task, closes it and initializes the same task object again. */
  REVIVE_TASK,
  /** The outcome of a revival in which a rebalance replaces the closed tasks with new objects. */
  RECREATE_TASK,
  FULL_DISK,
  DELETE_STATE,
  CORRUPT_STATE,
  DELETE_READ_MODEL,
  CORRUPT_READ_MODEL,
  FLIP_SEGMENT_BYTE,
  TRUNCATE_SEGMENT_MID_BATCH,
  TRUNCATE_SEGMENT_AT_BATCH,
  TRUNCATE_SEGMENT_TO_ZERO,
  DELETE_SEGMENT,
  FLIP_INDEX_BYTE,
  TRUNCATE_INDEX,
  DELETE_INDEX,
  DELETE_PARTITION_DIRECTORY,
  CLOCK_FORWARD,
  CLOCK_BACK,
  /** The clock jumps ten years ahead, and is then corrected. */
  CLOCK_LEAP
}
