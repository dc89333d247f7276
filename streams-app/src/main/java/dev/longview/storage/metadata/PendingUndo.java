package dev.longview.storage.metadata;

import java.util.List;

/**
 * An undo that has started and not finished. The entry is written before the first row is sent.
 *
 * @param loadId the load that is being undone
 * @param attemptLoadIds the load id of each attempt to undo it
 */
public record PendingUndo(long loadId, List<Long> attemptLoadIds) {}
