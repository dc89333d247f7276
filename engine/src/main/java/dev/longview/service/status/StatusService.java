package dev.longview.service.status;

import dev.longview.common.Notice;
import dev.longview.common.errors.DataUnavailableException;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.readmodel.ReadModel;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryPresence.Requirement;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.service.OperationResult;
import dev.longview.service.Operations;
import dev.longview.service.backup.BackupStatus;
import dev.longview.service.coverage.Coverage;
import dev.longview.service.coverage.CoverageReader;
import dev.longview.service.destination.DestinationStatus;
import dev.longview.service.sink.SinkMonitor;
import dev.longview.service.sink.SinkStatus;
import dev.longview.storage.metadata.Days;
import dev.longview.storage.record.DamagedHistoryException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reports whether the history has gaps and is current. */
public final class StatusService {
  private final HistoryRuntime runtime;

  public StatusService(HistoryRuntime runtime) {
    this.runtime = runtime;
  }

  /**
   * Returns the state of each table and of the last backup. The result's status is {@code
   * HISTORY_INCOMPLETE} unless {@link Status#isHealthy}. Its notices include the problems and
   * warnings of {@link Status#notices}, but not the notes.
   *
   * @throws DataUnavailableException if nothing has been loaded, or if Kafka's log is damaged and
   *     there is no usable read model
   */
  public OperationResult<Status> getStatus() {
    return getStatus(null);
  }

  /**
   * Like {@link #getStatus()}, for the events of one business unit, or of all if it is null.
   *
   * @throws InvalidInputException if the history has no event of that unit
   */
  public OperationResult<Status> getStatus(@Nullable Long businessUnit) {
    return Operations.run(
        runtime,
        Requirement.USED,
        result -> {
          Status status = readStatus(businessUnit);
          status.notices().stream()
              .filter(notice -> notice.level() != Notice.Level.NOTE)
              .forEach(result::addNotice);
          if (!status.isHealthy()) {
            result.setStatus(OperationResult.Status.HISTORY_INCOMPLETE);
          }
          return status;
        });
  }

  private Status readStatus(@Nullable Long businessUnit) {
    ReadModel readModel = getReadModel();
    // findDamage takes the runtime's lock, so it runs before the snapshot is opened.
    Optional<DamagedHistoryException> damage = runtime.findDamage();
    List<SinkStatus> sinks = damage.isPresent() ? List.of() : new SinkMonitor(runtime).listSinks();
    try (Snapshot snapshot = readModel.openSnapshot()) {
      Coverage coverage =
          CoverageReader.read(snapshot, runtime.getClock().instant()).selectUnit(businessUnit);
      BackupStatus backup = BackupStatus.read(runtime, snapshot.getMetadataStore());
      List<DestinationStatus> destinations =
          DestinationStatus.readAll(runtime, snapshot.getMetadataStore());
      List<Notice> notices =
          new ArrayList<>(
              Notices.collectNotices(
                  snapshot, runtime.getRuntimeSettings(), coverage, backup, damage));
      destinations.forEach(destination -> destination.findWarning().ifPresent(notices::add));
      sinks.forEach(sink -> sink.findWarning().ifPresent(notices::add));
      notices.sort(Comparator.comparing(Notice::level));
      return new Status(
          coverage.getNow(),
          coverage.findSpan().map(Days::from).orElse(null),
          coverage.listUnits(),
          TableStatusReader.readAll(snapshot, runtime.getSettings().listDefinitions(), coverage),
          coverage.listJobDifferences(),
          backup,
          destinations,
          sinks,
          List.copyOf(notices));
    }
  }

  private ReadModel getReadModel() {
    try {
      return runtime.getReadModel();
    } catch (DamagedHistoryException e) {
      throw new DataUnavailableException(String.valueOf(e.getMessage()));
    }
  }
}
