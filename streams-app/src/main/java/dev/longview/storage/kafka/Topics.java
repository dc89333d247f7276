package dev.longview.storage.kafka;

/** The names of Longview's topics and groups, which all start with one prefix. */
public record Topics(String prefix) {
  /** The name of the RocksDB state store for deduplication. */
  public static final String STATE_STORE = "state";

  /** The topic to which external producers write the events of {@code table}. */
  public String getInputTopic(String table) {
    return prefix + "input." + table;
  }

  /**
   * The topic of row batches, partitioned by Longview, and of the control messages that are ordered
   * with them.
   */
  public String getKeyedTopic() {
    return prefix + "keyed";
  }

  /** The compacted topic with one record per row of {@code table}. */
  public String getHistoryTopic(String table) {
    return prefix + "history." + table;
  }

  /** The schema registry subject of the history topic of {@code table}. */
  public String getSchemaSubject(String table) {
    return getHistoryTopic(table) + "-value";
  }

  public String getDeadLetterTopic() {
    return prefix + "dead-letters";
  }

  /** The topic of the metadata store: tables, write operations, versions and all other metadata. */
  public String getMetadataTopic() {
    return prefix + "ledger";
  }

  /**
   * The topic of each partition's responses to the control messages on {@link #getKeyedTopic()}.
   */
  public String getControlResponseTopic() {
    return prefix + "receipts";
  }

  /**
   * The topic of the hashed keys of duplicate rows from loads and live events, which {@code undo}
   * reads.
   */
  public String getDuplicatesTopic() {
    return prefix + "duplicates";
  }

  /** The topic of events whose columns have yet to be merged with those of the stored row. */
  public String getPartialRowsTopic() {
    return prefix + "partial-rows";
  }

  public String getApplicationId() {
    return prefix + "dedup";
  }

  /** The transactional id that is used to force a segment roll on idle partitions. */
  public String getSegmentRollerId() {
    return prefix + "nudge";
  }

  /** The transactional id that each holder of the writer lock initializes, on a cluster. */
  public String getWriterId() {
    return prefix + "writer";
  }

  /** The prefix of the transactional ids of metadata store writes that are not fenced. */
  public String getMetadataWriterIdPrefix() {
    return prefix + "ledger-";
  }

  /** A copy of the topology's committed offsets, on a cluster. */
  public String getOffsetsTopic() {
    return prefix + "offsets";
  }

  public String getChangelogTopic() {
    return getApplicationId() + "-" + STATE_STORE + "-changelog";
  }

  /**
   * Returns the start of each sink's name, {@code TABLE.LABEL} follows. The name is also the sink's
   * consumer group, so that one ACL on the topic prefix covers it.
   */
  public String getSinkPrefix() {
    return prefix + "sink.";
  }
}
