package dev.longview.demo;

import static dev.longview.demo.Event.Type.BOUNCE;
import static dev.longview.demo.Event.Type.CLICK;
import static dev.longview.demo.Event.Type.COMPLAINT;
import static dev.longview.demo.Event.Type.OPEN;
import static dev.longview.demo.Event.Type.SENT;
import static dev.longview.demo.Event.Type.UNSUBSCRIBE;

import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.format.TextStyle;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;

/**
 * The synthetic members, mailings and events of a fictional health insurer. Deterministic for a
 * given seed.
 */
final class DemoDataset {
  private static final long CLAIMS_JOB_ID = 410_000;
  private static final String STATEMENT_NAME = "Annual statement";
  private static final List<String> LINKS =
      List.of("claims", "find-a-doctor", "my-plan", "wellbeing", "contact");

  private final Timeline timeline;
  private final SplittableRandom random;
  private final Instant end;
  private final List<Member> members = new ArrayList<>();
  private final List<Mailing> mailings = new ArrayList<>();
  private final List<Event> events = new ArrayList<>();

  /**
   * One member's engagement parameters.
   *
   * @param openProbability the probability of opening an email
   * @param activeUntil when the member stops opening emails
   * @param opensStatement whether the member opens the annual statement regardless
   * @param hasLinkScanner whether a mail filter clicks every link on delivery
   */
  private record EngagementProfile(
      double openProbability,
      Instant activeUntil,
      boolean opensStatement,
      boolean hasLinkScanner) {}

  DemoDataset(Timeline timeline, int memberCount, long seed) {
    this.timeline = timeline;
    random = new SplittableRandom(seed);
    end = timeline.toInstant(timeline.today(), 0, 0);
    timeline.getHistoryDays().forEach(this::addMailingsForDay);
    for (int index = 0; index < memberCount; index++) {
      // One member in twenty joins during the simulated period.
      int daysAgo = sampleBernoulli(0.05) ? random.nextInt(3, 420) : random.nextInt(430, 3000);
      Member member = new Member(100_001L + index, end.minus(Duration.ofDays(daysAgo)));
      members.add(member);
      generateEvents(member, generateProfile());
    }
    events.sort(Comparator.comparing(Event::at));
  }

  List<Member> getMembers() {
    return members;
  }

  List<Mailing> getMailings() {
    return mailings;
  }

  /** Returns every event, oldest first. */
  List<Event> getEvents() {
    return events;
  }

  /**
   * Returns the keys of the members who joined before {@code start} and have neither opened nor
   * clicked since.
   */
  Set<String> findInactiveKeys(Instant start) {
    Set<String> keys =
        members.stream()
            .filter(member -> member.joinedAt().isBefore(start))
            .map(Member::getSubscriberKey)
            .collect(Collectors.toCollection(HashSet::new));
    events.stream()
        .filter(event -> event.type() == OPEN || event.type() == CLICK)
        .filter(event -> !event.at().isBefore(start))
        .forEach(event -> keys.remove(event.member().getSubscriberKey()));
    return keys;
  }

  /** Returns the members who have unsubscribed or complained. */
  Set<Member> findUnsubscribedMembers() {
    return events.stream()
        .filter(event -> event.type() == UNSUBSCRIBE || event.type() == COMPLAINT)
        .map(Event::member)
        .collect(Collectors.toSet());
  }

  private void addMailingsForDay(LocalDate day) {
    boolean isWeekday = day.getDayOfWeek().compareTo(DayOfWeek.FRIDAY) <= 0;
    if (isWeekday) {
      long batch = ChronoUnit.DAYS.between(timeline.getHistoryDays().from(), day) + 1;
      Instant at = timeline.toInstant(day, 8, 15);
      mailings.add(
          new Mailing(CLAIMS_JOB_ID, batch, "Claim settled", "Your claim is paid", at, 0.03));
    }
    if (day.getDayOfWeek() == DayOfWeek.TUESDAY) {
      String month = day.getMonth().getDisplayName(TextStyle.FULL, Locale.US);
      addMailing(
          "Newsletter " + day, "Staying well in " + month, timeline.toInstant(day, 10, 0), 0.9);
    }
    if (day.equals(timeline.getOutageDays().from().plusDays(1))) {
      addMailing(STATEMENT_NAME, "Your year of cover", timeline.toInstant(day, 9, 0), 1);
    }
    if (day.equals(timeline.getRerunDay())) {
      addMailing("Renewal reminder", "Your plan renews soon", timeline.toInstant(day, 19, 30), 1);
    }
  }

  private void addMailing(String name, String subject, Instant at, double recipientRatio) {
    mailings.add(
        new Mailing(CLAIMS_JOB_ID + 1 + mailings.size(), 1, name, subject, at, recipientRatio));
  }

  private EngagementProfile generateProfile() {
    double percentile = random.nextDouble();
    if (percentile < 0.21) {
      return new EngagementProfile(0, end, percentile < 0.04, false);
    }
    Instant activeUntil =
        percentile < 0.42 ? end.minus(Duration.ofDays(random.nextInt(170, 380))) : end;
    return new EngagementProfile(
        random.nextDouble(0.12, 0.7), activeUntil, false, percentile > 0.995);
  }

  private void generateEvents(Member member, EngagementProfile profile) {
    for (Mailing mailing : mailings) {
      if (mailing.sentAt().isBefore(member.joinedAt())
          || !sampleBernoulli(mailing.recipientRatio())) {
        continue;
      }
      Event sent =
          new Event(
              SENT, mailing, member, mailing.sentAt().plusSeconds(random.nextInt(900)), true, "");
      events.add(sent);
      if (sampleBernoulli(0.003)) {
        addResponseEvent(sent, BOUNCE, sent.at().plusSeconds(random.nextInt(2, 60)), true, "");
      } else if (!generateResponses(sent, profile)) {
        return;
      }
    }
  }

  /**
   * Generates the member's responses to {@code sent}, and returns whether the member is still
   * subscribed.
   */
  private boolean generateResponses(Event sent, EngagementProfile profile) {
    for (int linkIndex = 0; profile.hasLinkScanner() && linkIndex < LINKS.size(); linkIndex++) {
      addResponseEvent(sent, CLICK, sent.at().plusSeconds(1), linkIndex == 0, LINKS.get(linkIndex));
    }
    boolean isOpened =
        (sent.at().isBefore(profile.activeUntil()) && sampleBernoulli(profile.openProbability()))
            || (profile.opensStatement() && sent.mailing().name().equals(STATEMENT_NAME));
    if (!isOpened) {
      return true;
    }
    // Log-normal delay: half of the opens occur within five hours, and the tail lasts for days.
    double delayHours = Math.min(500, 5 * Math.exp(1.6 * random.nextGaussian()));
    Instant openedAt = sent.at().plusSeconds(60 + (long) (delayHours * 3600));
    addResponseEvent(sent, OPEN, openedAt, true, "");
    if (sampleBernoulli(0.12)) {
      addResponseEvent(
          sent, OPEN, openedAt.plusSeconds(random.nextInt(600, 20 * 86_400)), false, "");
    }
    Instant actedAt = openedAt.plusSeconds(random.nextInt(10, 180));
    if (sampleBernoulli(0.14)) {
      addResponseEvent(
          sent, CLICK, actedAt, !profile.hasLinkScanner(), LINKS.get(random.nextInt(LINKS.size())));
    } else if (sampleBernoulli(0.003)) {
      addResponseEvent(sent, sampleBernoulli(0.15) ? COMPLAINT : UNSUBSCRIBE, actedAt, true, "");
      return false;
    }
    return true;
  }

  private void addResponseEvent(
      Event sent, Event.Type type, Instant at, boolean isFirst, String link) {
    if (at.isBefore(end)) {
      events.add(new Event(type, sent.mailing(), sent.member(), at, isFirst, link));
    }
  }

  private boolean sampleBernoulli(double probability) {
    return random.nextDouble() < probability;
  }
}
