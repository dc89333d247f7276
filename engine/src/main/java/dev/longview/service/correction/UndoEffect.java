package dev.longview.service.correction;

import dev.longview.storage.metadata.Days;
import java.util.List;

/**
 * The effect of an undo on one table.
 *
 * @param deleteCount rows that the load inserted
 * @param revertCount rows that it updated
 * @param restoreCount rows that it deleted
 * @param changedSinceCount rows that stay because a later write changed them
 * @param keptCount rows that stay because another load or a live event also contained them
 * @param gaps the days that may be missing rows afterwards, which become gaps
 */
public record UndoEffect(
    String table,
    long deleteCount,
    long revertCount,
    long restoreCount,
    long changedSinceCount,
    long keptCount,
    List<Days> gaps) {}
