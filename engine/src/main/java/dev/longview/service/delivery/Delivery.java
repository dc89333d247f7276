package dev.longview.service.delivery;

import dev.longview.common.Notice;
import dev.longview.common.errors.DataUnavailableException;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.storage.metadata.RetainedVersions;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * One attempt to bring a destination to {@code targetVersion}.
 *
 * @param sequenceNumber 1 for the first delivery of {@code targetVersion}. A retry has the number
 *     of the attempt that failed.
 * @param isConfirmed whether the user has accepted a change of any size
 * @param isFull whether the user has asked for every row to be sent again
 * @param scratchDirectory an empty directory in the data directory, which is deleted afterwards
 * @param gapWarnings the gaps of the delivered tables
 * @param noticeListener adds a notice to the result of the operation
 */
public record Delivery(
    HistoryRuntime runtime,
    String destinationName,
    long targetVersion,
    int sequenceNumber,
    List<TableDelivery> tables,
    boolean isConfirmed,
    boolean isFull,
    Path scratchDirectory,
    List<Notice> gapWarnings,
    Consumer<Notice> noticeListener) {
  /**
   * Applies {@code work} to a new snapshot. An open snapshot delays physical deletion, so {@code
   * work} should not wait for a remote service.
   *
   * @throws DataUnavailableException if a version that the delivery reads has expired since it
   *     began
   */
  public <T> T read(Function<Snapshot, T> work) {
    return runtime
        .getReadModel()
        .read(snapshot -> {
          checkRetained(runtime.getRetainedVersions(snapshot.getMetadataStore()));
          return work.apply(snapshot);
        });
  }

  private void checkRetained(RetainedVersions retained) {
    List<Long> versions = new ArrayList<>(List.of(targetVersion));
    for (TableDelivery table : tables) {
      versions.add(table.cursorVersion());
      versions.addAll(table.unconfirmedVersions());
    }
    for (long version : versions) {
      if (!retained.contains(version)) {
        throw new DataUnavailableException(
            "Version %d expired during the delivery. Deliver again.".formatted(version));
      }
    }
  }
}
