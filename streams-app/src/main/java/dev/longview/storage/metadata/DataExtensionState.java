package dev.longview.storage.metadata;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is known of the rows of a data extension that receives deliveries.
 *
 * @param contents null unless the last delivery that changed a row was confirmed
 * @param pending the asynchronous upserts that are not known to have finished
 * @param comparedAt when the last delivery that read all rows and succeeded began
 * @param uncertainUntil until when an upsert that can't be polled is assumed to be possibly queued
 * @param approved the size of an unfinished change that was plausible or was confirmed
 */
public record DataExtensionState(
    @Nullable Contents contents,
    List<PendingUpsert> pending,
    Instant comparedAt,
    Instant uncertainUntil,
    Approval approved) {
  public static final DataExtensionState INITIAL =
      new DataExtensionState(null, List.of(), Instant.EPOCH, Instant.EPOCH, Approval.NONE);

  /**
   * The version whose rows the data extension holds.
   *
   * @param fingerprint identifies the table, the fields and the time zone of the values
   */
  public record Contents(long version, String fingerprint) {}

  public record PendingUpsert(String requestId, int rowCount, Instant submittedAt) {}

  public record Approval(long insertCount, long deleteCount) {
    public static final Approval NONE = new Approval(0, 0);
  }

  public DataExtensionState withContents(@Nullable Contents newContents) {
    return new DataExtensionState(newContents, pending, comparedAt, uncertainUntil, approved);
  }

  public DataExtensionState withPending(List<PendingUpsert> newPending) {
    return new DataExtensionState(
        contents, List.copyOf(newPending), comparedAt, uncertainUntil, approved);
  }

  public DataExtensionState withComparedAt(Instant time) {
    return new DataExtensionState(contents, pending, time, uncertainUntil, approved);
  }

  public DataExtensionState withUncertainUntil(Instant time) {
    return new DataExtensionState(contents, pending, comparedAt, time, approved);
  }

  public DataExtensionState withApproved(Approval approval) {
    return new DataExtensionState(contents, pending, comparedAt, uncertainUntil, approval);
  }
}
