package dev.longview.service.status;

import dev.longview.common.Notice;
import dev.longview.config.Settings;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.config.RuntimeSettings;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.backup.BackupStatus;
import dev.longview.service.correction.PendingUndoNotices;
import dev.longview.service.coverage.Coverage;
import dev.longview.service.derived.DerivedTableStatus;
import dev.longview.service.ingest.identity.ProvisionalRows;
import dev.longview.service.retention.RetentionNotices;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.RetainedVersions;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.storage.record.DamagedHistoryException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Collects the notices that {@code status} prints with its table. A feature adds its own in {@link
 * #collectNotices}.
 */
final class Notices {
  private static final Duration LOSS_NOTICE_DURATION = Duration.ofDays(30);

  private Notices() {}

  /** Returns the notices about the history. {@code damage} precedes every other problem. */
  static List<Notice> collectNotices(
      Snapshot snapshot,
      RuntimeSettings runtimeSettings,
      Coverage coverage,
      BackupStatus backup,
      Optional<DamagedHistoryException> damage) {
    Settings settings = runtimeSettings.core();
    List<Notice> notices = new ArrayList<>();
    damage.map(DamagedHistoryException::toNotice).ifPresent(notices::add);
    notices.addAll(CoverageNotices.listNotices(coverage));
    JobNotices.findNotice(coverage.listJobDifferences()).ifPresent(notices::add);
    notices.addAll(
        listUnfinishedLoadNotices(snapshot.getMetadataStore(), coverage.getNow().toInstant()));
    notices.addAll(PendingUndoNotices.listNotices(snapshot.getMetadataStore()));
    notices.addAll(ProvisionalRows.listNotices(snapshot));
    notices.addAll(PullNotices.listNotices(snapshot.getMetadataStore(), runtimeSettings));
    notices.addAll(listNoEventsNotices(snapshot, coverage));
    Instant now = coverage.getNow().toInstant();
    DerivedTableStatus.listAll(snapshot, settings, now)
        .forEach(table -> notices.addAll(table.notices()));
    notices.addAll(RetentionNotices.listNotices(snapshot, settings, now));
    notices.addAll(listLostInputNotices(snapshot.getMetadataStore(), now));
    notices.addAll(
        new RetainedVersions(snapshot.getMetadataStore(), settings.storageRetention(), now)
            .listCursorNotices(settings.zone()));
    findBackupWarning(backup, runtimeSettings.service().backup().isPresent())
        .ifPresent(notices::add);

    return List.copyOf(notices);
  }

  /**
   * Returns a warning about the backup, if one applies. It is not a problem, since the history
   * itself is intact.
   */
  private static Optional<Notice> findBackupWarning(BackupStatus backup, boolean isScheduled) {
    String remedy =
        isScheduled
            ? "Run `longview backup`, and check that `longview run` or cron repeats it."
            : "Run `longview backup DIR`, or add the `backup` setting.";
    Optional<String> text =
        switch (backup.state()) {
          case OK, UNVERIFIED -> Optional.empty();
          case NONE -> isScheduled ? Optional.of("There is no backup yet.") : Optional.empty();
          case GONE -> Optional.of("The last backup is gone, or its disk isn't mounted.");
          case OVERDUE ->
              Optional.of(
                  backup.ageSeconds() == null
                      ? "The last backup is dated in the future, so its age is unknown."
                      : "A backup is overdue.");
        };
    return text.map(message -> Notice.warning(message, remedy));
  }

  private static List<Notice> listLostInputNotices(MetadataStore metadataStore, Instant now) {
    return metadataStore.getAll(MetadataTypes.LOST_INPUT).stream()
        .filter(loss -> loss.noticedAt().plus(LOSS_NOTICE_DURATION).isAfter(now))
        .map(
            loss -> Notice.warning(loss.formatMessage(), "Load that period again from its source."))
        .toList();
  }

  /**
   * Returns a warning for each recent load that has not finished, and has not been repeated. A load
   * with pending spans is reported as a gap instead.
   */
  private static List<Notice> listUnfinishedLoadNotices(MetadataStore metadataStore, Instant now) {
    List<WriteOperation> loads = WriteOperation.listAll(metadataStore);
    List<Notice> notices = new ArrayList<>();
    for (int index = 0; index < loads.size(); index++) {
      WriteOperation load = loads.get(index);
      boolean isPartial = load.outcome() == WriteOperation.Outcome.PARTIAL;
      if ((isPartial || load.outcome() == WriteOperation.Outcome.FAILED)
          && load.hasSources()
          && load.pendingSpans().isEmpty()
          && load.startedAt().plus(LOSS_NOTICE_DURATION).isAfter(now)
          && !isRepeated(load, loads.subList(index + 1, loads.size()))) {
        notices.add(
            isPartial
                ? Notice.warning(
                    "Load " + load.id() + ", a pull, has not finished.",
                    "Unless it is still running, run `longview pull` again.")
                : Notice.warning(
                    "Load " + load.id() + " failed, so only some of its rows may be stored.",
                    "Run the failed `"
                        + load.command()
                        + "` again; `longview loads` says why it failed."));
      }
    }
    return notices;
  }

  private static boolean isRepeated(WriteOperation load, List<WriteOperation> laterLoads) {
    Set<String> pullCommands = Set.of(WriteOperation.PULL, WriteOperation.SCHEDULED_PULL);
    if (pullCommands.contains(load.command())) {
      return laterLoads.stream()
          .anyMatch(later -> later.hasSucceeded() && pullCommands.contains(later.command()));
    }
    List<String> tables =
        load.sources().stream().flatMap(source -> source.tables().stream()).toList();
    return !tables.isEmpty()
        && tables.stream().allMatch(table -> load.isRepeatedBy(laterLoads, table));
  }

  /** A history of declared tables alone need not have events. Any other history does. */
  private static List<Notice> listNoEventsNotices(Snapshot snapshot, Coverage coverage) {
    if (!coverage.listTables().isEmpty()) {
      return List.of();
    }
    List<TableDefinition> usedTables =
        snapshot.listTables().stream()
            .filter(table ->
                snapshot.queryLong("SELECT count(*) FROM " + Revisions.getCurrentTableName(table))
                    > 0)
            .toList();
    if (usedTables.stream().anyMatch(table -> !BuiltInTables.isBuiltIn(table))) {
      return List.of(
          new Notice(
              Notice.Level.NOTE,
              "No table has events, so nothing was checked for gaps.",
              "Give a table an `event_time` to have its coverage checked."));
    }
    return List.of(
        Notice.problem(
            usedTables.isEmpty() ? "The history is empty." : "The history has no events.",
            "Load extracts with `longview load PATH`, or see the tool at work with `longview demo`."));
  }
}
