package dev.longview.service.ingest.soap;

import static java.time.temporal.ChronoUnit.DAYS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.source.soap.fake.FakeEvent;
import dev.longview.source.soap.fake.FakeJob;
import dev.longview.source.soap.fake.FakeMarketingCloud;
import dev.longview.source.soap.fake.FakeSubscriber;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Compares the answers of a history that has only API credentials with those of one that has only
 * files.
 */
class PullEquivalenceTest {
  private static final Instant START = Instant.parse("2026-02-01T16:00:00Z");
  private static final Instant NOW = START.plus(70, DAYS).plusSeconds(7200);
  private static final int SUBSCRIBER_COUNT = 60;

  /** Subscribers with a higher id have no event. */
  private static final int RECIPIENT_COUNT = 50;

  private final Random random = new Random(24);
  private final List<FakeEvent> events = new ArrayList<>();
  private final List<String> jobLines =
      new ArrayList<>(List.of("JobID,EmailName,EmailSubject,SchedTime"));
  private final List<String> subscriberLines =
      new ArrayList<>(List.of("SubscriberID,SubscriberKey,EmailAddress,Status,DateJoined"));

  @Test
  void answersFromCredentialsAloneAsFromFiles(@TempDir Path directory) throws IOException {
    try (FakeMarketingCloud cloud = new FakeMarketingCloud()) {
      cloud.setPageSize(40);
      addSubscribers(cloud);
      for (int day = 0; day <= 70; day++) {
        addJob(cloud, day);
      }
      events.forEach(cloud::addEvents);
      Path files = AccountFixtures.writeDataViewCopies(events, directory.resolve("in"));
      Files.write(files.resolve("Jobs.csv"), jobLines);
      Files.write(files.resolve("Subscribers.csv"), subscriberLines);

      List<List<String>> expected =
          loadAndAnswer(directory.resolve("files"), "", "load", files.toString());
      List<List<String>> actual =
          loadAndAnswer(
              directory.resolve("api"), AccountFixtures.formatSettings(cloud.getUrl()), "pull");

      assertThat(actual).isEqualTo(expected);
      // Subscribers 51 to 53 are known only from the subscriber list, and only 53 is active.
      assertThat(String.join("\n", actual.get(0))).contains("Member-51", "Member-52", "Member-53");
      assertThat(String.join("\n", actual.get(1)))
          .contains("Member-53")
          .doesNotContain("Member-51", "Member-52");
      assertThat(actual.get(2))
          .hasSize(72)
          .anyMatch(line -> line.startsWith("1070,Email 1070,Offer <70>,"));
    }
  }

  /**
   * Returns the lines of the inactive segment, of its mailable part, and of {@code send_summary}.
   */
  private static List<List<String>> loadAndAnswer(Path directory, String yaml, String... command)
      throws IOException {
    try (TestHistory history =
        new TestHistory(Files.createDirectory(directory), yaml).setClock(NOW)) {
      history.run(command).expectStatus(0);
      return Stream.of(
              history.run("inactive", "--months=1", "--format=csv"),
              history.run("inactive", "--months=1", "--mailable", "--format=csv"),
              history.run("sql", "FROM send_summary", "--format=csv"))
          .map(result -> result.expectStatus(0).out().lines().sorted().toList())
          .toList();
    }
  }

  private void addSubscribers(FakeMarketingCloud cloud) {
    for (long id = 1; id <= SUBSCRIBER_COUNT; id++) {
      String status =
          List.of("Active", "Unsubscribed", "Held", "Active", "Bounced").get((int) (id % 5));
      Instant joinedAt = id == SUBSCRIBER_COUNT ? NOW.minus(3, DAYS) : START.minus(400, DAYS);
      cloud.getAudience().putSubscriber(new FakeSubscriber(id, status, joinedAt, null), null);
      subscriberLines.add(
          "%1$d,Member-%1$d,member%1$d@example.com,%2$s,%3$s"
              .formatted(id, status.toLowerCase(Locale.ROOT), joinedAt));
    }
  }

  /** The subscribers above id 25 stop responding after the first month. */
  private void addJob(FakeMarketingCloud cloud, int day) {
    long jobId = 1000L + day;
    long unit = day % 2 == 0 ? FakeEvent.PARENT_UNIT : 201;
    Instant sentAt = START.plus(day, DAYS);
    cloud.putJob(
        FakeJob.createCompletedJob(jobId, sentAt, RECIPIENT_COUNT)
            .withBusinessUnit(unit)
            .withProperty("Subject", "Offer <" + day + ">"));
    jobLines.add("%1$d,Email %1$d,Offer <%2$d>,%3$s".formatted(jobId, day, sentAt));
    for (long id = 1; id <= RECIPIENT_COUNT; id++) {
      FakeEvent send =
          FakeEvent.createSentEvent(jobId, id, sentAt.plusMillis(random.nextInt(60_000)))
              .withBusinessUnit(unit);
      Instant respondedAt = sentAt.plusMillis(60_000 + random.nextInt(3_000_000));
      events.add(send);
      if ((id <= 25 || day < 30) && random.nextInt(3) == 0) {
        events.add(send.toOpenEvent(respondedAt));
        if (random.nextBoolean()) {
          events.add(send.toOpenEvent(respondedAt.plusSeconds(90)));
          events.add(send.toClickEvent(respondedAt.plusSeconds(95), "https://shop.example/" + day));
        }
      }
      if (id == 1 + day % 30) {
        events.add(send.toUnsubscribeEvent(respondedAt, 9));
      } else if (id == 45 + day % 3) {
        events.add(send.toBounceEvent(respondedAt, "550"));
      }
    }
  }
}
