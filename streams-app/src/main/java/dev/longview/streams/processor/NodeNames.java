package dev.longview.streams.processor;

/** The names of the sink nodes and stores that processors refer to. They appear in metrics. */
public final class NodeNames {
  public static final String KEYED = "keyed";
  public static final String HISTORY = "history";
  public static final String RECEIPTS = "receipts";
  public static final String DUPLICATES = "duplicates";
  public static final String PARTIAL_ROWS = "partial-rows";
  public static final String DEAD_LETTERS = "dead-letters";
  public static final String IDENTIFY_HOOK = "identify-hook";
  public static final String DEDUPLICATE_HOOK = "deduplicate-hook";

  private NodeNames() {}
}
