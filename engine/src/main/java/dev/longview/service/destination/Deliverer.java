package dev.longview.service.destination;

import dev.longview.common.Notice;
import dev.longview.common.errors.DataUnavailableException;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.UnusedTables;
import dev.longview.runtime.DataDirectory;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.config.DestinationSettings;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.coverage.Gap;
import dev.longview.service.delivery.ChangeCounts;
import dev.longview.service.delivery.ConfirmationRequiredException;
import dev.longview.service.delivery.Delivery;
import dev.longview.service.delivery.Destination;
import dev.longview.service.delivery.TableDelivery;
import dev.longview.service.derived.RefreshStates;
import dev.longview.service.query.QueryCoverage;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.RefreshState;
import dev.longview.storage.metadata.RetainedVersions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Delivers to one destination, and records the outcome.
 *
 * <p>The target version is stored as unconfirmed before anything is sent. After a crash, the next
 * delivery therefore also corrects a row that was sent, and has changed back since.
 */
public final class Deliverer {
  private final HistoryRuntime runtime;
  private final DestinationSettings settings;
  private final Destination destination;
  private final String targetDigest;

  /** Throws {@link InvalidInputException} if a secret is missing, or a path is not allowed. */
  public Deliverer(HistoryRuntime runtime, DestinationSettings settings) {
    this.runtime = runtime;
    this.settings = settings;
    destination = Destinations.createDestination(runtime, settings);
    targetDigest = settings.computeTargetDigest();
  }

  /** Delivers the current version. A failure of the destination is returned, not thrown. */
  public DeliveryOutcome deliver(DeliveryOptions options, Consumer<Notice> noticeListener) {
    KafkaMetadataStore metadataStore = runtime.getKafkaRuntime().getMetadataStore();
    awaitRunningRefresh(metadataStore);
    return DeliveryLock.callWithLock(
        runtime,
        settings.name(),
        () -> {
          metadataStore.refresh();
          DeliveryRecorder recorder =
              new DeliveryRecorder(
                  metadataStore, runtime.getClock(), settings.name(), targetDigest);
          try {
            DeliveryPlan plan =
                runtime.getReadModel().read(snapshot -> createPlan(snapshot, recorder, options));
            return attemptDelivery(plan, recorder, options, noticeListener);
          } catch (LongviewException e) {
            return recorder.recordFailure(String.valueOf(e.getMessage()));
          } catch (RuntimeException e) {
            recorder.recordFailure(
                "An unexpected " + e.getClass().getSimpleName() + " ended the delivery.");
            throw e;
          }
        });
  }

  /** A running refresh holds the writer lock. Unlike an interrupted one, it is not a failure. */
  private void awaitRunningRefresh(KafkaMetadataStore metadataStore) {
    metadataStore.refresh();
    if (settings.tableNames().stream()
        .flatMap(table -> RefreshState.find(metadataStore, table).stream())
        .anyMatch(state -> state.lastAttempt().outcome() == RefreshState.Outcome.RUNNING)) {
      runtime.getKafkaRuntime().getWriterLock().acquire().close();
    }
  }

  private DeliveryPlan createPlan(
      Snapshot snapshot, DeliveryRecorder recorder, DeliveryOptions options) {
    MetadataStore metadataStore = snapshot.getMetadataStore();
    RetainedVersions retained = runtime.getRetainedVersions(metadataStore);
    if (retained.listAll().isEmpty()) {
      throw new DataUnavailableException("There is no version yet. The first load makes one.");
    }
    return DeliveryPlan.create(
        selectTables(snapshot),
        recorder.getCursors(),
        retained,
        options.full(),
        listHoldReasons(metadataStore));
  }

  /** Returns why each of the destination's tables that is held back can't be delivered. */
  public SequencedMap<String, String> listHoldReasons(MetadataStore metadataStore) {
    SequencedMap<String, String> reasons = new LinkedHashMap<>();
    if (!destination.isMirror()) {
      for (String table : settings.tableNames()) {
        RefreshStates.findBlockingReason(metadataStore, table)
            .or(() ->
                Optional.of(table + " has not been refreshed yet.")
                    .filter(_ -> isNeverRefreshed(metadataStore, table)))
            .ifPresent(reason -> reasons.put(table, reason));
      }
    }
    return reasons;
  }

  private boolean isNeverRefreshed(MetadataStore metadataStore, String table) {
    return runtime.getSettings().findDerivedTable(table).isPresent()
        && metadataStore.get(MetadataTypes.TABLE, table).isEmpty();
  }

  private List<TableDefinition> selectTables(Snapshot snapshot) {
    return settings.tableNames().isEmpty()
        ? snapshot.listTables()
        : settings.tableNames().stream()
            .filter(name -> UnusedTables.findByName(snapshot, name).isEmpty())
            .filter(name -> !isNeverRefreshed(snapshot.getMetadataStore(), name))
            .map(snapshot::getTable)
            .toList();
  }

  private DeliveryOutcome attemptDelivery(
      DeliveryPlan plan,
      DeliveryRecorder recorder,
      DeliveryOptions options,
      Consumer<Notice> noticeListener) {
    List<Notice> gapWarnings =
        runtime.getReadModel().read(snapshot -> listGapWarnings(snapshot, plan));
    gapWarnings.forEach(noticeListener);
    recorder.recordAttempt(plan);
    Path scratchDirectory =
        runtime.getDataDirectory().getScratchDirectory().resolve("delivery-" + settings.name());
    try {
      Files.createDirectories(scratchDirectory);
      try {
        Delivery delivery =
            new Delivery(
                runtime,
                settings.name(),
                plan.targetVersion(),
                recorder.getSequenceNumber(),
                plan.tables(),
                options.confirm(),
                options.full(),
                scratchDirectory,
                gapWarnings,
                noticeListener);
        return recorder.recordSuccess(
            plan, plan.tables().isEmpty() ? ChangeCounts.NONE : destination.deliver(delivery));
      } finally {
        DataDirectory.deleteTree(scratchDirectory);
      }
    } catch (ConfirmationRequiredException e) {
      return recorder.recordUnconfirmed(plan, String.valueOf(e.getMessage()));
    } catch (IOException e) {
      throw new LongviewException(
          "Can't use the scratch directory (%s). Check its disk.".formatted(e), e);
    }
  }

  private List<Notice> listGapWarnings(Snapshot snapshot, DeliveryPlan plan) {
    List<TableDefinition> tables = plan.tables().stream().map(TableDelivery::table).toList();
    Map<String, Set<String>> gapDaysByTable = new LinkedHashMap<>();
    for (Gap gap :
        QueryCoverage.checkTables(snapshot, runtime.getClock().instant(), tables, null)) {
      gapDaysByTable
          .computeIfAbsent(gap.table(), _ -> new LinkedHashSet<>())
          .add(gap.days().toString());
    }
    Stream<Notice> refreshWarnings =
        plan.tables().stream()
            .filter(table -> table.mode() != TableDelivery.Mode.ERASURES)
            .flatMap(table ->
                RefreshState.listWarnings(snapshot.getMetadataStore(), table.table().name())
                    .stream());
    Stream<Notice> gapWarnings =
        gapDaysByTable.entrySet().stream()
            .map(entry ->
                Notice.warning(
                    "%s has gaps: %s."
                        .formatted(entry.getKey(), String.join(", ", entry.getValue())),
                    "See `longview status`."));
    return Stream.concat(gapWarnings, refreshWarnings).toList();
  }
}
