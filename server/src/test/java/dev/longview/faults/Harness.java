package dev.longview.faults;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.faults.ReferenceModel.Event;
import dev.longview.testing.TestHistory.Result;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;

/**
 * Runs rounds on a deployment: start tasks, inject faults, recover, check invariants, complete the
 * tasks, check again. The seed determines the data and the choice of faults. Their timing relative
 * to the tasks depends on the machine.
 */
final class Harness {
  private static final int MAX_ATTEMPTS = 4;
  private static final Duration BACKWARD_CLOCK_STEP = Duration.ofDays(3);
  private static final Duration FORWARD_CLOCK_JUMP = Duration.ofDays(3650);

  private final Deployment deployment;
  private final Random random;
  private final Workload workload;
  private final ReferenceModel referenceModel = new ReferenceModel();
  private final InvariantChecker invariantChecker =
      new InvariantChecker(this::runWithRetries, referenceModel);
  private final Replica replica = new Replica();
  private final Optional<RepairChecker> repairChecker;

  /** The clock starts at noon, so that the date changes only when the harness changes it. */
  private final Instant noon =
      LocalDate.now(ZoneOffset.UTC).atTime(12, 0).toInstant(ZoneOffset.UTC);

  private final Duration offsetToNoon = Duration.between(Instant.now(), noon);

  private LocalDate today = LocalDate.ofInstant(noon, ZoneOffset.UTC);
  private LocalDate confirmedDate = today;
  private int roundCount;
  private boolean clockJumped;
  private boolean clockSetBack;
  private volatile long lastLoadVersion;
  private Optional<LiveEventTask> liveEvents = Optional.empty();

  /**
   * The number of repairs that this round's damage still justifies. Any further damage report is a
   * false positive.
   */
  private int permittedRepairCount;

  Harness(Deployment deployment, int rowsPerLoad) {
    this.deployment = deployment;
    random = deployment.random;
    workload = new Workload(new Random(random.nextLong()), rowsPerLoad);
    repairChecker =
        deployment instanceof EmbeddedDeployment embedded
            ? Optional.of(new RepairChecker(embedded, invariantChecker))
            : Optional.empty();
  }

  /** Runs the first load, without faults. */
  void start() throws Exception {
    setClock(Duration.ZERO);
    deployment.recover();
    List<Event> events = workload.generateLoadEvents(today);
    retryUntilDone(
        createLoadTask(
            events, Workload.writeCsvFiles(events, deployment.directory.resolve("loads/first"))));
  }

  /** Runs one round, and returns the duration of each phase as text. */
  String runRound(RoundPlan plan) throws Exception {
    long startNanos = System.nanoTime();
    permittedRepairCount = 0;
    confirmDate();
    if (plan.damagesLogs()
        && deployment instanceof EmbeddedDeployment embedded
        && embedded.readModelMayBeCorrupt) {
      // Corruption that no query has reached yet would leave the repair without an intact copy.
      runWithRetries("rebuild");
      embedded.readModelMayBeCorrupt = false;
    }
    List<Event> events = workload.generateLoadEvents(today);
    Path inputDirectory =
        Workload.writeCsvFiles(events, deployment.directory.resolve("loads/" + ++roundCount));
    List<Task> tasks = new ArrayList<>(List.of(createLoadTask(events, inputDirectory)));

    switch (random.nextInt(4)) {
      case 0 -> tasks.add(createEraseTask());
      case 1 -> tasks.add(new Task.Command(result -> {}, "purge"));
      default -> tasks.add(replica.resetTask());
    }
    liveEvents =
        deployment
            .createLiveInput()
            .map(input -> new LiveEventTask(input, workload.generateLiveEvents(today)));
    liveEvents.ifPresent(tasks::add);
    clockJumped = false;
    clockSetBack = false;
    replica.setClockJumped(false);
    int clockFaultChoice = random.nextInt(6);
    deployment.runWithFaults(tasks, plan, () -> injectClockFault(clockFaultChoice));
    long injectedNanos = System.nanoTime();

    if (plan.damagesLogs() && repairChecker.isPresent()) {
      permittedRepairCount = 1;
      repairChecker.get().startWriter().ifPresent(this::repairHistory);
    }
    recover();
    if (clockJumped) {
      // A load while the clock is ten years ahead must expire no rows.
      retryUntilDone(tasks.getFirst());
      setClock(Duration.ZERO);
    }
    publishLiveEvents();
    long recoveredNanos = System.nanoTime();

    invariantChecker.checkCurrentRows();
    tasks.forEach(this::retryUntilDone);
    if (!clockJumped) {
      invariantChecker.checkVersionContainsLoad(events, lastLoadVersion);
    }
    if (clockSetBack) {
      publishLiveEvents();
      invariantChecker.checkCurrentRows();
      setClock(Duration.ZERO);
    }
    if (plan.damagesLogs()) {
      // Damage that only verify finds must be repaired before a later round deletes the read model.
      verify();
      liveEvents.ifPresent(this::retryUntilDone);
    }
    invariantChecker.setLossReported(false);
    awaitLiveEvents();
    if (plan.includes(Fault.REVOKE_TASKS) || plan.includes(Fault.REVIVE_TASK)) {
      injectTaskFaultsAndExpireRows(plan, inputDirectory);
    }
    long version = replayLoad(inputDirectory);
    retryUntilDone(replica.resetTask());
    invariantChecker.checkVersion(version, replica.getRows(), !clockJumped);
    return "inject %.1f s, recover %.1f s, check %.1f s"
        .formatted(
            (injectedNanos - startNanos) / 1e9,
            (recoveredNanos - injectedNanos) / 1e9,
            (System.nanoTime() - recoveredNanos) / 1e9);
  }

  /**
   * Reinitializes the Streams tasks, moves the cursor past the version that they were writing, and
   * lets rows expire. A stale punctuator would write its tombstones with that old version, so
   * deltas would miss them.
   */
  private void injectTaskFaultsAndExpireRows(RoundPlan plan, Path loadedDirectory)
      throws Exception {
    List<Event> events = workload.createExpiringLoad(today);
    Task load =
        createLoadTask(
            events,
            Workload.writeCsvFiles(
                events, deployment.directory.resolve("loads/expiring-" + roundCount)));
    if (plan.includes(Fault.REVOKE_TASKS)) {
      // Streams detects the removal at its next heartbeat or commit, which happens during this
      // load.
      deployment.revokeTasks(deployment.createClients());
      retryUntilDone(load);
    }
    boolean exceptionThrown = false;
    TaskRevival revival = deployment.clock.getRevival();
    if (plan.includes(Fault.REVIVE_TASK)) {
      // Commits any purge in progress, because the tasks must have no uncommitted output.
      replayLoad(loadedDirectory);
      revival.createRequest();
      // Returns once every process has seen the request.
      setClock(Duration.ZERO);
      replayLoad(loadedDirectory);
      exceptionThrown = !revival.claimRequest();
      retryUntilDone(load);
    }
    retryUntilDone(replica.resetTask());
    if (exceptionThrown) {
      deployment.faultListener.accept(
          revival.isConfirmed() ? Fault.REVIVE_TASK : Fault.RECREATE_TASK);
    }
    advanceClock(1);
    // The punctuators, which run every 100 ms, must see the new day before a command does.
    Thread.sleep(400);
  }

  /**
   * Reloads files whose rows are already stored, asserts that no row is written, and returns the
   * version.
   */
  private long replayLoad(Path inputDirectory) {
    JsonNode replay =
        runWithRetries("load", inputDirectory.toString(), "--range", "all", "--format", "json")
            .parseJson();
    assertThat(replay.get("inserted").asLong() + replay.get("updated").asLong())
        .as("rows that a replay wrote")
        .isZero();
    referenceModel.recordPurge(computeCutoffSeconds());
    return replay.get("version").asLong();
  }

  /**
   * The model's only assumption about which dates Longview accepts: a clock up to six days past the
   * confirmed date needs no further confirmation, so every load purges up to its cutoff. A round
   * advances the clock by five days at most.
   */
  private void confirmDate() {
    if (today.isAfter(confirmedDate.plusDays(1))) {
      runWithRetries("purge", "--confirm");
      confirmedDate = today;
    }
  }

  /** Runs {@code verify}, in which Longview compares its three copies of the data. */
  void verify() {
    runWithRetries("verify").expectStatus(0);
  }

  /** Makes acknowledged live events visible, without retrying any failed task. */
  private void publishLiveEvents() throws IOException {
    if (awaitLiveEvents()) {
      runWithRetries("load", deployment.directory.resolve("loads/first").toString());
    }
  }

  private boolean awaitLiveEvents() {
    if (liveEvents.isPresent()) {
      Jvm.waitUntil(
          "the live events to be processed",
          () -> {
            boolean drained = LiveInput.isDrained(deployment.createClients());
            if (!drained) {
              recover();
            }
            return drained;
          });
    }
    return liveEvents.isPresent();
  }

  private Task createLoadTask(List<Event> events, Path inputDirectory) {
    referenceModel.recordAttempted(events);
    invariantChecker.recordLoadStarted(events);
    return new Task.Command(
        result -> {
          referenceModel.recordAcknowledged(events);
          invariantChecker.recordLoadAcknowledged(events);
          lastLoadVersion = result.parseJson().get("version").asLong();
        },
        "load",
        inputDirectory.toString(),
        "--format",
        "json");
  }

  private Task createEraseTask() {
    long subscriberId = workload.retireSubscriber();
    referenceModel.recordErasureStarted(subscriberId);
    return new Task.Command(
        result -> referenceModel.recordErasureCompleted(subscriberId),
        "erase",
        Workload.formatSubscriberKey(subscriberId));
  }

  private boolean injectClockFault(int choice) throws Exception {
    if (choice < 3) {
      advanceClock(2 + choice);
    } else if (choice == 3) {
      clockSetBack = true;
      referenceModel.allowReadmission(computeCutoffSeconds() - BACKWARD_CLOCK_STEP.toSeconds());
      // A clock correction also moves the verified time back.
      confirmedDate = today.minusDays(BACKWARD_CLOCK_STEP.toDays());
      setClock(BACKWARD_CLOCK_STEP.negated());
      deployment.faultListener.accept(Fault.CLOCK_BACK);
    } else if (choice == 4) {
      clockJumped = true;
      replica.setClockJumped(true);
      setClock(FORWARD_CLOCK_JUMP);
      deployment.faultListener.accept(Fault.CLOCK_LEAP);
    }
    return true;
  }

  private void advanceClock(int dayCount) throws IOException, InterruptedException {
    today = today.plusDays(dayCount);
    referenceModel.recordCutoff(computeCutoffSeconds());
    setClock(Duration.ZERO);
    deployment.faultListener.accept(Fault.CLOCK_FORWARD);
  }

  private void setClock(Duration skew) throws IOException, InterruptedException {
    deployment.clock.setOffset(
        offsetToNoon
            .plus(Duration.between(noon, today.atTime(12, 0).toInstant(ZoneOffset.UTC)))
            .plus(skew));
  }

  private long computeCutoffSeconds() {
    return today.minusDays(Deployment.RETENTION_DAYS).atStartOfDay(ZoneOffset.UTC).toEpochSecond();
  }

  private void retryUntilDone(Task task) {
    for (int attempt = 0; attempt < MAX_ATTEMPTS && !task.isDone(); attempt++) {
      task.attempt(this::runOrRecover);
    }
    assertThat(task.isDone()).as("task completed within MAX_ATTEMPTS: %s", task).isTrue();
  }

  /**
   * Runs a command and, on failure, follows its error message: retries it, after a rebuild if the
   * message asks for one.
   */
  private Result runWithRetries(String... arguments) {
    Result result = runOrRecover(arguments);
    for (int attempt = 1; attempt < MAX_ATTEMPTS && result.status() == 1; attempt++) {
      if (!RepairChecker.reportsDamage(result)) {
        assertThat(result.err()).doesNotContain("Differences found");
        if (!result.err().contains("again")) {
          assertThat(result.err()).contains("`longview rebuild`");
          runOrRecover("rebuild");
        }
      }
      result = runOrRecover(arguments);
    }
    // The days between the generated sends are gaps, for which status exits with 3.
    return result.status() == 3 && arguments[0].equals("status") ? result : result.expectStatus(0);
  }

  private Result runOrRecover(String... arguments) {
    Result result = deployment.run(arguments);
    if (result.status() == 1) {
      Deployment.assertActionableError(result);
      if (RepairChecker.reportsDamage(result)) {
        repairHistory(result);
      } else {
        deployment.log("%s failed: %s", arguments[0], result.err().strip());
      }
      recover();
    }
    return result;
  }

  private void recover() {
    try {
      deployment.recover();
    } catch (DamageReportedException e) {
      repairHistory(e.getResult());
      recover();
    } catch (Exception e) {
      throw new AssertionError("The deployment failed to recover", e);
    }
  }

  private void repairHistory(Result report) {
    deployment.log("damage reported: %s", report.err().strip().replace('\n', ' '));
    assertThat(permittedRepairCount--)
        .as("permittedRepairCount at a damage report: %s", report.err())
        .isPositive();
    try {
      if (repairChecker.orElseThrow().repairHistory()) {
        invariantChecker.setLossReported(true);
        referenceModel.discardPendingLiveEvents();
        liveEvents.ifPresent(LiveEventTask::markAllUnsent);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Produces live events. A retry sends only those that Kafka didn't acknowledge. */
  private final class LiveEventTask implements Task {
    private final List<Event> events;
    private final List<Event> unsent;
    private LiveInput input;

    LiveEventTask(LiveInput input, List<Event> events) {
      this.input = input;
      this.events = events;
      unsent = new ArrayList<>(events);
      referenceModel.recordAttempted(events);
    }

    void markAllUnsent() {
      unsent.clear();
      unsent.addAll(events);
    }

    @Override
    public void attempt(Runner unused) {
      List<Event> sent =
          (input == null ? deployment.createLiveInput().orElseThrow() : input).send(unsent);
      // The embedded broker may restart on another port.
      input = null;
      referenceModel.addPendingLiveEvents(sent);
      unsent.removeAll(Set.copyOf(sent));
    }

    @Override
    public boolean isDone() {
      return unsent.isEmpty();
    }
  }
}
