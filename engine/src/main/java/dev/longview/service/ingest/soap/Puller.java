package dev.longview.service.ingest.soap;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.config.SoapSection;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.Progress;
import dev.longview.service.coverage.Gap;
import dev.longview.service.ingest.LoadWriter;
import dev.longview.service.ingest.Loader;
import dev.longview.service.ingest.nearmatch.NearMatchGuard;
import dev.longview.source.soap.EventType;
import dev.longview.source.soap.Query;
import dev.longview.source.soap.SoapClient;
import dev.longview.source.soap.SoapSettings;
import dev.longview.storage.metadata.WriteOperation;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Runs one pull from the SOAP API. It reads sends first, because the other events take their ListID
 * and SubscriberID from them, and advances the watermarks last. It does not hold the writer lock
 * while it waits for the API.
 */
public final class Puller {

  private final HistoryRuntime runtime;
  private final SoapSection source;
  private final Progress progress;

  /** Throws {@link InvalidInputException} if the settings have no {@code sources.soap}. */
  public Puller(HistoryRuntime runtime, Progress progress) {
    this.runtime = runtime;
    this.progress = progress;
    source =
        runtime
            .getRuntimeSettings()
            .soap()
            .orElseThrow(() ->
                new InvalidInputException(
                    "There is nothing to pull from. Add sources.soap to longview.yaml, with"
                        + " auth_url, client_id and client_secret: see docs/marketing-cloud.md."));
  }

  /** Returns the first day for which the API still has events. */
  LocalDate getEarliestAvailableDay() {
    return getToday().minusDays(Gap.EXTRACT_RETENTION_DAYS);
  }

  /**
   * Runs one pull. If it fails, the watermarks are unchanged, and the next pull resumes after the
   * windows that this one completed.
   *
   * @param from the first day to read; empty to fetch everything that the history is missing
   * @param allowNearMatches whether to disable the {@link NearMatchGuard}
   */
  WriteOperation pull(Optional<LocalDate> from, boolean allowNearMatches) {
    if (from.isPresent() && from.get().isAfter(getToday())) {
      throw new InvalidInputException("--from " + from.get() + " is in the future.");
    }
    return runPull(WriteOperation.PULL, from, allowNearMatches);
  }

  /** Runs the service's scheduled pull, which does not commit a version. */
  public void pullOnSchedule() {
    runPull(WriteOperation.SCHEDULED_PULL, Optional.empty(), false);
  }

  private WriteOperation runPull(
      String command, Optional<LocalDate> from, boolean allowNearMatches) {
    Loader loader = new Loader(runtime, progress);
    try (Checkpoints checkpoints = new Checkpoints(runtime.getKafkaRuntime())) {
      WriteOperation last =
          loader.run(
              command, loadWriter -> fetchEvents(from, allowNearMatches, loadWriter, checkpoints));
      return checkpoints.addEarlierCounts(last);
    }
  }

  private void fetchEvents(
      Optional<LocalDate> from,
      boolean allowNearMatches,
      LoadWriter loadWriter,
      Checkpoints checkpoints) {
    SoapSettings settings = source.getApiSettings();
    List<String> tables =
        Stream.concat(
                PullPlanner.listEventTypes().stream().map(EventType::getTable),
                Stream.of(BuiltInTables.JOBS, BuiltInTables.SUBSCRIBERS))
            .map(TableDefinition::name)
            .toList();
    loadWriter.addSource(new WriteOperation.Source(settings.authUrl().toString(), null, tables));
    runtime.getKafkaRuntime().getMetadataStore().refresh();
    runtime.getKafkaRuntime().reconcileRetention();
    Instant now = runtime.getClock().instant();
    PullPlanner.Plans plans =
        runtime
            .getReadModel()
            .read(snapshot ->
                PullPlanner.createPlans(
                    snapshot, source, runtime.getSettings().listDefinitions(), from, now));
    UnitTracker unitTracker = plans.unitTracker();
    SoapClient api = new SoapClient(settings);
    NearMatchGuard guard = new NearMatchGuard(loadWriter, NearMatchGuard.Route.API);
    EventEnricher eventEnricher =
        new EventEnricher(runtime, api, allowNearMatches ? loadWriter : guard);
    WindowReader reader =
        new WindowReader(
            api,
            loadWriter,
            eventEnricher,
            checkpoints,
            progress,
            unitTracker,
            () -> guard.check(runtime.getReadModel()));
    ReadFailures failures = new ReadFailures(plans.pulledTables());
    ObjectReader objectReader =
        new ObjectReader(
            api, loadWriter, failures, runtime.getDataDirectory().getScratchDirectory());
    JobReader jobReader = new JobReader(objectReader, unitTracker, now);
    try {
      progress.update("Pulling jobs", 0, 0);
      jobReader.readJobsSince(plans.jobsFrom());
      for (PullPlan plan : plans.eventPlans()) {
        reader.read(plan.type(), plan.computeWindows(from, settings.maxConcurrentRequests()));
        if (plan.type() == EventType.SENT) {
          reader.writeCheckpoint();
          eventEnricher.retryProvisionalEvents(plan.pulls());
        }
      }
      if (from.isEmpty()) {
        backfillReturnedUnits(plans, reader, jobReader);
      }
      plans
          .notSentPlan()
          .ifPresent(plan ->
              failures.tryRead(
                  plan.type().getTable(),
                  () -> readNotSentEvents(plan, from, reader, unitTracker)));
      new SubscriberReader(objectReader, plans.subscriberPlan(), now, progress).readAll();
    } catch (RuntimeException e) {
      reader.checkpointAfterFailure(e);
      throw e;
    }
    reader.finish();
    PullWarnings.report(
        runtime,
        settings,
        unitTracker.findMissingUnits(plans.eventPlans(), reader::getCompletedIntervals),
        api.listOmittedProperties(),
        failures.listNotices());
  }

  private void readNotSentEvents(
      PullPlan plan, Optional<LocalDate> from, WindowReader reader, UnitTracker unitTracker) {
    int concurrentRequests = source.getApiSettings().maxConcurrentRequests();
    reader.read(plan.type(), plan.computeWindows(from, concurrentRequests));
    if (from.isEmpty()) {
      reader.read(
          plan.type(),
          plan.computeBackfillWindows(
              unitTracker.getReturnedUnits(),
              reader.getCompletedIntervals(plan.type()),
              concurrentRequests));
    }
  }

  /** Reads the periods in which a business unit that has now returned events returned none. */
  private void backfillReturnedUnits(
      PullPlanner.Plans plans, WindowReader reader, JobReader jobReader) {
    Set<Long> units = plans.unitTracker().getReturnedUnits();
    for (PullPlan plan : plans.eventPlans()) {
      List<Query.Window> windows =
          plan.computeBackfillWindows(
              units,
              reader.getCompletedIntervals(plan.type()),
              source.getApiSettings().maxConcurrentRequests());
      if (!windows.isEmpty()) {
        jobReader.readJobsSince(windows.getFirst().from());
        reader.read(plan.type(), windows);
        if (plan.type() == EventType.SENT) {
          reader.writeCheckpoint();
        }
      }
    }
  }

  private LocalDate getToday() {
    return LocalDate.ofInstant(runtime.getClock().instant(), runtime.getSettings().zone());
  }
}
