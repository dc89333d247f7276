package dev.longview.service.ingest.soap;

import static java.time.temporal.ChronoUnit.DAYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.longview.service.coverage.reconciliation.JobDifference;
import dev.longview.service.coverage.reconciliation.JobReconciliation;
import dev.longview.source.soap.fake.FakeEvent;
import dev.longview.source.soap.fake.FakeJob;
import dev.longview.source.soap.fake.FakeMarketingCloud;
import dev.longview.source.soap.fake.Fault;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.PullStatus;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Tests how a pull handles jobs, business units and near matches. The tests share a history. Each
 * starts with an empty table {@code sent}, and has its own days, job ids and subscribers.
 */
class PullReconciliationTest {
  private static final long CHILD_UNIT = 201;
  private static final int DAY_COUNT = 35;
  private static final int SENDS_PER_JOB = 40;

  @TempDir static Path directory;
  private static FakeMarketingCloud cloud;
  private static TestHistory history;

  /** A midnight in Marketing Cloud's zone. */
  private static Instant startOfTest = Instant.parse("2025-01-01T06:00:00Z");

  private static long baseJobId;

  @BeforeAll
  static void openHistory() throws IOException {
    cloud = new FakeMarketingCloud();
    history = new TestHistory(directory, AccountFixtures.formatSettings(cloud.getUrl()));
  }

  @AfterAll
  static void closeHistory() {
    history.close();
    cloud.close();
  }

  @BeforeEach
  void advanceClockAndTruncate() {
    if (baseJobId > 0) {
      history.run("truncate", "sent", "--confirm").expectStatus(0);
    }
    startOfTest = startOfTest.plus(100, DAYS);
    baseJobId += 1000;
    cloud.resetFaultsAndRequests();
    cloud.setInaccessibleUnits(Set.of());
    history.setClock(getNoon(DAY_COUNT));
  }

  @Test
  void refreshesRecentAndModifiedJobsAndKeepsTotalsAfterJobFile() throws IOException {
    FakeJob oldJob = FakeJob.createCompletedJob(baseJobId, getNoon(1), 3);
    FakeJob recentJob = FakeJob.createCompletedJob(baseJobId + 1, getNoon(30), 3);
    cloud.putJob(oldJob);
    cloud.putJob(recentJob);
    pullFromDay(0).expectStatus(0);

    cloud.putJob(oldJob.withProperty("UniqueOpens", 1).withModifiedAt(getNoon(DAY_COUNT - 1)));
    cloud.putJob(recentJob.withProperty("UniqueOpens", 2));
    history.run("pull").expectStatus(0);
    loadFile("Jobs.csv", "JobID,EmailName\n" + baseJobId + ",Renamed\n");

    assertThat(history.queryRows("jobs"))
        .filteredOn(job -> (Long) job.get("JobID") / 1000 == baseJobId / 1000)
        .extracting("EmailName", "NumberSent", "UniqueOpens")
        .containsExactlyInAnyOrder(
            tuple("Renamed", 3L, 1L), tuple("Email " + recentJob.jobId(), 3L, 2L));
  }

  @Test
  void storesEventsAndNamesScopeWhenJobsAreRefused() {
    createSends(1, FakeEvent.PARENT_UNIT).forEach(cloud::addEvents);
    cloud.injectFault(Fault.NO_PERMISSION, 99, request -> request.objectType().equals("Send"));

    assertThat(pullFromDay(0).expectStatus(0).err())
        .contains("could not read the table jobs", "Email: Read");
    assertThat(history.queryRows("sent")).hasSize(SENDS_PER_JOB);
    assertThat(history.run("status", "--format=json").out()).contains("Email: Read");

    cloud.resetFaultsAndRequests();
    pullFromDay(0).expectStatus(0);
    assertThat(history.run("status", "--format=json").out()).doesNotContain("Email: Read");
  }

  @Test
  void repairsJobThatTotalsFileShowsIncomplete() throws IOException {
    List<FakeEvent> exportedSends = new ArrayList<>();
    for (int day = 0; day < DAY_COUNT; day++) {
      List<FakeEvent> sends = createSends(day, FakeEvent.PARENT_UNIT);
      sends.forEach(cloud::addEvents);
      exportedSends.addAll(day == 10 ? sends.subList(3, SENDS_PER_JOB) : sends);
    }
    loadEvents(exportedSends);
    long jobId = createSends(10, FakeEvent.PARENT_UNIT).getFirst().jobId();
    loadFile(
        "Jobs.csv",
        "JobID,EmailName,SchedTime,NumberSent\n%d,Sale,%s,%d\n"
            .formatted(jobId, getNoon(10), SENDS_PER_JOB));
    pullFromDay(DAY_COUNT - 1).expectStatus(0);
    assertThat(findDifferences())
        .containsExactly(
            new JobDifference(
                jobId,
                "Sale",
                FakeEvent.PARENT_UNIT,
                "sent",
                JobDifference.Cause.SOURCE_TOTAL,
                SENDS_PER_JOB,
                SENDS_PER_JOB - 3,
                getNoon(10),
                getNoon(10).plusSeconds(1)));
    assertThat(history.run("status").expectStatus(3).out().replaceAll("\\s+", " "))
        .contains("job %d has 37 rows in sent, and Marketing Cloud counts 40".formatted(jobId));
    history.run("pull").expectStatus(0);
    assertThat(findDifferences()).isEmpty();

    history.run("erase", "Member-" + baseJobId).expectStatus(0);
    assertThat(history.queryRows("sent")).hasSize(DAY_COUNT * (SENDS_PER_JOB - 1));
    assertThat(findDifferences()).isEmpty();
  }

  @Test
  void namesMissingUnitWithoutRefetchingAndBackfillsOnceItReturns() throws IOException {
    List<FakeEvent> exportedSends = new ArrayList<>();
    for (int day = 0; day < DAY_COUNT; day++) {
      for (long unit : List.of(FakeEvent.PARENT_UNIT, CHILD_UNIT)) {
        createSends(day, unit).forEach(cloud::addEvents);
        if (unit != CHILD_UNIT || day < 16 || day >= 30) {
          exportedSends.addAll(createSends(day, unit));
        }
      }
    }
    loadEvents(exportedSends);
    cloud.setInaccessibleUnits(Set.of(CHILD_UNIT));

    assertThat(pullFromDay(0).expectStatus(0).err()).contains("no events for business unit 201");
    assertThat(listLatestSentWindows())
        .extracting(WriteOperation.Window::businessUnits)
        .containsOnly(List.of(FakeEvent.PARENT_UNIT));
    assertThat(history.run("status", "--format=json").expectStatus(3).out())
        .contains("no events for business unit 201");

    assertThat(history.run("pull").expectStatus(0).err())
        .contains("no events for business unit 201");
    assertThat(listLatestSentWindows())
        .isNotEmpty()
        .allMatch(window -> window.from().isAfter(getNoon(DAY_COUNT - 3)));

    cloud.setInaccessibleUnits(Set.of());
    assertThat(history.run("pull").expectStatus(0).err()).doesNotContain("business unit");
    assertThat(history.queryRows("sent")).hasSize(2 * DAY_COUNT * SENDS_PER_JOB);
    assertThat(history.listGaps("sent")).isEmpty();
  }

  @Test
  void refusesPullThatDiffersFromExtractOnlyInBatch() throws IOException {
    List<FakeEvent> sends = createSends(1, FakeEvent.PARENT_UNIT).subList(0, 10);
    sends.forEach(cloud::addEvents);
    loadEvents(sends.stream().map(send -> send.withListAndBatch(send.listId(), 0)).toList());

    assertThat(pullFromDay(0).expectStatus(2).err())
        .contains("10 of the 10", "only in BatchID", "--allow-near-matches");
    assertThat(history.queryRows("sent")).hasSize(10);

    history.run("pull", "--from", getDay(0).toString(), "--allow-near-matches").expectStatus(0);
    assertThat(history.queryRows("sent")).hasSize(20);
  }

  @Test
  void warnsInLastMonthOfClientSecret() {
    pullFromDay(DAY_COUNT).expectStatus(0);
    KafkaMetadataStore metadataStore = history.getRuntime().getKafkaRuntime().getMetadataStore();
    String secretDigest =
        metadataStore.get(MetadataTypes.PULL_STATUS, PullStatus.ID).orElseThrow().secretDigest();
    Instant firstUsedAt = getNoon(DAY_COUNT - 160);

    metadataStore.put(
        MetadataTypes.PULL_STATUS,
        PullStatus.ID,
        new PullStatus(List.of(), secretDigest, firstUsedAt));
    assertThat(pullFromDay(DAY_COUNT).expectStatus(0).err())
        .contains("secret expires on " + getDay(DAY_COUNT + 20));

    metadataStore.put(
        MetadataTypes.PULL_STATUS,
        PullStatus.ID,
        new PullStatus(List.of(), "previous", firstUsedAt));
    assertThat(pullFromDay(DAY_COUNT).expectStatus(0).err()).doesNotContain("secret expires");
  }

  private static List<FakeEvent> createSends(int day, long unit) {
    long jobId = baseJobId + 2L * day + (unit == CHILD_UNIT ? 1 : 0);
    return LongStream.range(baseJobId, baseJobId + SENDS_PER_JOB)
        .mapToObj(subscriberId ->
            FakeEvent.createSentEvent(jobId, subscriberId, getNoon(day)).withBusinessUnit(unit))
        .toList();
  }

  private static TestHistory.Result pullFromDay(int day) {
    return history.run("pull", "--from", getDay(day).toString());
  }

  private static void loadEvents(List<FakeEvent> events) throws IOException {
    history
        .run(
            "load",
            AccountFixtures.writeDataViewCopies(events, directory.resolve("in" + baseJobId))
                .toString())
        .expectStatus(0);
  }

  private static void loadFile(String name, String text) throws IOException {
    history
        .run("load", Files.writeString(directory.resolve(name), text).toString())
        .expectStatus(0);
  }

  private static List<JobDifference> findDifferences() {
    return history
        .getRuntime()
        .getReadModel()
        .read(snapshot -> JobReconciliation.findDifferences(snapshot, getNoon(DAY_COUNT)));
  }

  private static List<WriteOperation.Window> listLatestSentWindows() {
    return WriteOperation.listAll(history.getRuntime().getReadModel().getMetadataStore())
        .getLast()
        .windows()
        .stream()
        .filter(window -> window.table().equals("sent"))
        .toList();
  }

  private static LocalDate getDay(int day) {
    return LocalDate.ofInstant(getNoon(day), ZoneOffset.UTC);
  }

  private static Instant getNoon(int day) {
    return startOfTest.plus(day, DAYS).plus(Duration.ofHours(12));
  }
}
