package dev.longview.service.derived;

import dev.longview.common.Notice;
import dev.longview.common.errors.DataUnavailableException;
import dev.longview.common.errors.LongviewException;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.RefreshState;
import java.time.Instant;
import java.util.Optional;

/** Reads and updates the stored {@link RefreshState}s. */
public final class RefreshStates {
  private RefreshStates() {}

  /**
   * Says why {@code table} must not be delivered: its last refresh was refused, has failed, is
   * running or was interrupted. Empty if it succeeded, and for a table that is not derived.
   *
   * <p>Pass the metadata of the snapshot from which the rows are read. A refresh commits its
   * version before it records its success, so the reason can disappear without a new version.
   */
  public static Optional<String> findBlockingReason(MetadataStore metadataStore, String table) {
    return RefreshState.find(metadataStore, table)
        .flatMap(state -> state.findBlockingReason(table));
  }

  /**
   * Blocks the delivery of {@code table}, whose rows a restore omits because of later erasures, and
   * returns the warning for the restore.
   */
  public static Notice recordEmptyRestore(
      KafkaMetadataStore metadataStore, String table, Instant now) {
    String reason =
        "The derived table %s was restored empty, because its backup may hold data that was erased later."
            .formatted(table);
    RefreshState state = metadataStore.get(MetadataTypes.REFRESH_STATE, table).orElseThrow();
    metadataStore.put(
        MetadataTypes.REFRESH_STATE,
        table,
        state.withProblem(RefreshState.Outcome.FAILED, now, reason));
    return Notice.warning(reason, "Run `longview refresh %s`.".formatted(table));
  }

  /** Ends the last attempt of {@code state} as refused if coverage is missing, else as failed. */
  static RefreshState addProblem(RefreshState state, LongviewException problem, Instant now) {
    return state.withProblem(
        problem instanceof DataUnavailableException
            ? RefreshState.Outcome.REFUSED
            : RefreshState.Outcome.FAILED,
        now,
        String.valueOf(problem.getMessage()));
  }
}
