package dev.longview.benchmarks.workload;

import static java.util.Objects.requireNonNull;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Generates the events of an email: it is sent, and possibly opened and clicked, once or twice. */
final class EmailEventGenerator {
  /** The event types, in the order in which a day's files list them. */
  enum EventType {
    SENT,
    OPEN,
    REOPEN,
    CLICK,
    SECOND_CLICK
  }

  /**
   * One email to the subscriber at {@code subscriberIndex} in the list, sent at {@code
   * epochSecond}.
   */
  record Email(
      long jobId, long batchId, long subscriberIndex, long epochSecond, boolean triggered) {}

  private enum RandomVariable {
    OPENED,
    REOPENED,
    CLICKED,
    CLICKED_AGAIN,
    OPEN_DELAY,
    REOPEN_DELAY,
    LINK,
    MISSING_COLUMN,
    MISSING_COLUMN_ON_REDELIVERY
  }

  /**
   * A table's reused row, and its column indexes, which are cached because the row's lookup by name
   * is slow.
   */
  private record RowTemplate(Row row, Map<String, Integer> columnIndexes) {
    static RowTemplate of(TableDefinition table) {
      Map<String, Integer> columnIndexes = new HashMap<>();
      // Interned, so that a lookup with a string literal matches by reference.
      table
          .listVisibleColumns()
          .forEach(c -> columnIndexes.put(c.name().intern(), columnIndexes.size()));
      return new RowTemplate(new Row(Tables.toInputTable(table)), columnIndexes);
    }

    void set(String column, Object value) {
      row.set(requireNonNull(columnIndexes.get(column)), value);
    }
  }

  static final List<EventType> EVENT_TYPES = List.of(EventType.values());

  private static final List<String> DOMAINS =
      List.of("example.com", "example.org", "example.net", "mail.example", "post.example");
  private static final long FIRST_SUBSCRIBER_ID = 10_000_000;
  private static final long LIST_ID = 1_204;
  private static final long ACCOUNT_ID = 7_200_451;
  private static final int MAX_DELAY_SECONDS = 10 * 3600;
  private static final int LINK_COUNT = 12;

  private final TrafficMix trafficMix;
  private final StatelessRandom subscriberRandom;
  private final StatelessRandom behaviorRandom;
  private final RowTemplate sentTemplate = RowTemplate.of(BuiltInTables.SENT);
  private final RowTemplate openTemplate = RowTemplate.of(BuiltInTables.OPENS);
  private final RowTemplate clickTemplate = RowTemplate.of(BuiltInTables.CLICKS);

  EmailEventGenerator(TrafficMix trafficMix) {
    this.trafficMix = trafficMix;
    subscriberRandom = new StatelessRandom(trafficMix.seed()).derive(-1);
    behaviorRandom = new StatelessRandom(trafficMix.seed()).derive(-2);
  }

  /**
   * Returns the row for {@code eventType}, or null if the email has no such event. A redelivery may
   * differ in one column.
   */
  @Nullable Row generateRow(Email email, EventType eventType, boolean isRedelivery) {
    StatelessRandom random =
        behaviorRandom
            .derive(email.jobId())
            .derive(email.batchId())
            .derive(email.subscriberIndex());
    if (!hasEvent(eventType, random)
        || (eventType != EventType.SENT && isDormant(email.subscriberIndex()))) {
      return null;
    }
    long openEpochSecond =
        email.epochSecond() + sampleDelaySeconds(random, RandomVariable.OPEN_DELAY);
    RowTemplate template =
        switch (eventType) {
          case SENT -> populateTemplate(sentTemplate, email, email.epochSecond());
          case OPEN -> populateTemplate(openTemplate, email, openEpochSecond);
          case REOPEN ->
              populateTemplate(
                  openTemplate,
                  email,
                  openEpochSecond + sampleDelaySeconds(random, RandomVariable.REOPEN_DELAY));
          case CLICK -> populateTemplate(clickTemplate, email, openEpochSecond + 20);
          case SECOND_CLICK -> populateTemplate(clickTemplate, email, openEpochSecond + 45);
        };
    if (eventType != EventType.SENT) {
      template.set("IsUnique", eventType == EventType.OPEN || eventType == EventType.CLICK);
    }
    if (eventType == EventType.CLICK || eventType == EventType.SECOND_CLICK) {
      int link =
          (int) (sampleUniform(random, RandomVariable.LINK) * LINK_COUNT)
              + (eventType == EventType.CLICK ? 0 : 1);
      template.set("URL", "https://shop.example/offers/" + link + "?utm_campaign=" + email.jobId());
      template.set("LinkName", "Offer " + link);
    }
    if (sampleUniform(
            random,
            isRedelivery
                ? RandomVariable.MISSING_COLUMN_ON_REDELIVERY
                : RandomVariable.MISSING_COLUMN)
        >= trafficMix.missingColumnRate()) {
      template.set(
          "Domain",
          DOMAINS.get(
              (int) subscriberRandom.getBoundedLong(email.subscriberIndex(), DOMAINS.size())));
    }
    return template.row();
  }

  private boolean isDormant(long subscriberIndex) {
    return subscriberRandom.derive(subscriberIndex).getDouble(0) < trafficMix.dormantRate();
  }

  private boolean hasEvent(EventType eventType, StatelessRandom random) {
    return switch (eventType) {
      case SENT -> true;
      case OPEN ->
          sampleUniform(random, RandomVariable.OPENED)
              < trafficMix.openRate() / (1 - trafficMix.dormantRate());
      case REOPEN ->
          hasEvent(EventType.OPEN, random)
              && sampleUniform(random, RandomVariable.REOPENED) < trafficMix.repeatRate();
      case CLICK ->
          hasEvent(EventType.OPEN, random)
              && sampleUniform(random, RandomVariable.CLICKED) < trafficMix.clickRate();
      case SECOND_CLICK ->
          hasEvent(EventType.CLICK, random)
              && sampleUniform(random, RandomVariable.CLICKED_AGAIN) < trafficMix.repeatRate();
    };
  }

  private RowTemplate populateTemplate(RowTemplate template, Email email, long epochSecond) {
    long subscriberIndex = email.subscriberIndex();
    template.row().clear();
    template.set("JobID", email.jobId());
    template.set("ListID", LIST_ID);
    template.set("BatchID", email.batchId());
    template.set(
        "SubscriberID",
        FIRST_SUBSCRIBER_ID
            + subscriberIndex * trafficMix.idGap()
            + subscriberRandom.getBoundedLong(~subscriberIndex, trafficMix.idGap()));
    template.set("EventDate", Instant.ofEpochSecond(epochSecond));
    template.set(
        "SubscriberKey",
        "003" + Long.toHexString(subscriberRandom.getLong(subscriberIndex) >>> 4 | 1L << 59));
    template.set("AccountID", ACCOUNT_ID);
    if (email.triggered()) {
      template.set("TriggeredSendCustomerKey", "journey-" + email.jobId());
    }
    return template;
  }

  /** The distribution is skewed: most delays are short, and a few are much longer. */
  private static long sampleDelaySeconds(StatelessRandom random, RandomVariable variable) {
    double uniform = sampleUniform(random, variable);
    return 1 + (long) (uniform * uniform * uniform * MAX_DELAY_SECONDS);
  }

  @SuppressWarnings("EnumOrdinal") // Any distinct numbers would do.
  private static double sampleUniform(StatelessRandom random, RandomVariable variable) {
    return random.getDouble(variable.ordinal());
  }
}
