package dev.longview.service.ingest.soap;

import dev.longview.storage.metadata.WriteOperation;

/**
 * A finished pull.
 *
 * @param load its last write operation, with the counts of all its checkpoints
 * @param incompleteEventCount the stored events, from any source, that have a provisional id
 */
public record PullResult(WriteOperation load, int incompleteEventCount) {}
