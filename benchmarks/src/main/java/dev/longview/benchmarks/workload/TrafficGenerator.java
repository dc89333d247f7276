package dev.longview.benchmarks.workload;

import dev.longview.config.Settings;
import dev.longview.schema.table.Row;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;

/**
 * Generates a sender's traffic, with approximately the requested row count. The traffic ends two
 * days before today.
 */
public final class TrafficGenerator {
  public static final int DAYS_IN_TWO_YEARS = 730;

  private static final long SECONDS_PER_DAY = Duration.ofDays(1).toSeconds();
  private static final int DAYS_PER_MONTH = 30;

  private static final int EVENT_TYPE_COUNT = EmailEventGenerator.EVENT_TYPES.size();
  private static final long FIRST_JOB_ID = 4_100_000;
  private static final int BATCH_SIZE = 50_000;
  private static final int SENT_PER_SECOND = 500;
  private static final int JOURNEY_COUNT = 20;
  private static final int MAX_TRIGGERED_BATCH_SIZE = 500;
  private static final List<String> ORDER_STAGES = List.of("placed", "paid", "shipped");

  private final TrafficMix trafficMix;
  private final StatelessRandom random;
  private final EmailEventGenerator eventGenerator;

  /** The epoch second at which the last day's sending starts. */
  private final long lastDayStartSecond;

  public TrafficGenerator(TrafficMix trafficMix, LocalDate today) {
    this.trafficMix = trafficMix;
    random = new StatelessRandom(trafficMix.seed());
    eventGenerator = new EmailEventGenerator(trafficMix);
    lastDayStartSecond =
        today.minusDays(2).atTime(2, 0).atZone(Settings.DEFAULT_ZONE).toEpochSecond();
  }

  /**
   * Generates a month of campaigns, or a longer period if the mix's maximum number of emails per
   * day is reached.
   */
  public Events generateCampaigns(long rowCount) {
    double emailCount = rowCount / trafficMix.getEventsPerEmail();
    long dayCount =
        Math.max(
            DAYS_PER_MONTH, (long) Math.ceil((emailCount / trafficMix.maxEmailsPerDay() + 1) / 2));
    long emailsPerDay = (long) Math.ceil(emailCount / (2 * dayCount - 1));
    return Events.withDailyRedelivery(
        generateDailyCampaigns(dayCount, emailsPerDay, 0, false),
        generateDailyCampaigns(dayCount, emailsPerDay, 0, true),
        dayCount);
  }

  /** Generates two years of campaigns in chronological order, without redeliveries. */
  public Events generateTwoYears(long rowCount) {
    return generateDailyCampaigns(
        DAYS_IN_TWO_YEARS, estimateEmailCount(rowCount / DAYS_IN_TWO_YEARS), 0, false);
  }

  /**
   * Generates a month of campaigns without redeliveries, of which about {@code rowCount} rows
   * remain after deduplication.
   */
  public Events generateMonth(long rowCount) {
    return generateDailyCampaigns(
        DAYS_PER_MONTH,
        (long) Math.ceil(rowCount / trafficMix.getStoredRowsPerEmail() / DAYS_PER_MONTH),
        0,
        false);
  }

  Events generateBackfill(long rowCount) {
    return generateTwoYears(rowCount).shuffle(random);
  }

  /**
   * Generates a nightly load that follows {@link #generateTwoYears}: up to half of the rows are
   * redeliveries of its last day, and the rest are new.
   */
  public Events generateNightlyLoad(long historyRowCount, int number, long rowCount) {
    Events overlap =
        generateDailyCampaigns(1, estimateEmailCount(historyRowCount / DAYS_IN_TWO_YEARS), 0, true)
            .limit(rowCount / 2);
    return overlap.concat(generateExtraCampaign(number, rowCount - overlap.forEach(row -> {})));
  }

  /** Generates new events on the last day, with job ids that are unique to {@code number}. */
  public Events generateExtraCampaign(int number, long rowCount) {
    long jobCount = Math.max(1, estimateEmailCount(rowCount) / trafficMix.maxEmailsPerDay());
    Events events = new Events(0, slot -> null);
    for (long job = 1; job <= jobCount; job++) {
      events =
          events.concat(
              generateDailyCampaigns(
                  1, estimateEmailCount(rowCount / jobCount), number * 10_000L + job, false));
    }
    return events;
  }

  private long estimateEmailCount(long rowCount) {
    return Math.max(1, Math.round(rowCount / trafficMix.getEventsPerEmail()));
  }

  private Events generateDailyCampaigns(
      long dayCount, long emailsPerDay, long jobOffset, boolean isRedelivery) {
    return new Events(
        dayCount * EVENT_TYPE_COUNT * emailsPerDay,
        slot -> {
          long daysAgo = dayCount - 1 - slot / (EVENT_TYPE_COUNT * emailsPerDay);
          long index = slot % emailsPerDay;
          long day = jobOffset - daysAgo;
          EmailEventGenerator.Email email =
              new EmailEventGenerator.Email(
                  FIRST_JOB_ID
                      + day * trafficMix.jobsPerDay()
                      + index * trafficMix.jobsPerDay() / emailsPerDay,
                  1 + index / BATCH_SIZE,
                  random
                      .derive(day)
                      .permute(index % trafficMix.subscriberCount(), trafficMix.subscriberCount()),
                  lastDayStartSecond - daysAgo * SECONDS_PER_DAY + index / SENT_PER_SECOND,
                  false);
          return eventGenerator.generateRow(
              email,
              EmailEventGenerator.EVENT_TYPES.get((int) (slot / emailsPerDay % EVENT_TYPE_COUNT)),
              isRedelivery);
        });
  }

  /**
   * Generates a month of triggered sends from journeys. Batch sizes are log-uniform, so that most
   * batches are small.
   */
  Events generateTriggeredSends(long rowCount) {
    double meanBatchSize = MAX_TRIGGERED_BATCH_SIZE / Math.log(MAX_TRIGGERED_BATCH_SIZE + 1) - 0.5;
    long batchesPerDay =
        (long)
            Math.ceil(
                rowCount
                    / trafficMix.getEventsPerEmail()
                    / meanBatchSize
                    / (2 * DAYS_PER_MONTH - 1));
    return Events.withDailyRedelivery(
        generateTriggeredBatches(batchesPerDay, false),
        generateTriggeredBatches(batchesPerDay, true),
        DAYS_PER_MONTH);
  }

  private Events generateTriggeredBatches(long batchesPerDay, boolean isRedelivery) {
    long batchCount = batchesPerDay * DAYS_PER_MONTH;
    int[] sizes = new int[Math.toIntExact(batchCount)];
    Arrays.setAll(
        sizes, batch -> (int) Math.pow(MAX_TRIGGERED_BATCH_SIZE + 1, random.getDouble(batch)));
    return new Events(
        batchCount * EVENT_TYPE_COUNT * MAX_TRIGGERED_BATCH_SIZE,
        slot -> {
          int batch = (int) (slot / EVENT_TYPE_COUNT / MAX_TRIGGERED_BATCH_SIZE);
          long index = slot % MAX_TRIGGERED_BATCH_SIZE;
          if (index >= sizes[batch]) {
            return null;
          }
          EmailEventGenerator.Email email =
              new EmailEventGenerator.Email(
                  FIRST_JOB_ID + random.getBoundedLong(batch, JOURNEY_COUNT),
                  1L + batch,
                  random.derive(batch).permute(index, trafficMix.subscriberCount()),
                  lastDayStartSecond - (batchCount - batch) * SECONDS_PER_DAY / batchesPerDay,
                  true);
          return eventGenerator.generateRow(
              email,
              EmailEventGenerator.EVENT_TYPES.get(
                  (int) (slot / MAX_TRIGGERED_BATCH_SIZE % EVENT_TYPE_COUNT)),
              isRedelivery);
        });
  }

  /** Generates orders with random references, each in three stages, in shuffled order. */
  Events generateOrders(long rowCount) {
    Row row = new Row(Tables.toInputTable(Tables.ORDERS));
    Events inOrder =
        new Events(
            rowCount,
            slot -> {
              StatelessRandom orderRandom = random.derive(slot / ORDER_STAGES.size());
              int stage = (int) (slot % ORDER_STAGES.size());
              long changedEpochSecond =
                  lastDayStartSecond
                      - orderRandom.getBoundedLong(0, DAYS_PER_MONTH * SECONDS_PER_DAY)
                      + stage * 3600L;
              return row.clear()
                  .with(
                      "reference",
                      new UUID(orderRandom.getLong(1), orderRandom.getLong(2)).toString())
                  .with(
                      "customer", "C" + orderRandom.getBoundedLong(3, trafficMix.subscriberCount()))
                  .with("changed", Instant.ofEpochSecond(changedEpochSecond))
                  .with("cents", orderRandom.getBoundedLong(4, 50_000))
                  .with("stage", ORDER_STAGES.get(stage));
            });
    return inOrder.shuffle(random);
  }
}
